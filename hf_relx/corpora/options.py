"""The reader options that every format takes, and the one way that a format's options are filled in."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

from hf_relx.corpora.files import DEFAULT_ENCODING
from hf_relx.data.errors import InputError
from hf_relx.data.options import checked_options, declared_options, default_of, option

AnyOptions = TypeVar("AnyOptions")


@dataclass(frozen=True)
class ReaderOptions:
    """An option marked `saved=False` describes one copy of the data, so a model does not carry it to the next."""

    negative_labels: list[str] | None = option(None, "labels that mean no relation; other doubtful ones are real types")
    skip_invalid: bool = option(False, "leave out and count invalid annotations, and do not stop", saved=False)
    unlisted_pairs: Literal["unknown", "unrelated"] = option("unknown", "what the pairs that a text does not list are")


@dataclass(frozen=True)
class TextOptions(ReaderOptions):
    """For the formats that people edit and save themselves."""

    encoding: str = option(DEFAULT_ENCODING, "the files' text encoding", saved=False)

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding)
        except (LookupError, ValueError):
            raise InputError(f"there is no text encoding {self.encoding!r}") from None


def read_options(
    kind: type[AnyOptions], reader: str, given: Mapping[str, object], saved: Mapping[str, object] | None = None
) -> AnyOptions:
    """The given options over the saved ones over the defaults. A saved option of another format is ignored."""
    known = declared_options(kind)
    # A saved default needs no checking, which spares `predict` the import of pydantic.
    changed = {
        name: value for name, value in (saved or {}).items() if name in known and value != default_of(known[name])
    }
    values = checked_options(known, changed, f"the model's saved options for {reader}")
    values |= checked_options(known, given, f"reader options of {reader}")
    return kind(**values)


def saved_options(options: ReaderOptions) -> dict[str, object]:
    """What a model keeps of the options that its corpus was read with."""
    known = declared_options(type(options))
    return {name: getattr(options, name) for name, declared in known.items() if declared.metadata.get("saved", True)}
