import pytest

from hf_relx.data.errors import InputError
from tests.corpora.samples import IDA, doccano_example, mentions, read, triples, write_jsonl


def example(folder, item, **options):
    return read(f"doccano:{write_jsonl(folder / 'all.jsonl', item)}", **options)[0]


def test_relations_refer_to_ids_and_other_fields_pass_through(tmp_path):
    item = example(tmp_path, {"id": 5, "source": "web", **doccano_example(IDA.text, IDA.tail, IDA.head)})
    assert (item["id"], item["source"], triples(item)) == (5, "web", [("Pike & Reed", "leads", "Ida Voss")])


def test_metadata_that_a_record_would_misread_passes_through_under_another_name(tmp_path):
    item = example(tmp_path, {**doccano_example(*IDA), "tokens": ["Ida", "Voss"], "document": {"url": "x"}})
    assert (item["source_tokens"], item["source_document"]) == (["Ida", "Voss"], {"url": "x"})


@pytest.mark.parametrize(("start", "noted"), [(5, ""), (3, "code-points"), (2, "graphemes")])
def test_the_unit_is_utf16_unless_only_another_marks_whole_words(tmp_path, caplog, start, noted):
    item = example(
        tmp_path, doccano_example("👍🏽 Ingrid runs Pikes today", (start, start + 6), (start + 12, start + 17))
    )
    assert mentions(item) == ["Ingrid", "Pikes"]
    assert noted in caplog.text if noted else not caplog.text


def test_a_given_unit_is_obeyed(tmp_path):
    item = doccano_example("😀 Ingrid runs Pikes.", (2, 8), (14, 19))
    assert mentions(example(tmp_path, item, offset_unit="utf-16")) == ["Ingri", "Pike"]
    with pytest.raises(InputError, match="offset_unit cannot be 'bytes'"):
        example(tmp_path, item, offset_unit="bytes")


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (doccano_example("Ida", (0, 3), (2, 9)), "entity 9: offsets 2..9"),
        ({**doccano_example(*IDA), "relations": [{"from_id": 0, "to_id": 1, "type": "r"}]}, "the entity 0"),
        ({"text": "Ida", "label": [[0, 3, "PER"]]}, "turn on relation labelling"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, item, message):
    with pytest.raises(InputError, match=f"all.jsonl, line 1.*{message}"):
        example(tmp_path, item)


def test_a_span_with_no_offset_costs_only_itself(tmp_path):
    example = doccano_example(*IDA)
    example["entities"].append({"id": 5, "end_offset": 3})
    [item] = read(f"doccano:{write_jsonl(tmp_path / 'a.jsonl', example)}", skip_invalid=True)
    assert triples(item) == [("Ida Voss", "leads", "Pike & Reed")]


def test_an_untouched_text_teaches_absence_only_if_it_is_said_to_be_reviewed(tmp_path, caplog):
    untouched = {"text": "Bo left Oslo.", "entities": [], "relations": []}
    spec = f"doccano:{write_jsonl(tmp_path / 'all.jsonl', untouched, doccano_example(*IDA))}"
    assert [item["text"] for item in read(spec)] == [IDA.text]
    assert "left out 1 texts that have no annotation (reviewed=true" in caplog.text
    assert read(spec, reviewed=True)[0]["entities"] == []


def test_ids_that_went_through_pandas_are_still_whole_numbers(tmp_path):
    item = doccano_example(*IDA)
    item["relations"][0]["from_id"] += 0.0
    assert triples(example(tmp_path, item)) == [("Ida Voss", "leads", "Pike & Reed")]
