"""The `[NAME=][FORMAT:]PATH` that names a corpus."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from hf_relx.corpora.layouts import FORMAT_OF_SUFFIX, likely_formats
from hf_relx.corpora.paths import is_hidden, suffix_of, walk
from hf_relx.data.errors import InputError

DEFAULT_FORMAT = "jsonl"

_DEFAULT_SUFFIXES = {".jsonl", ".ndjson", ".parquet"}
_FILE_SUFFIXES = {*_DEFAULT_SUFFIXES, *FORMAT_OF_SUFFIX, ".json", ".txt"}


class Spec(NamedTuple):
    name: str | None
    format: str
    location: str

    @property
    def path(self) -> Path:
        # No shell expands the "~" of "brat:~/notes".
        return Path(os.path.expanduser(self.location))  # noqa: PTH111 (Path's own raises for an unknown user)

    @property
    def exists(self) -> bool:
        return bool(self.location) and os.path.exists(self.path)  # noqa: PTH110 (Path's own raises for a long name)

    @property
    def may_be_hub_id(self) -> bool:
        """A mistyped local path is not sent to the Hub if its suffix or its folder gives it away."""
        return (
            re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", self.location, re.ASCII) is not None
            and suffix_of(self.path) not in _FILE_SUFFIXES
            and not self.path.parent.exists()
        )


def parse_spec(spec: str, formats: Collection[str]) -> Spec:
    """With no FORMAT, an extension that means one format selects it, and anything else is `jsonl`."""
    parsed = _parts(spec, formats)
    return parsed if parsed.format else parsed._replace(format=_format_by_extension(parsed))


def _parts(spec: str, formats: Collection[str]) -> Spec:
    """Names and paths may themselves hold "=" and ":", so the reading whose path exists wins."""

    def with_format(name: str | None, rest: str) -> Spec:
        prefix, colon, location = rest.partition(":")
        return Spec(name, prefix, location) if colon and prefix in formats else Spec(name, "", rest)

    unnamed = with_format(None, spec)
    named = [with_format(spec[: sign.start()], spec[sign.end() :]) for sign in re.finditer("(?<=.)=", spec)]
    if existing := next((reading for reading in [unnamed, *named] if reading.exists), None):
        return existing
    reading = named[0] if named and not unnamed.format else unnamed
    # A single letter before the colon is a Windows drive.
    if unknown := re.match(r"([\w-]{2,}):(?!//)", reading.location):
        raise InputError(f"{spec}: there is no format '{unknown[1]}'; the formats are {', '.join(formats)}")
    return reading


def _format_by_extension(parsed: Spec) -> str:
    files = walk(parsed.path) if parsed.exists and parsed.path.is_dir() else [parsed.path]
    formats, json_files = set(), []
    for file in (file for file in files if not is_hidden(file.name)):
        if (suffix := suffix_of(file)) in _DEFAULT_SUFFIXES:
            return DEFAULT_FORMAT
        if suffix == ".json":
            json_files.append(file)
        elif suffix in FORMAT_OF_SUFFIX:
            formats.add(FORMAT_OF_SUFFIX[suffix])
    # A .json file may be a corpus, or only its label list or its tool's settings.
    if len(formats) == 1 and not any(likely_formats(file, for_prediction=True) for file in json_files):
        return formats.pop()
    return DEFAULT_FORMAT
