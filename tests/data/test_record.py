import copy
import pickle

import pytest

from hf_relx.data.normalize import MAX_NESTING, RecordError, normalize_record, normalize_records
from hf_relx.data.record import MAX_CHARACTERS, MAX_MENTIONS, MAX_PAIRS, document_of

GOOD = {
    "text": "😀 Ida  runs Pike",
    "entities": [{"start": 2, "end": 5, "text": "Ida"}, {"start": 12, "end": 16}],
    "relations": [{"head": 0, "tail": 1, "type": "a/b. (c)"}],
}


def normalized(**fields):
    return normalize_record({**GOOD, **fields}, place="a.jsonl, line 3", default_id="made")


def nested(depth):
    return [nested(depth - 1)] if depth else "x"


def test_null_equals_absent_and_unknown_fields_pass_through():
    entities = [{"start": 2, "end": 5, "type": None, "kb": "Q1"}]
    assert normalized(id=None, pairs=None, relations=None, entities=entities, gone=None, meta={"a": None}) == {
        "id": "made",
        "text": GOOD["text"],
        "entities": [{"start": 2, "end": 5, "kb": "Q1"}],
        "relations": [],
        "meta": {"a": None},
    }
    assert normalized(pairs=[])["pairs"] == []


def test_the_input_is_not_changed_or_shared():
    before = copy.deepcopy(GOOD)
    normalized()["relations"][0]["score"] = 1
    assert before == GOOD


def test_an_empty_text_and_overlapping_or_equal_mentions_are_valid():
    assert normalized(text="", entities=[], relations=[])["text"] == ""
    assert len(normalized(entities=[{"start": 2, "end": 16}] * 2 + GOOD["entities"])["entities"]) == 4


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        ({"start": 12, "end": 17}, "past the end"),
        ({"start": 5, "end": 2}, "after end"),
        ({"start": 2, "end": 2}, "empty"),
        ({"start": -1, "end": 2}, "negative"),
        ({"start": 3, "end": 6, "text": "Ida"}, "offsets count code points"),
        ({"start": 5, "end": 7}, "only white space"),
        ({"start": True, "end": 2}, "two integers"),
        ({"start": 2}, "'end' is missing"),
        ({"start": 2, "end": 5, "head_span": [2, 99]}, "head_span"),
    ],
)
def test_bad_offsets_name_the_record_and_the_cause(entity, message):
    with pytest.raises(RecordError, match=rf"a\.jsonl, line 3 \(record 'd1'\): entities\[1\]: .*{message}"):
        normalized(id="d1", entities=[GOOD["entities"][0], entity])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": None}, "'text' is missing"),
        ({"id": 1.5}, "'id' must be"),
        ({"entities": {}}, "must be a list"),
        ({"relations": [{"head": -1, "tail": 1, "type": "r"}]}, "'head' must be an index"),
        ({"relations": [{"head": 0, "tail": 1, "type": " "}]}, "not blank"),
        ({"relations": [{"head": 0, "tail": 1, "type": "r", "score": float("nan")}]}, "'score' must be"),
        ({"pairs": [[0, 2]]}, r"pairs\[0\]"),
        ({"tokens": [[2, 5], [4, 6]]}, r"tokens\[1\]"),
        ({"note": "\ud83d"}, "surrogate"),
        ({"note": nested(MAX_NESTING)}, "nests deeper"),
        ({"text": "a" * (MAX_CHARACTERS + 1)}, "characters and the limit"),
        ({"entities": GOOD["entities"][:1] * (MAX_MENTIONS + 1)}, "entities and the limit"),
        ({"pairs": [[0, 1]] * (MAX_PAIRS + 1)}, "pairs and the limit"),
    ],
    ids=range(13),
)
def test_other_faults(fields, message):
    with pytest.raises(RecordError, match=message):
        normalized(**fields)


def test_all_faults_are_listed_and_cross_processes():
    with pytest.raises(RecordError, match="and 1 more") as caught:
        normalized(text="x")
    assert len(pickle.loads(pickle.dumps(caught.value)).causes) == 2


def test_ids_are_generated_by_position_and_stand_in_for_documents():
    first, second = normalize_records([{**GOOD, "document": 7}, GOOD])
    assert (first["id"], document_of(first), document_of(second)) == ("record-1", "7", "record-2")
