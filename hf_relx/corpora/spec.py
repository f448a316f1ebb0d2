"""The `[NAME=][FORMAT:]PATH` that names a corpus."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hf_relx.data.errors import InputError

DEFAULT_FORMAT = "jsonl"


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
            and self.path.suffix.lower() not in (".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".parquet")
            and not self.path.parent.exists()
        )


def parse_spec(spec: str, formats: list[str]) -> Spec:
    """Names and paths may themselves hold "=" and ":", so the reading whose path exists wins."""

    def with_format(name: str | None, rest: str) -> Spec:
        prefix, colon, location = rest.partition(":")
        return Spec(name, prefix, location) if colon and prefix in formats else Spec(name, DEFAULT_FORMAT, rest)

    unnamed = with_format(None, spec)
    named = [with_format(spec[: sign.start()], spec[sign.end() :]) for sign in re.finditer("(?<=.)=", spec)]
    if existing := next((reading for reading in [unnamed, *named] if reading.exists), None):
        return existing
    reading = named[0] if named and unnamed.location == spec else unnamed
    if unknown := re.match(r"([\w-]{2,}):(?!//)", reading.location):
        raise InputError(f"{spec}: there is no format '{unknown[1]}'; the formats are {', '.join(formats)}")
    return reading
