import json

import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.errors import InputError
from tests.corpora import samples
from tests.corpora.samples import IDA, mentions, read, record, triples, write, write_jsonl


@pytest.mark.parametrize(
    "writer",
    [samples.as_jsonl, samples.as_brat, samples.as_label_studio, samples.as_doccano, samples.as_prodigy],
)
def test_a_blank_mention_is_left_out_and_counted_with_its_relations(tmp_path, caplog, writer):
    [item] = read(writer(tmp_path, IDA._replace(head=(8, 9))))
    assert (mentions(item), item["relations"]) == (["Pike & Reed"], [])
    assert "left out 1 mentions that are only white space" in caplog.text and "left out 1 relations" in caplog.text


def test_skipping_one_annotation_keeps_the_rest_of_its_record(tmp_path):
    entities = [{"start": 20, "end": 99}, *record()["entities"]]
    relations = [{"head": 1, "tail": 7, "type": "r"}, {"head": 1, "tail": 2, "type": "leads"}]
    path = write_jsonl(tmp_path / "a.jsonl", record(entities=entities, relations=relations, pairs=[[0, 1], [1, 2]]))
    with pytest.raises(InputError, match=r"line 1: entities\[0\].*--skip_invalid"):
        read(path)
    corpus = open_corpus(str(path), {"skip_invalid": True})
    [item] = corpus.records("train")
    assert (triples(item), item["pairs"]) == ([("Ida Voss", "leads", "Pike & Reed")], [[0, 1]])
    list(corpus.records("train"))
    assert corpus.protocol == ["1 invalid mention and 1 invalid relation left out of train by skip_invalid"]


def test_a_dangling_id_is_skipped_on_request(tmp_path, caplog):
    spec = samples.as_brat(tmp_path, IDA)
    write(tmp_path / "doc.ann", (tmp_path / "doc.ann").read_text() + "R2\tleads Arg1:T1 Arg2:T9\n")
    assert len(read(spec, skip_invalid=True)[0]["relations"]) == 1
    assert "left out 1 invalid relation; the first is" in caplog.text and "doc.ann, line 4" in caplog.text


@pytest.mark.parametrize(("good", "bad", "stops"), [(16, 4, False), (15, 4, True), (1, 3, False), (0, 1, True)])
def test_widespread_faults_stop_the_run_even_so(tmp_path, good, bad, stops):
    path = write(tmp_path / "a.jsonl", f"{json.dumps(record())}\n" * good + "{oops\n" * bad)
    if stops:
        with pytest.raises(InputError, match=f"line {good + 1}: not valid JSON.*{bad} of {good + bad} records"):
            read(path, skip_invalid=True)
    else:
        assert len(read(path, skip_invalid=True)) == good


def test_a_message_lists_the_files_own_fields_and_shows_where_long_texts_differ(tmp_path):
    with pytest.raises(InputError, match=r"'text' is missing; its fields are body, title \("):
        read(write_jsonl(tmp_path / "a.jsonl", {"title": "a", "body": "b"}))
    text = "x" * 100 + "Oslo" + "y" * 100
    entity = {"start": 0, "end": len(text), "text": text.replace("Oslo", "Olso")}
    with pytest.raises(InputError, match=r"xOlsoy.* hold .*xOsloy"):
        read(write_jsonl(tmp_path / "a.jsonl", {"text": text, "entities": [entity]}))
