"""From plain text to triples with an outside tagger."""

import json
import shutil

import pytest
import spacy
from datasets import Dataset
from transformers import pipeline

import hf_relx
from hf_relx import InputError
from hf_relx.extraction.taggers import mentions_in
from tests import pretrained, toy
from tests.toy import triples

THEIR_NAMES = {"PER": "person", "ORG": "firm", "LOC": "place"}


@pytest.fixture(scope="module")
def foreign_tagger(parts):
    return str(pretrained.write_tagger(parts / "foreign-tagger", "bpe", THEIR_NAMES))


@pytest.fixture
def extract(trained):
    return pipeline("relation-extraction", model=str(trained("gru")))


@pytest.mark.parametrize("tags", ["B-A I-A B-A O B-B", "B-A E-A S-A O S-B", "B-A L-A U-A O U-B", "I-A I-A B-A 0 I-B"])
def test_every_tagging_scheme_gives_the_same_mentions(tags):
    assert mentions_in([(i, i + 1) for i in range(5)], tags.split()) == [(0, 2, "A"), (2, 3, "A"), (4, 5, "B")]


def test_a_string_without_a_tagger_names_the_option(extract):
    with pytest.raises(InputError, match="tagger="):
        extract("Mei runs Norvik.")


def test_strings_and_records_mix_and_a_dataset_works(extract, tagger):
    given = toy.record(("Kofi", "PER"), " lives in ", ("Lima", "LOC"), " today.")
    found = extract(["😀\r\n\r\n Ida Voss runs Norvik today.", given, ""], tagger=tagger)
    assert list(map(triples, found)) == [[("Ida Voss", "leads", "Norvik")], [("Kofi", "lives in", "Lima")], []]
    assert extract(Dataset.from_list([given])) == [found[1]]


def test_unknown_types_stop_with_both_lists_and_a_mapping_drops_what_it_does_not_name(extract, foreign_tagger):
    text = "Mei runs Norvik today. Kofi lives in Lima again."
    with pytest.raises(InputError, match=r"tagger's types: firm, person, place\. The model's types: LOC, ORG, PER"):
        extract(text, tagger=foreign_tagger)
    with pytest.raises(InputError, match="the tagger has no type persn"):
        extract(text, tagger=foreign_tagger, entity_types={"persn": "PER"})
    found = extract(text, tagger=foreign_tagger, entity_types={"person": "PER", "firm": "ORG"})
    assert [entity["type"] for entity in found["entities"]] == ["PER", "ORG", "PER"]
    assert triples(found) == [("Mei", "leads", "Norvik")]


def test_a_spacy_pipeline_tags(extract):
    found = extract("John Smith lives in Oslo.", tagger="en_core_web_sm", entity_types={"PERSON": "PER", "GPE": "LOC"})
    assert triples(found) == [("John Smith", "lives in", "Oslo")]


def test_an_encoder_with_no_tagging_head_is_refused(extract, parts):
    with pytest.raises(InputError, match="no trained token-classification head"):
        extract("Mei runs Norvik.", tagger=str(parts / "wordpiece"))


def test_a_sentence_longer_than_the_taggers_limit_is_tagged_to_its_end(extract, tagger):
    found = extract("Mei" + " again" * 200 + " Ida Voss" + " again" * 200 + " Lima", tagger=tagger)
    assert [entity["text"] for entity in found["entities"]] == ["Mei", "Ida Voss", "Lima"]


def test_a_relation_in_the_last_sentence_of_a_megabyte_is_found(trained, tagger, command, tmp_path):
    text = ("Quietly" + " as expected" * 15 + " — again.\r\n") * 5100 + "Ida Voss runs Norvik today."
    assert len(text) > 1_000_000
    (tmp_path / "long.txt").write_bytes(text.encode())
    output = tmp_path / "found.jsonl"
    assert not command("predict", trained("gru"), f"text:{tmp_path}/long.txt", "--tagger", tagger, "--output", output)[
        0
    ]
    (found,) = toy.read_jsonl(output)
    assert found["text"] == text
    assert triples(found)[-1] == ("Ida Voss", "leads", "Norvik")
    assert found["entities"][-2]["start"] == text.index("Ida Voss")


def test_a_model_saved_with_a_tagger_takes_strings_and_scores_end_to_end(
    foreign_tagger, tiny, parts, command, tmp_path
):
    local = shutil.copytree(foreign_tagger, tmp_path / "local-tagger")
    mapping = {theirs: ours for ours, theirs in THEIR_NAMES.items() if ours != "LOC"}
    folder = tmp_path / "model"
    options = {"tagger": local, "entity_types": mapping, "num_train_epochs": 3, **tiny("loglinear")}
    hf_relx.train(data=str(parts / "news"), output_dir=folder, **options)
    shutil.rmtree(local)
    assert str(tmp_path) not in (folder / "config.json").read_text()
    pipeline("relation-extraction", model=str(folder)).save_pretrained(tmp_path / "again")
    extract = pipeline("relation-extraction", model=str(tmp_path / "again"))
    assert triples(extract("Mei runs Norvik today.")) == [("Mei", "leads", "Norvik")]

    gold, strict = (
        json.loads(command("evaluate", folder, parts / "news", "--json", *x)[1]) for x in ([], ["--tagger"])
    )
    assert "strict" in strict["protocol"] and "strict" not in gold["protocol"]
    assert (gold["per_type"]["lives in"]["recall"], strict["per_type"]["lives in"]["recall"]) == (1, 0)
    assert strict["per_type"]["leads"]["f1"] > 0.8


def test_a_tagger_saved_without_its_tokenizer_is_refused(extract, tagger, tmp_path):
    bare = shutil.copytree(tagger, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(InputError, match="no usable tokenizer"):
        extract("Mei runs Norvik.", tagger=str(bare))


def test_a_record_with_no_mentions_is_tagged_when_a_tagger_is_named(extract, tagger):
    row = {"text": "Mei runs Norvik today.", "entities": []}
    assert (triples(extract(row)), triples(extract(row, tagger=tagger))) == ([], [("Mei", "leads", "Norvik")])


@pytest.mark.parametrize("outside", ["O", "0"])
def test_bare_tags_give_untyped_mentions(outside):
    tags = ["B", "I", outside, "B", "B", "I"]
    assert mentions_in([(i, i + 1) for i in range(6)], tags) == [(0, 2, ""), (3, 4, ""), (4, 6, "")]


def test_a_loaded_pipeline_its_folder_or_any_function_tags(extract, tagger, tmp_path):
    nlp = spacy.blank("en")
    patterns = [{"label": "PER", "pattern": "Ida Voss"}, {"label": "org", "pattern": "Norvik"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path / "ruler")

    def with_tuples(text):
        return [(span.start_char, span.end_char, span.label_) for span in nlp(text).ents]

    by_piece = pipeline("token-classification", model=tagger)
    by_mention = pipeline("token-classification", model=tagger, aggregation_strategy="simple")
    for given in (nlp, tmp_path / "ruler", with_tuples, by_piece, by_mention):
        found = extract("Again today.\n\nIda Voss runs Norvik today.", tagger=given)
        assert triples(found) == [("Ida Voss", "leads", "Norvik")]
        assert [entity["type"] for entity in found["entities"]] == ["PER", "ORG"]


@pytest.mark.parametrize("answer", [[(0, 99, "PER")], ["Mei"], None, [{"word": "Mei"}]])
def test_a_function_that_answers_in_another_form_is_told_so(answer, extract):
    with pytest.raises(InputError, match=r"must return the \(start, end, type\)"):
        extract("Mei runs Norvik.", tagger=lambda text: answer)


def test_another_models_mentions_are_a_taggers_answer(extract, tagger):
    found = extract("Mei runs Norvik today.", tagger=lambda text: extract(text, tagger=tagger)["entities"])
    assert triples(found) == [("Mei", "leads", "Norvik")]
