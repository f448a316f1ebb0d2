import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_relx.evaluation.report import CONTEXT, excerpt


def text_of(stretches, role=None):
    return "".join(stretch.text for stretch in stretches if role is None or role in stretch.inside)


def test_only_the_sentence_of_the_pair_is_shown():
    text = "It rained all day. Ida met Bob at noon. They left."
    assert text_of(excerpt({"text": text}, (27, 30), (19, 22))) == "Ida met Bob at noon."
    assert text_of(excerpt({"text": text, "sentences": [[0, 18], [19, 50]]}, (19, 22), (27, 30))) == text[19:]


@pytest.mark.parametrize("first_end", [100_003, 150_000])
def test_a_long_text_gives_a_bounded_excerpt_that_shows_its_cuts(first_end):
    filler = "and " * 25_000
    stretches = excerpt({"text": f"{filler}Ida {filler}Bob {filler}"}, (100_000, first_end), (200_004, 200_007))
    shown = text_of(stretches)
    assert len(shown) < 7 * CONTEXT
    assert shown.startswith(" […] ") and shown.endswith(" […] ")
    assert (text_of(stretches, "head")[:3], text_of(stretches, "tail")) == ("Ida", "Bob")


@settings(derandomize=True, database=None, deadline=None)
@given(st.data(), st.text("ab .\n<é😀A", min_size=1, max_size=40))
def test_nested_and_overlapping_marks_leave_the_text_intact(data, text):
    spans = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted).map(tuple)
    head, tail, word = data.draw(st.tuples(spans, spans, spans))
    stretches = excerpt({"text": text}, head, tail, [(*word, 1.0)])
    assert text_of(stretches) in text
    assert (text_of(stretches, "head"), text_of(stretches, "tail")) == (text[slice(*head)], text[slice(*tail)])
    assert sorted(role for stretch in stretches for role in stretch.ends) == ["head", "tail"]
