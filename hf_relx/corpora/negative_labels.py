"""Labels that corpora use for "no relation"."""

import re
from collections.abc import Iterable

NEGATIVE_LABELS = [
    *("no_relation", "no_rel", "not_related", "unrelated", "Other"),
    *("NA", "none", "null", "nil", "nan", "no", "false", "O", "0", "-"),
]


def label_key(label: str) -> str:
    """A label without its letter case, spaces and word separators, so that N/A, n.a. and NA are one."""
    return re.sub(r"[\s_./-]+", "", label).casefold()


def looks_negative(label: str, negative_labels: Iterable[str] = NEGATIVE_LABELS) -> bool:
    return label_key(label) in map(label_key, negative_labels)
