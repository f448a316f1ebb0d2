"""The passage: the words that hold some pairs of mentions, and the unit that models read."""

from typing import NamedTuple


class Mention(NamedTuple):
    """Positions count the passage's words. `core_start` to `end` is the head span if one was given, else all of it."""

    entity: int
    start: int
    core_start: int
    end: int
    head: int
    type: str | None
    level: str | None


class Pair(NamedTuple):
    """Two indexes into the passage's mentions, with the pair's first gold relation."""

    earlier: int
    later: int
    relation: str | None
    backwards: bool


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
    record: int
    words: list[str]
    offsets: list[tuple[int, int]]
    sentence_starts: list[int]
    mentions: list[Mention]
    pairs: list[Pair]
    syntax: Syntax | None = None

    @classmethod
    def from_lists(cls, fields: list) -> "Passage":
        """Rebuild a passage that went through JSON."""
        passage = cls(*fields)
        return passage._replace(
            mentions=[Mention(*mention) for mention in passage.mentions],
            pairs=[Pair(*pair) for pair in passage.pairs],
            syntax=passage.syntax and Syntax(*passage.syntax),
        )

    def mention_pairs(self) -> list[tuple[Mention, Mention]]:
        return [(self.mentions[pair.earlier], self.mentions[pair.later]) for pair in self.pairs]

    def parsed(self) -> Syntax:
        assert self.syntax is not None, "an encoding that reads syntax must declare so"
        return self.syntax
