"""Find the two mentions of a table's row in its text: by markers, by offsets or by their words."""

import re
import reprlib
from itertools import islice
from typing import NamedTuple

from hf_relx.corpora.formats.table import SIDES
from hf_relx.corpora.marked_pairs import BLANK_PAIRS, has_markers, read_markers
from hf_relx.corpora.occurrences import loose_occurrences, occurrences
from hf_relx.corpora.offsets import Quote, best_ruler, composed
from hf_relx.corpora.report import Fault, Harmless
from hf_relx.data.labels import label_key
from hf_relx.data.record import Span

_MOST_OCCURRENCES = 1_000
_LONGEST_LOOSE_MENTION = 1_000


class RowMentions(NamedTuple):
    """`text` is the row's, less markers, outer spaces and carriage returns."""

    text: str
    head: Span
    tail: Span


def find_mentions(row: dict[str, str]) -> RowMentions:
    if not _cleaned(row["text"]):
        raise Fault("its text is empty")
    if has_markers(row["text"]):
        return _by_markers(row)
    if not any(row.get(column, "").strip() for side in SIDES for column in (side, f"{side}_start")):
        raise Fault("it has no head and tail; give them as columns, or mark them in the text with <e1> and <e2>")
    return _by_columns(row)


def _by_markers(row: dict[str, str]) -> RowMentions:
    text, first, second = read_markers(_cleaned(row["text"]))
    marked = [text[start:end] for start, end in (first, second)]
    named = [_cleaned(row[side]) for side in SIDES]
    if not any(named) or named == marked:
        return RowMentions(text, first, second)
    if named == marked[::-1]:
        return RowMentions(text, second, first)
    raise Fault(f"its head and tail are {reprlib.repr(named)}, but <e1> and <e2> mark {reprlib.repr(marked)}")


def _by_columns(row: dict[str, str]) -> RowMentions:
    cell = row["text"]
    quotes = {side: quote for side in SIDES if (quote := _quote(row, side))}
    quoted = any(quote.text for quote in quotes.values())
    ruler = best_ruler([_cleaned(cell), cell.strip(), cell] if quoted else [cell], list(quotes.values()))
    text = _cleaned(ruler.text)

    def span(side: str) -> Span:
        if side not in quotes:
            return _only_occurrence(text, _cleaned(row[side]), side)
        try:
            in_cell = ruler.span(quotes[side])
        except Fault as fault:
            raise Fault(f"the {side}: {fault} (offsets count from 0, and the end is exclusive)") from None
        start, end = (len(ruler.text[:position].replace("\r\n", "\n").lstrip()) for position in in_cell)
        if not text[start:end].strip():
            raise Harmless(BLANK_PAIRS)
        return start, end

    return RowMentions(text, span("head"), span("tail"))


def _cleaned(cell: str) -> str:
    return cell.replace("\r\n", "\n").strip()


def _quote(row: dict[str, str], side: str) -> Quote | None:
    start, end, mention = _offset(row, f"{side}_start"), _offset(row, f"{side}_end"), row[side].strip()
    if start is None and end is None:
        return None
    if start is None or end is None:
        if not mention:
            raise Fault(f"the {side} is empty, and has only one of {side}_start and {side}_end")
        if start is not None:
            return Quote(start, start + len(mention), mention)
        return Quote((end or 0) - len(mention), end or 0, mention)
    return Quote(start, end, mention or None)


def _offset(row: dict[str, str], column: str) -> int | None:
    if label_key(cell := row.get(column, "").strip()) in ("", "na", "nan", "null", "none"):
        return None
    # pandas writes a column of integers that has gaps as 12.0. Three zeros could be a thousand.
    if not (match := re.fullmatch(r"(\d{1,9})(?:[.,]00?)?", cell)):
        raise Fault(f"{column} must be a whole number from 0 up, not {reprlib.repr(cell)}")
    return int(match[1])


def _only_occurrence(text: str, mention: str, side: str) -> Span:
    if not mention:
        raise Fault(f"the {side} is empty")
    forms = {mention, composed(mention)}
    spans = sorted(islice((span for form in forms for span in occurrences(text, form)), _MOST_OCCURRENCES))
    if not spans and len(mention) <= _LONGEST_LOOSE_MENTION:
        spans = list(islice(loose_occurrences(text, mention, any_case=False), _MOST_OCCURRENCES))
    if not spans:
        raise Fault(f"the {side} {reprlib.repr(mention)} is not in the text {reprlib.repr(text)}")
    # "Ann" inside "Annex" is no rival to the word "Ann".
    words = [
        (start, end)
        for start, end in spans
        if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum()
    ]
    if len(words or spans) > 1 or len(spans) == _MOST_OCCURRENCES:
        starts = ", ".join(str(start) for start, _ in (words or spans)[:5])
        raise Fault(
            f"the {side} {reprlib.repr(mention)} occurs more than once in the text (at {starts}); "
            f"say which with the columns {side}_start and {side}_end"
        )
    return (words or spans)[0]
