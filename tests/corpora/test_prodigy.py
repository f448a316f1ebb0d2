import re

import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.errors import InputError
from tests.corpora.samples import IDA, mentions, read, triples, write_jsonl

TOKENS = [{"text": word[0], "start": word.start(), "end": word.end()} for word in re.finditer(r"\w+|\S", IDA.text)]
SPANS = [{"start": 0, "end": 8, "token_end": 1, "label": "PER"}, {"start": 14, "end": 25, "label": "ORG"}]


def tasks(folder, *changes):
    task = {"text": IDA.text, "tokens": TOKENS, "spans": SPANS, "relations": [], "answer": "accept"}
    return f"prodigy:{write_jsonl(folder / 'a.jsonl', *(task | change for change in changes))}"


def test_an_argument_is_the_span_that_ends_at_its_token_else_that_token(tmp_path):
    relations = [{"head": 1, "child": 5, "head_span": {}, "label": "leads"}, {"head": 2, "child": 1, "label": "by"}]
    [item] = read(tasks(tmp_path, {"relations": relations, "meta": {"source": "web"}}))
    assert triples(item) == [("Ida Voss", "leads", "Pike & Reed"), ("runs", "by", "Ida Voss")]
    assert [entity.get("type") for entity in item["entities"]] == ["PER", "ORG", None]
    assert item["meta"] == {"source": "web"}


def test_only_accepted_tasks_are_gold_but_all_can_be_predicted(tmp_path, caplog):
    spec = tasks(tmp_path, {"answer": "reject"}, {}, {"answer": "ignore"})
    assert [mentions(item) for item in read(spec)] == [["Ida Voss", "Pike & Reed"]]
    assert "1 tasks whose answer is 'reject'" in caplog.text
    predicted = open_corpus(spec).records("train", for_prediction=True)
    assert ["entities" in item for item in predicted] == [False, True, False]


def test_nested_spans_that_end_together_need_their_offsets(tmp_path):
    surname = {"start": 4, "end": 8, "token_end": 1}
    relation = {"head": 1, "child": 5, "label": "r"}
    with pytest.raises(InputError, match=r"line 1, relations\[0\]: several spans end at token 1"):
        read(tasks(tmp_path, {"spans": [*SPANS, surname], "relations": [relation]}))
    [item] = read(tasks(tmp_path, {"spans": [*SPANS, surname], "relations": [relation | {"head_span": surname}]}))
    assert triples(item) == [("Voss", "r", "Pike & Reed")]
