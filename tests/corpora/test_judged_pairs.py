"""The formats with one judged pair an item."""

import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.errors import InputError
from tests.corpora.samples import IDA, WORDS, mentions, opennre_item, read, tacred_item, triples, write, write_jsonl

FORWARD = ("Ida Voss", "leads", "Pike & Reed")


def tacred(folder, *items, **options):
    return read(f"tacred:{write_jsonl(folder / 'a.json', *items)}", **options)


def opennre(folder, item):
    return read(f"opennre:{write_jsonl(folder / 'a.txt', item)}")[0]


def test_a_tacred_item_is_one_judged_pair_with_inclusive_ends(tmp_path):
    related, unrelated = tacred(
        tmp_path,
        tacred_item(id="a", docid="d", stanford_pos=["NNP"]),
        tacred_item(target=(2, 2), relation="no_relation"),
    )
    assert (triples(related), related["id"], related["document"]) == ([FORWARD], "a", "d")
    assert [entity["type"] for entity in related["entities"]] == ["PER", "ORG"] and related["stanford_pos"] == ["NNP"]
    assert (mentions(unrelated), unrelated["relations"], unrelated["pairs"]) == (["Ida Voss", "runs"], [], [[0, 1]])


def test_offsets_may_be_written_as_pandas_and_spreadsheets_write_them(tmp_path):
    assert triples(tacred(tmp_path, tacred_item(subject=(0.0, 1.0), target=("3", "5")))[0]) == [FORWARD]
    with pytest.raises(InputError, match=r"'subj_end' must be an integer, not 1\.5"):
        tacred(tmp_path, tacred_item(subject=(0, 1.5)))


def test_items_that_label_one_pair_differently_do_not_deny_each_other(tmp_path):
    reverse = {"subject": (3, 5), "target": (0, 1)}
    items = [tacred_item(relation="NA", **reverse), tacred_item(), tacred_item(relation="led_by", **reverse)]
    [item] = tacred(tmp_path, *({**item, "id": number} for number, item in enumerate(items)))
    assert triples(item) == [FORWARD, ("Pike & Reed", "led_by", "Ida Voss")]
    assert (item["id"], item["joined_ids"], item["pairs"]) == (0, [1, 2], [[0, 1]])
    assert len(tacred(tmp_path, tacred_item(), tacred_item())) == 2


def test_a_pair_needs_its_label_except_to_be_predicted(tmp_path):
    corpus = open_corpus(f"tacred:{write_jsonl(tmp_path / 'a.json', tacred_item(relation=None))}")
    assert next(corpus.records("train", for_prediction=True))["pairs"] == [[0, 1]]
    with pytest.raises(InputError, match="line 1: 'relation' is missing"):
        list(corpus.records("train"))


def test_opennre_counts_tokens_beside_token_and_obeys_a_direction_in_the_label(tmp_path):
    item = {
        "token": WORDS,
        "h": {"name": "pike & reed", "pos": [3, 6]},
        "t": {"pos": [0, 2]},
        "relation": "leads(e2,e1)",
    }
    assert triples(opennre(tmp_path, item)) == [FORWARD]


def test_an_opennre_name_shows_an_inclusive_end_but_may_be_the_entitys_own(tmp_path):
    item = opennre_item(IDA)
    assert triples(opennre(tmp_path, item | {"h": {"name": "Ida M. Voss-Berg", "pos": [0, 8]}})) == [FORWARD]
    with pytest.raises(InputError, match=r"in 'h': its text is 'Ida Voss' but offsets 0\.\.7 hold 'Ida Vos'"):
        opennre(tmp_path, item | {"h": {"name": "Ida Voss", "pos": [0, 7]}})


def test_a_python_literal_is_parsed_and_never_run(tmp_path):
    witness = tmp_path / "ran"
    path = write(tmp_path / "a.txt", f"{{'text': open({str(witness)!r}, 'w').name}}\n")
    with pytest.raises(InputError, match="line 1: neither JSON nor a Python literal"):
        read(f"opennre:{path}")
    assert not witness.exists()


def test_a_benchmarks_other_files_are_passed_over_but_damaged_data_is_not(tmp_path, caplog):
    write_jsonl(tmp_path / "train.txt", opennre_item(IDA))
    write(tmp_path / "rel2id.json", '{"leads": 0}')
    write(tmp_path / "notes.txt", "Converted in May.")
    assert len(read(f"opennre:{tmp_path}")) == 1 and "not read: notes.txt, rel2id.json" in caplog.text
    write(tmp_path / "more.json", '{"text": \n')
    with pytest.raises(InputError, match=r"more\.json, line 1"):
        read(f"opennre:{tmp_path}")
