"""Random documents, rendered in each format, read back as the mentions and relations that went in."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hf_relx.corpora.ldc.ace2005 import Ace2005
from hf_relx.corpora.ldc.documents import make_splits
from hf_relx.corpora.ldc.ere import Ere
from tests.corpora.ldc.reading import heads, mentions
from tests.corpora.ldc.render import write_ace, write_ere

# As written in the source, and as it should be read.
WORDS = {word: word for word in ["Ida", "the", "U.S.", "Zoë", "😀", "R&D", "end.", "Why?", "a_b", '"so"']}
WORDS |= {"&amp;": "&", "A&amp;B": "A&B", "&#8226;": "•", "&lt;b": "<b"}
GAPS = [" ", " ", "\n", "  ", "\n\n", ' <a href="x">', "</a> ", "\n</P>\n<P>\n", '<QUOTE\nPREVIOUSPOST="q"/>']
FORMATS = {"ace": "ORG-AFF Founder", "light": "social role", "rich": "partwhole membership"}


@st.composite
def documents(draw):
    """Marked-up text; each mention's words, head words and type; and pairs of mentions."""
    expected = []

    def phrase(depth):
        marked, words = [], []
        for _ in range(draw(st.integers(1, 5 - 2 * depth))):
            if depth < 2 and draw(st.booleans()):
                inner, inner_words = phrase(depth + 1)
                head, entity_type = draw(st.sampled_from(list(WORDS))), f"T{len(expected)}"
                marked.append(f"[{entity_type} {entity_type} NOM|{inner} {{{head}}}]")
                expected.append(([*inner_words, WORDS[head]], WORDS[head]))
                words += expected[-1][0]
            else:
                marked.append(draw(st.sampled_from(list(WORDS))))
                words.append(WORDS[marked[-1]])
        return marked[0] + "".join(draw(st.sampled_from(GAPS)) + part for part in marked[1:]), words

    body, _ = phrase(0)
    index = st.integers(0, len(expected) - 1) if expected else None
    return body, expected, draw(st.lists(st.tuples(index, index), unique=True, max_size=4)) if expected else []


@pytest.mark.parametrize("kind", FORMATS)
@settings(derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(documents())
def test_what_is_rendered_is_read_back(kind, document):
    body, expected, pairs = document
    gold = [f"{FORMATS[kind]} T{first} T{second}" for first, second in pairs]
    with tempfile.TemporaryDirectory() as folder:
        if kind == "ace":
            write_ace(Path(folder), "D", body, gold)
        else:
            write_ere(Path(folder), "D", f"<post>\n{body}\n</post>", gold, kind=kind)
        splits, summary = make_splits((Ace2005 if kind == "ace" else Ere)(folder).plan)
    [record] = splits["train"]
    numbers = [int(entity["type"][1:]) for entity in record["entities"]]
    assert summary.left_out == summary.adjusted == {}
    assert sorted(numbers) == list(range(len(expected)))
    assert [mention.split() for mention in mentions(record)] == [expected[number][0] for number in numbers]
    assert heads(record) == (mentions(record) if kind == "light" else [expected[number][1] for number in numbers])
    assert [(numbers[relation["head"]], numbers[relation["tail"]]) for relation in record["relations"]] == pairs

    def sentence_of(index):
        entity = record["entities"][index]
        [sentence] = [span for span in record["sentences"] if span[0] <= entity["start"] and entity["end"] <= span[1]]
        return sentence

    assert all(sentence_of(index) for index in range(len(numbers)))
    assert all(sentence_of(relation["head"]) == sentence_of(relation["tail"]) for relation in record["relations"])
