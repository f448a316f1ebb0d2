"""Warnings about input that a model reads only in part, given without flooding the log."""

import logging
from collections.abc import Sequence

from hf_relx.data.record import Record

logger = logging.getLogger(__name__)

_MOST_OF_A_KIND = 20


class Notices:
    def __init__(self) -> None:
        self._given: dict[str, set[str]] = {"windows": set(), "types": set()}

    def of_candidates(self, record: Record, *, too_long: int, abridged: int) -> None:
        if too_long:
            self._give("windows", f"record {record['id']!r}: {too_long:,} pairs do not fit in a window and are skipped")
        if abridged:
            self._give(
                "windows",
                f"record {record['id']!r}: {abridged:,} judged pairs do not fit in a window, "
                "so the words midway between their mentions are not read",
            )

    def of_unknown_type(self, name: str | None, known: Sequence[str]) -> None:
        knows = f"it knows {', '.join(known)}" if known else "it knows no types"
        what = f"the entity type {name!r}, and reads it as untyped" if name else "an untyped mention, and will do badly"
        self._give("types", f"the model never saw {what}; {knows}")

    def _give(self, kind: str, message: str) -> None:
        given = self._given[kind]
        if message not in given and len(given) < _MOST_OF_A_KIND:
            given.add(message)
            logger.warning(message + " (further warnings of this kind are not shown)" * (len(given) == _MOST_OF_A_KIND))
