"""Checksums of a model's weights and assets. A damaged file may still load, and then gives wrong relations."""

import json
import zlib
from fnmatch import fnmatchcase
from pathlib import Path

from hf_relx.hub.files import ASSET_PATTERNS, CHECKSUMS_FILE, WEIGHT_PATTERNS, ModelSource, matching_files

Checksums = dict[str, str]

_BLOCK_BYTES = 1 << 20


def write_checksums(folder: Path) -> Checksums:
    checksums = {path.name: checksum(path) for path in matching_files(folder, (*WEIGHT_PATTERNS, *ASSET_PATTERNS))}
    (folder / CHECKSUMS_FILE).write_text(json.dumps(checksums, indent=2) + "\n", encoding="utf-8")
    return checksums


def read_checksums(source: ModelSource) -> Checksums:
    """Empty for a model that has none, as in format version 1."""
    return source.read_json(CHECKSUMS_FILE) if source.find(CHECKSUMS_FILE) else {}


def verify(source: ModelSource, filename: str, checksums: Checksums) -> None:
    if filename in checksums and checksum(source.require(filename)) != checksums[filename]:
        cause = f"it is not the file that was saved with this model (if you changed it, delete {CHECKSUMS_FILE})"
        raise source.damaged(filename, cause)


def verify_weights(source: ModelSource) -> None:
    checksums = read_checksums(source)
    for filename in checksums:
        if any(fnmatchcase(filename, pattern) for pattern in WEIGHT_PATTERNS):
            verify(source, filename, checksums)


def checksum(path: Path) -> str:
    # CRC-32 reads gigabytes a second, and accidents are all that it has to catch.
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return f"crc32:{checksum:08x}"
