"""A name for some content, for caches and for noticing change."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any


def digest(values: Iterable[Any]) -> str:
    hashed = hashlib.sha256()
    for value in values:
        hashed.update(json.dumps(value, default=str).encode() + b"\n")
    return hashed.hexdigest()[:32]
