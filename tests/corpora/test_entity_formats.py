"""The formats whose relations join entities and not mentions."""

import pytest

from hf_relx.corpora.kit import linking
from hf_relx.data.errors import InputError
from tests.corpora.samples import WORDS, docred_item, mentions, read, triples, write, write_jsonl


def placed(folder, text, *given):
    [item] = read(f"triples:{write_jsonl(folder / 'a.jsonl', {'text': text, 'triples': given})}")
    return item


def starts(item):
    entities = item["entities"]
    return [
        (entities[relation["head"]]["start"], entities[relation["tail"]]["start"]) for relation in item["relations"]
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann said that Ann met Bo.", [(14, 22)]),
        ("Ann met Bo. Then Bo called Ann.", [(0, 8), (27, 17)]),
        ("Ann, who had long been away, met Bo. Ann left.", [(0, 33)]),
        ("Ann came. Ann waited. Bo left.", [(10, 22)]),
        ("The Annex had Ann and Bo.", [(14, 22)]),
        ("ANN met bo.", [(0, 8)]),
    ],
)
def test_a_triple_goes_to_the_nearest_pair_of_each_sentence_else_of_the_text(tmp_path, text, expected):
    assert starts(placed(tmp_path, text, ["Ann", "met", "Bo"])) == expected


def test_a_name_inside_another_counts_only_if_it_stands_nowhere_else(tmp_path):
    triple = ["Bank of Oslo", "in", "Oslo"]
    assert starts(placed(tmp_path, "The Bank of Oslo has long stood in Oslo.", triple)) == [(4, 35)]
    assert starts(placed(tmp_path, "The Bank of Oslo shut.", triple)) == [(4, 12)]


def test_objects_types_numbers_and_scripts_without_spaces(tmp_path):
    born = {"head": "李明", "relation": "born", "tail": 1999, "head_type": "PER"}
    item = placed(
        tmp_path, "导演李明于1999年生于北京。", born, {"subject": "李明", "predicate": "from", "object": "北京"}
    )
    assert triples(item) == [("李明", "born", "1999"), ("李明", "from", "北京")]
    assert [entity.get("type") for entity in item["entities"]] == ["PER", None, None]


def test_a_language_models_answer_with_its_fence_and_composed_accents(tmp_path):
    answer = '```json\n[{"text": "Zoe\u0308 met Bo.",\n "triples": [["Zoë", "met", "Bo"]]}]\n```\n'
    assert triples(read(f"triples:{write(tmp_path / 'a.json', answer)}")[0]) == [("Zoe\u0308", "met", "Bo")]


def test_what_cannot_be_placed_is_counted_unless_it_is_most_of_the_file(tmp_path, caplog):
    item = placed(tmp_path, "Ann met Bo.", ["Ann", "met", "Bo"], ["Ann", "met", "Cy"], ["Bo", "is", "Bo"])
    assert triples(item) == [("Ann", "met", "Bo")] and "left out 2 triples" in caplog.text
    with pytest.raises(InputError, match=r"a\.jsonl: most of its triples \(4\) cannot be placed"):
        placed(tmp_path, "Ann met Bo.", ["Ann", "met", "Bo"], *(["Ann", "met", f"Q{n}"] for n in range(4)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([["Ann", "met"]], r"triples\[0\]: a triple must be"),
        ([{"head": "Ann", "how": "met", "tail": "Bo"}], "'relation' is missing; its fields are head, how, tail"),
        ([["Ann", "met", " "]], "must be a string"),
        ([["Ann", "met", "Bo"]] * 1001, "limit of 1,000 triples"),
    ],
)
def test_a_faulty_triple_is_named(tmp_path, given, message):
    with pytest.raises(InputError, match=f"a.jsonl, line 1.*{message}"):
        placed(tmp_path, "Ann met Bo.", *given)


def test_a_text_that_would_take_minutes_to_place_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(linking, "MAX_COMPARED", 50)
    with pytest.raises(InputError, match="limit of 50 mentions compared"):
        placed(tmp_path, "a b " * 20, *(["a", f"r{n}", "b"] for n in range(3)))


def test_docred_positions_count_within_a_sentence_and_mentions_know_their_entity(tmp_path):
    item = docred_item([["She", "won", "."], WORDS], [(1, 0, 2), (0, 0, 1), (1, 0, 2)], [(1, 3, 6)])
    [found] = read(f"docred:{write_jsonl(tmp_path / 'a.json', item)}")
    assert triples(found) == [("Ida Voss", "leads", "Pike & Reed")]
    assert mentions(found) == ["She", "Ida Voss", "Pike & Reed"]
    assert [entity["entity"] for entity in found["entities"]] == [0, 0, 1]


@pytest.mark.parametrize(
    ("mention", "tail", "message"),
    [((0, 6, 8), 1, r"vertexSet\[1\]: 'pos'"), ((2, 0, 1), 1, "'sent_id' is 2"), ((0, 3, 6), -1, r"labels\[0\]: 't'")],
)
def test_a_faulty_docred_document_is_named(tmp_path, mention, tail, message):
    item = docred_item([WORDS, WORDS], [(0, 0, 2)], [mention], labels=[(0, "leads", tail)])
    with pytest.raises(InputError, match=f"a.json, line 1.*{message}"):
        read(f"docred:{write_jsonl(tmp_path / 'a.json', item)}")


def test_a_triple_with_straight_quotes_and_hyphens_is_found_in_typeset_text(tmp_path):
    item = {"text": "O’Hara won the “Oslo–Bergen” race.", "triples": [["O'Hara", "won", '"Oslo-Bergen"']]}
    assert triples(read(f"triples:{write_jsonl(tmp_path / 'a.json', item)}")[0]) == [("O’Hara", "won", "“Oslo–Bergen”")]


def test_docred_is_read_as_the_hub_lays_out_its_labels(tmp_path):
    item = docred_item([["Al", "met", "Bo"]], [(0, 0, 1)], [(0, 2, 3)])
    item["labels"] = {"head": [1], "tail": [0], "relation_id": ["P1"], "relation_text": ["met"], "evidence": [[0]]}
    assert triples(read(f"docred:{write_jsonl(tmp_path / 'a.json', item)}")[0]) == [("Bo", "P1", "Al")]


def test_a_span_that_docred_lists_twice_is_one_mention_and_is_counted(tmp_path, caplog):
    item = docred_item([["Al", "met", "Bo"]], [(0, 0, 1), (0, 0, 1)], [(0, 2, 3)])
    assert mentions(read(f"docred:{write_jsonl(tmp_path / 'a.json', item)}")[0]) == ["Al", "Bo"]
    assert "1 mentions were joined" in caplog.text
