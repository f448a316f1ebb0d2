"""Labels that corpora use for "no relation". They are never trained or scored as relations."""

import re
from functools import lru_cache
from typing import Any

from hf_relx.data.record import Record

NEGATIVE_LABELS = [
    *("no_relation", "no_relations", "no_relationship", "no_rel", "non_relation", "not_related", "unrelated"),
    *("Other", "Others", "NA", "none", "null", "nil", "nan", "no", "neg", "negative", "false", "O", "0", "-"),
]


def label_key(label: str) -> str:
    """A label without its letter case, spaces, brackets and word separators, so that N/A, n.a. and NA are one."""
    return re.sub(r"[\s_./<>()\[\]-]+", "", label).casefold() or label.strip()


@lru_cache(maxsize=4096)
def means_no_relation(label: str) -> bool:
    return label_key(label) in map(label_key, NEGATIVE_LABELS)


def gold_relations(record: Record) -> list[dict[str, Any]]:
    return [relation for relation in record["relations"] if not means_no_relation(relation["type"])]
