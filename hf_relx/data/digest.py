"""A name for some content, for caches and for noticing change."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def digest(values: Iterable[Any]) -> str:
    hashed = hashlib.sha256()
    for value in values:
        hashed.update(json.dumps(value, default=str).encode() + b"\n")
    return hashed.hexdigest()[:32]


def files_stamp(path: Path) -> str:
    """Changes when a file, or a model folder's settings or weights, are written again; they are too large to read."""
    files = [path] if path.is_file() else sorted(p for p in path.glob("*") if p.suffix in (".json", ".safetensors"))
    return digest([file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files)
