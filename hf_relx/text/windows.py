"""Choose which words a model reads at once when the sentences that it needs are too long."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from hf_relx.text.passage import Range

MAX_WORDS = 256


class Budget(NamedTuple):
    """How much a model reads at once, and what each word takes of it."""

    size: int = MAX_WORDS
    cost: Callable[[str], int] | None = None


class Windows:
    """Word ranges of one record that fit a budget."""

    def __init__(self, words: Sequence[str], budget: Budget) -> None:
        self.size = budget.size
        self.spent = list(accumulate(map(budget.cost, words), initial=0)) if budget.cost else range(len(words) + 1)

    def fits(self, start: int, end: int) -> bool:
        return self.spent[end] - self.spent[start] <= self.size

    def sliding(self, words: Range, bounds: Range) -> Iterator[tuple[Range, Range]]:
        """Windows inside `bounds`, each with its own part of `words`. Every word belongs to one, and has context."""
        start = words[0]
        while start < words[1]:
            end = bisect_right(self.spent, self.spent[start] + self.size // 3) - 1
            end = min(max(end, start + 1), words[1])
            # A single word can be over the budget, and is then not read.
            if window := self.around((start, end), bounds):
                yield window, (start, end)
            start = end

    def around(self, needed: Range, bounds: Range, size: int | None = None) -> Range | None:
        """The widest range inside `bounds` that holds `needed` near its middle, or None if that does not fit."""
        size = size or self.size
        low, high = self.spent[needed[0]], self.spent[needed[1]]
        if high - low > size:
            return None
        # Starts fall on a grid so that neighbouring pairs share a window.
        grid = max(size // 4, 1)
        start = round((low + high - size) / 2 / grid) * grid
        start = max(min(start, low, self.spent[bounds[1]] - size), high - size, self.spent[bounds[0]])
        first = bisect_left(self.spent, start)
        return first, min(bisect_right(self.spent, self.spent[first] + size) - 1, bounds[1])

    def around_each(self, first: Range, second: Range, bounds: Range) -> tuple[Range, Range] | None:
        """Half a window round each of two distant mentions; the words midway are not read."""
        first, second = sorted((first, second))
        if first[1] > second[0]:
            return None
        middle = (first[1] + second[0]) // 2
        left = self.around(first, (bounds[0], middle), self.size // 2)
        right = self.around(second, (middle, bounds[1]), self.size // 2)
        return (left, right) if left and right else None
