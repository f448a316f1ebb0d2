"""The passage, which is the words that a model reads at once, and the targets that it is asked about."""

from typing import NamedTuple

from hf_relx.data.record import Span
from hf_relx.data.schema import Label

# Words from a start up to, and not including, an end.
Range = tuple[int, int]
# Two mentions, the earlier first.
Pair = tuple[int, int]


class Syntax(NamedTuple):
    """One value a word. A root is its own parent; `tags` and `chunks` are empty unless a family asks for them."""

    parents: list[int]
    dependencies: list[str]
    tags: list[str]
    chunks: list[str]

    def path(self, first: int, second: int) -> tuple[list[int], list[int]]:
        """The words from `first` up to the common ancestor, and those below it down to `second`.

        Both are empty if the two words are in different trees.
        """
        up = [first]
        while (parent := self.parents[up[-1]]) != up[-1]:
            up.append(parent)
        height = {word: step for step, word in enumerate(up)}
        down = []
        while second not in height:
            down.append(second)
            if self.parents[second] == second:
                return [], []
            second = self.parents[second]
        return up[: height[second] + 1], down[::-1]


class Passage(NamedTuple):
    # The record's position among those being processed.
    record: int
    words: list[str]
    offsets: list[Span]
    sentence_starts: list[int]
    syntax: Syntax | None = None

    @property
    def span(self) -> Span:
        """The characters from its first word to its last."""
        return self.offsets[0][0], self.offsets[-1][1]

    def parsed(self) -> Syntax:
        assert self.syntax is not None, "an encoding that reads syntax must declare so"
        return self.syntax


class Mention(NamedTuple):
    """Positions count the passage's words. `core_start` to `end` is the head span if one was given, else all of it."""

    entity: int  # its index in the record's `entities`
    start: int
    core_start: int
    end: int
    head_word: int
    type: str | None
    level: str | None
    has_head_span: bool
    # For a head that relates entities: the number of its entity, in the order of their first mentions.
    group: int = 0

    def moved(self, words: int) -> "Mention":
        entity, start, core_start, end, head_word, *rest = self
        return Mention(entity, start + words, core_start + words, end + words, head_word + words, *rest)  # type: ignore[arg-type]


class Targets(NamedTuple):
    """A passage's mentions, the pairs of them to judge, and the gold labels of those pairs that have any."""

    mentions: list[Mention]
    pairs: list[Pair]
    labels: dict[Pair, list[Label]]
    # Whether the record listed these pairs, so that the passage may have other candidates.
    are_listed: bool = False

    def mention_pairs(self) -> list[tuple[Mention, Mention]]:
        return [(self.mentions[earlier], self.mentions[later]) for earlier, later in self.pairs]


class Example(NamedTuple):
    passage: Passage
    targets: Targets
