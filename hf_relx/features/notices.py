"""Warnings about input that a model reads only in part, given without flooding the log."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from hf_relx.text.candidates import Candidates

logger = logging.getLogger(__name__)

_MOST_OF_A_KIND = 20


class Notices:
    def __init__(self) -> None:
        self._given: dict[str, set[str]] = defaultdict(set)

    def of_candidates(self, candidates: Candidates) -> None:
        record = f"record {candidates.layout.record['id']!r}"
        if candidates.too_long:
            self._give("windows", f"{record}: {candidates.too_long:,} pairs do not fit in a window and are skipped")
        if candidates.abridged:
            self._give(
                "windows",
                f"{record}: {candidates.abridged:,} judged pairs do not fit in a window, "
                "so the words midway between their mentions are not read",
            )

    def of_unknown_type(self, name: str, known: Sequence[str], read_as: str = "untyped") -> None:
        knows = f"it knows {', '.join(known)}" if known else "it knows no types"
        self._give("types", f"the model never saw the entity type {name!r}, and reads it as {read_as}; {knows}")

    def _give(self, kind: str, message: str) -> None:
        given = self._given[kind]
        if message in given or len(given) == _MOST_OF_A_KIND:
            return
        given.add(message)
        if len(given) == _MOST_OF_A_KIND:
            message += " (further warnings of this kind are not shown)"
        logger.warning(message)
