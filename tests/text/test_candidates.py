import pytest
import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_relx.data.errors import InputError
from hf_relx.text.candidates import find_candidates
from hf_relx.text.parsing import load_spacy
from hf_relx.text.passage import Syntax
from hf_relx.text.reach import out_of_reach
from hf_relx.text.segmentation import split_sentences
from hf_relx.text.windows import Budget
from tests import toy
from tests.processes import ROOT
from tests.toy import record

A, B, C = ("Ida", "PER"), ("Norvik", "ORG"), ("Oslo", "LOC")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def pairs_of(row, budget=None):
    passages = find_candidates(row, budget or Budget()).passages
    return [(first.entity, second.entity) for passage in passages for first, second in passage.mention_pairs()]


def mention_words(row):
    (passage,) = find_candidates(row, Budget()).passages
    return [passage.words[mention.start : mention.end] for mention in passage.mentions]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Voss met Mr. Lund of Pike Inc. in the U.S. today.", "They left."],
        ['He said "Stop."', '"Why?"', "Nobody knew!"],
        ["See Fig. 3 and Lund et al. (2005), approx. five pages.", "3 remain."],
        ["A title", "A line\nthat wraps."],
        ["so he left.", "then she came."],
    ],
)
def test_sentences(sentences):
    text = "".join(sentence + (" " if sentence[-1] in '.!"' else "\r\n\r\n") for sentence in sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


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
    assert find_candidates(row, Budget()).passages[0].words == ["Ida.", "Norvik", "x-y"]


def test_unjudged_pairs_are_not_candidates_and_judged_ones_are_however_far_apart():
    row = record(A, " and ", B, ". " + "It rained. " * 500, C, pairs=[[2, 0], [0, 2], [1, 1]])
    found = find_candidates(row, Budget(20))
    assert pairs_of(row, Budget(20)) == found.abridged == [(0, 2)]
    assert len(found.passages[0].words) <= 20


def test_a_span_with_a_stray_space_or_ending_inside_a_word_covers_its_words_only():
    assert mention_words(record("Then", (" Ida", "PER"), " saw ", ("Osl", "LOC"), "o today")) == [["Ida"], ["Oslo"]]


def test_mentions_that_share_a_token_are_cut_apart():
    row = record(("5", "n"), ("mL", "u"), " of ", ("doves", "a"), ("moles", "b"))
    assert mention_words(row) == [["5"], ["mL"], ["doves"], ["moles"]]


def test_a_pair_trains_on_its_first_label_and_the_rest_is_reported():
    relations = [(1, 0, "a"), (0, 1, "a"), (0, 1, "b"), (1, 0, "a"), (0, 0, "a"), (0, 2, "a"), (2, 3, "new")]
    row = record(A, " runs ", B, ". ", C, " and ", C, relations=relations)
    assert find_candidates(row, Budget()).passages[0].pairs[0][2:] == ("a", True)
    assert {reason: len(found) for reason, found in out_of_reach([row], types=["a", "b"]).items()} == {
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


@seeded
@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" .\n"), min_size=2), st.data())
def test_under_any_unicode_a_mentions_words_cover_it(text, data):
    places = st.integers(0, len(text))
    spans = [sorted(data.draw(st.tuples(places, places))) for _ in range(3)]
    entities = [{"start": start, "end": end} for start, end in spans if text[start:end].strip()]
    row = {"id": 1, "text": text, "entities": entities, "relations": [], "pairs": [[0, len(entities) - 1]]}
    for passage in find_candidates(row, Budget()).passages:
        assert passage.words == [text[start:end] for start, end in passage.offsets]
        for mention in passage.mentions:
            wanted = text[entities[mention.entity]["start"] : entities[mention.entity]["end"]]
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
    assert all(len("".join(passage.words)) <= size for passage in find_candidates(row, Budget(size, len)).passages)


def test_the_faster_parser_gives_spacys_own_parse():
    texts = [row["text"] for row in toy.read_jsonl(ROOT / "examples" / "corpus" / "test.jsonl")]
    ours, plain = load_spacy("en_core_web_sm", frozenset({"parse", "tags"})), spacy.load("en_core_web_sm")
    assert any(type(layer.ops).__name__ == "_TorchProducts" for layer in ours.get_pipe("tok2vec").model.walk())
    with torch.autocast("cpu"):
        parses = [[[(word.head.i, word.dep_) for word in doc] for doc in nlp.pipe(texts)] for nlp in (ours, plain)]
    assert parses[0] == parses[1]
