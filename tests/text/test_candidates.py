import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_relx.data.errors import InputError
from hf_relx.data.record import span_of
from hf_relx.data.schema import Schema
from hf_relx.text.candidates import Candidates
from hf_relx.text.layout import Budget, Layout
from hf_relx.text.parsing import load_pipeline, spacy_words
from hf_relx.text.passage import Syntax
from hf_relx.text.reach import choose_sentence_gap, out_of_reach
from hf_relx.text.reading import Reading
from hf_relx.text.words import plain_words
from tests import toy
from tests.processes import ROOT
from tests.toy import record

A, B, C = ("Ida", "PER"), ("Norvik", "ORG"), ("Oslo", "LOC")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
both_kinds_of_words = pytest.mark.parametrize("words", [spacy_words, plain_words])


def lay_out(row, budget=None, gap=0, words=spacy_words):
    return Layout(row, words, budget=budget or Budget(), gap=gap)


def examples_of(*arguments, **options):
    return list(Candidates(lay_out(*arguments, **options)).examples())


def pairs_of(*arguments, **options):
    pairs = [pair for _, targets in examples_of(*arguments, **options) for pair in targets.mention_pairs()]
    return [(first.entity, second.entity) for first, second in pairs]


def mention_words(row):
    ((passage, targets),) = examples_of(row)
    return [passage.words[mention.start : mention.end] for mention in targets.mentions]


@pytest.mark.parametrize(
    "words", [["Ida", "'", "s", "5", "mL", "_", "x"], ["Zoë", "-", "नमस्ते", "e\u0301x", "北", "京", "서", "울", "😀"]]
)
def test_plain_words_need_no_spaces(words):
    text = "".join(word + " " * (word.isalpha() or not word.isascii()) for word in words).replace("北 ", "北")
    assert [text[start:end] for start, end in plain_words({"text": text})] == words


def test_a_mark_stays_with_its_character_in_any_script():
    words = ["ง่", "า", "☎\ufe0f", "x\u0301y", "٣4", "²", "Москва", "\x80", "a"]
    text = "".join(words)
    assert [text[start:end] for start, end in plain_words({"text": text})] == words


def test_candidates_are_the_pairs_of_one_sentence_earlier_mention_first():
    row = record(A, " runs ", B, ". ", C, " is cold.")
    row["entities"].reverse()
    assert pairs_of(row) == [(2, 1)]


def test_a_long_list_without_full_stops_is_a_sentence_a_line():
    assert len(pairs_of(record(*[part for _ in range(250) for part in (A, " of ", B, "\n")]))) == 250


def test_no_sentence_break_falls_inside_a_mention():
    assert pairs_of(record(A, " runs ", ("Yahoo ! Japan", "ORG"), " from ", C)) == [(0, 1), (0, 2), (1, 2)]


def test_given_sentences_and_tokens_are_used_as_given():
    row = record(A, ". ", B, " x-y", sentences=[[0, 15]], tokens=[[0, 4], [5, 11], [12, 15]])
    assert examples_of(row)[0].passage.words == ["Ida.", "Norvik", "x-y"]


def test_unjudged_pairs_are_not_candidates_and_judged_ones_are_however_far_apart():
    row = record(A, " and ", B, ". " + "It rained. " * 500, C, pairs=[[2, 0], [0, 2], [1, 1]])
    candidates = Candidates(lay_out(row, Budget(20)))
    ((passage, _),) = candidates.examples()
    assert (pairs_of(row, Budget(20)), candidates.abridged) == ([(0, 2)], 1)
    assert len(passage.words) <= 20


def test_a_span_with_a_stray_space_or_ending_inside_a_word_covers_its_words_only():
    assert mention_words(record("Then", (" Ida", "PER"), " saw ", ("Osl", "LOC"), "o today")) == [["Ida"], ["Oslo"]]


def test_mentions_that_share_a_token_are_cut_apart():
    row = record(("5", "n"), ("mL", "u"), " of ", ("doves", "a"), ("moles", "b"))
    assert mention_words(row) == [["5"], ["mL"], ["doves"], ["moles"]]


def test_what_a_model_cannot_reach_is_reported_by_reason():
    relations = [(1, 0, "a"), (0, 1, "a"), (0, 1, "b"), (1, 0, "a"), (0, 0, "a"), (0, 2, "a"), (2, 3, "new")]
    row = record(A, " runs ", B, ". ", C, " and ", C, relations=relations)
    assert examples_of(row)[0].targets.labels[0, 1][:3] == [("a", True), ("a", False), ("b", False)]
    assert list(out_of_reach([row])) == ["a mention is related to itself"]
    unreached = out_of_reach([row], schema=Schema("any", ["a", "b"]), lay_out=lay_out)
    assert {reason: len(found) for reason, found in unreached.items()} == {
        "the pair already has another label": 2,
        "a mention is related to itself": 1,
        "the mentions are in different sentences": 1,
        "the type 'new' was not in the training data": 1,
    }


def test_too_many_candidate_pairs_are_refused_by_name():
    with pytest.raises(InputError, match=r"record 'big' has more than the limit of 100,000 candidate pairs"):
        pairs_of(record(*[part for _ in range(500) for part in (A, " ")], id="big"))


def test_words_in_different_trees_have_no_path():
    syntax = Syntax([1, 1, 1, 3], [], [], [])
    assert (syntax.path(0, 2), syntax.path(0, 3)) == (([0, 1], [2]), ([], []))


@both_kinds_of_words
@seeded
@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" .\n"), min_size=2), st.data())
def test_under_any_unicode_a_mentions_words_cover_it(words, text, data):
    places = st.integers(0, len(text))
    spans = [sorted(data.draw(st.tuples(places, places))) for _ in range(3)]
    entities = [{"start": start, "end": end} for start, end in spans if text[start:end].strip()]
    row = {"id": 1, "text": text, "entities": entities, "relations": [], "pairs": [[0, len(entities) - 1]]}
    for passage, targets in examples_of(row, words=words) if entities else ():
        reading = Reading(row)
        assert passage.words == [reading.text[start:end] for start, end in passage.offsets]
        for mention in targets.mentions:
            wanted = reading.text[slice(*reading.read(span_of(entities[mention.entity])))]
            assert "".join(wanted.split()) in "".join(passage.words[mention.start : mention.end])


@seeded
@given(st.lists(st.tuples(st.integers(1, 4), st.booleans()), min_size=2, max_size=40), st.integers(4, 30))
def test_every_pair_that_fits_gets_a_window_that_holds_it(words, size):
    row = record(*[part for cost, marked in words for part in (("w" * cost, "T") if marked else "w" * cost, " ")])
    marked = [index for index, (_, is_mention) in enumerate(words) if is_mention]
    fitting = [
        (i, j)
        for j, last in enumerate(marked)
        for i, first in enumerate(marked[:j])
        if sum(cost for cost, _ in words[first : last + 1]) <= size
    ]
    assert sorted(pairs_of(row, Budget(size, len))) == sorted(fitting)
    assert all(len("".join(passage.words)) <= size for passage, _ in examples_of(row, Budget(size, len)))


def test_the_faster_parser_gives_spacys_own_parse():
    texts = [row["text"] for row in toy.read_jsonl(ROOT / "examples" / "corpus" / "test.jsonl")]
    ours, plain = load_pipeline("en_core_web_sm", frozenset({"parse", "tags"})), spacy.load("en_core_web_sm")
    assert any(not layer.ops.use_blis for layer in ours.get_pipe("tok2vec").model.walk())
    parses = [[[(word.head.i, word.dep_) for word in doc] for doc in nlp.pipe(texts)] for nlp in (ours, plain)]
    assert parses[0] == parses[1]


@seeded
@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=5), min_size=1, max_size=12), st.integers(0, 3), st.data())
def test_each_pair_within_the_gap_is_a_candidate_once(sentences, gap, data):
    text = "".join("w " * len(sentence) for sentence in sentences)
    sentence_of = [number for number, sentence in enumerate(sentences) for _ in sentence]
    marked = [word for word, is_mention in enumerate(flag for flags in sentences for flag in flags) if is_mention]
    # Some mentions run over a sentence break.
    extents = [(word, min(word + data.draw(st.integers(0, 2)), len(sentence_of) - 1)) for word in marked]
    row = record(text, entities=[{"start": 2 * first, "end": 2 * last + 1} for first, last in extents])
    row["sentences"] = [
        [2 * sentence_of.index(n), 2 * (sentence_of.index(n) + len(s)) - 1] for n, s in enumerate(sentences)
    ]
    expected = [
        (i, j)
        for i, (_, last) in enumerate(extents)
        for j, (first, _) in enumerate(extents)
        if i < j and sentence_of[first] - sentence_of[last] <= gap
    ]
    assert sorted(pairs_of(row, Budget(data.draw(st.sampled_from([26, 256]))), gap)) == expected


def test_across_sentences_a_word_is_read_little_more_than_once():
    row = record(*[part for _ in range(400) for part in (A, " saw ", B, " in ", C, ". ")])
    read = sum(len(passage.words) for passage, _ in examples_of(row, gap=2))
    assert 2400 < read < 1.1 * 2400


@pytest.mark.parametrize(
    ("crossing", "gap"), [({}, 0), ({1: 2}, 0), ({1: 10, 2: 1}, 1), ({1: 10, 3: 10}, 3), ({9: 20}, 0)]
)
def test_the_gap_is_as_wide_as_the_relations_call_for(crossing, gap):
    counts = {0: 100 - sum(crossing.values())} | crossing
    rows = [record(A, " ran. It" * apart, " saw ", B, relations=[(0, 1, "a")]) for apart in counts]
    assert (
        choose_sentence_gap([row for row, count in zip(rows, counts.values(), strict=True) for _ in range(count)], "en")
        == gap
    )


def test_found_mentions_in_an_endless_sentence_cost_no_windows_but_those_that_found_them():
    row = record(*[part for number in range(40) for part in (A, f" a{number} b{number} c{number} d{number} ")])
    layout = lay_out(row, Budget(30), words=plain_words)
    candidates = Candidates(layout, were_found=True)
    examples = list(candidates.examples())
    assert len(examples) <= len(list(layout.fitting_blocks()))
    assert candidates.too_long + sum(len(targets.pairs) for _, targets in examples) == 40 * 39 // 2
