"""Sentences as character spans."""

from collections.abc import Iterable

from hf_relx.data.record import Span
from hf_relx.text import segmentation


def split_sentences(text: str, unbroken: Iterable[Span] = (), language: str = "en") -> list[Span]:
    """Sentences that cover all but the white space of the text, with no break inside an `unbroken` span."""
    return segmentation.split_sentences(text, unbroken)
