"""A table with one judged pair a row. Rows with the same text, id and document make one record."""

import re
import reprlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.files.table import Columns, NoHeader, read_table
from hf_relx.corpora.findings import Fault, Harmless, Report
from hf_relx.corpora.formats.lines import holds_texts, read_texts
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.marked_pairs import BLANK_PAIRS, MarkedText, has_markers, read_markers, split_direction
from hf_relx.corpora.kit.name_finder import NameFinder, occurrences
from hf_relx.corpora.kit.offsets import Quote, best_ruler, composed, is_whole_word
from hf_relx.corpora.kit.source import FieldOptions, Source, TextOptions, file_source, find_files
from hf_relx.corpora.splitting.names import splits_named_in
from hf_relx.data.labels import label_key, means_no_relation
from hf_relx.data.record import Span


@dataclass(frozen=True)
class Options(TextOptions, FieldOptions):
    pass


_SIDES = ("head", "tail")
_REQUIRED = ["text", *_SIDES, "relation"]
_OPTIONAL = ["id", "document", *(f"{side}_{part}" for side in _SIDES for part in ("start", "end", "type"))]
_KNOWN = {*_REQUIRED, *_OPTIONAL}
_OTHER_NAMES = {"sentence": "text", "label": "relation", "head_offset": "head_start", "tail_offset": "tail_start"}
_MOST_OCCURRENCES = 1_000
_LONGEST_LOOSE_MENTION = 1_000


@dataclass(frozen=True)
class _PairColumns(Columns):
    # Pairs that are still to be predicted need no `relation`.
    for_prediction: bool = False

    def suffice(self, names: Collection[str]) -> bool:
        # Without `head` and `tail`, the text marks its mentions.
        sides = sum(side in names for side in _SIDES)
        return "text" in names and sides != 1 and ("relation" in names or (self.for_prediction and sides == 2))

    def needs_no_header(self, cells: Sequence[str]) -> bool:
        """A label and a marked sentence. A label has no spaces, or a comma in a sentence would make one."""
        if len(cells) < 2 or any(cell.strip() for cell in cells[2:]):
            return False
        label, sentence = sorted(cells[:2], key=has_markers)
        # Cut at the wrong delimiter, a row keeps its tabs, or has half of a label such as Cause-Effect(e1,e2).
        if "\t" in sentence or label.count("(") != label.count(")"):
            return False
        is_marked = "<e1>" in sentence.lower() and "<e2>" in sentence.lower()
        return is_marked and not has_markers(label) and len(label.split()) == 1

    def implied_header(self, cells: Sequence[str]) -> list[str] | None:
        # The name of some further column may hold a marker.
        if not any(map(has_markers, cells)) or (len(cells) > 2 and self.suffice(self.named_in(cells).values())):
            return None
        return ["text", "relation"] if has_markers(cells[0]) else ["relation", "text"]


class _Argument(NamedTuple):
    start: int
    end: int
    type: str | None


@dataclass
class _Group:
    """The rows of one record."""

    place: str
    mentions: dict[_Argument, int] = field(default_factory=dict)
    # Each ordered pair's labels, in the order of their rows, and whether each is a relation.
    labels: dict[tuple[int, int], dict[str, bool]] = field(default_factory=dict)
    other_cells: list[Fields] = field(default_factory=list)

    def add(self, arguments: list[_Argument], label: str, is_relation: bool, others: Fields) -> str | None:
        """Returns what is doubtful about the row. An empty label is no relation."""
        head, tail = (self.mentions.setdefault(argument, len(self.mentions)) for argument in arguments)
        labels = self.labels.setdefault((head, tail), {})
        doubt = None
        if label in labels:
            doubt = "duplicate of an earlier row, and read once"
        elif (not is_relation) in labels.values():
            doubt = "conflict with an earlier row: the pair both has and lacks a relation; it is kept"
        labels[label] = is_relation
        if others:
            self.other_cells.append({**others, "head": head, "tail": tail})
        return doubt

    def fields(self) -> Fields:
        pairs: dict[frozenset[int], list[int]] = {}
        relations = []
        for (head, tail), labels in self.labels.items():
            pairs.setdefault(frozenset((head, tail)), [head, tail])
            relations += [{"head": head, "tail": tail, "type": label} for label in labels if label]
        return {
            "entities": [mention._asdict() for mention in self.mentions],
            "relations": relations,
            "pairs": list(pairs.values()),
            "rows": self.other_cells or None,
        }


def open_source(path: Path, options: Options) -> Source:
    how = options.encoding, options.rename_fields or {}

    def read(file: Path, report: Report) -> Iterator[Item]:
        # Texts that nobody has marked would teach that they hold nothing, so only prediction takes them.
        if report.for_prediction and holds_texts(file, *how):
            yield from read_texts(file, *how, report)
            return
        try:
            yield from _read(options, file, report)
        except NoHeader as fault:
            texts = ". Texts need only a `text` column, which the reader option rename_fields={NAME: text} can name"
            raise Fault(f"{fault}{texts if report.for_prediction else ''}") from None

    found = find_files(path, [".csv", ".tsv"], [".xlsx"])
    return file_source(found, "csv", read, annotated=lambda: not all(holds_texts(file, *how) for file in found.files))


def _read(options: Options, file: Path, report: Report) -> Iterator[Item]:
    groups: dict[tuple[str, str, str], _Group] = {}
    other_names = _OTHER_NAMES | (options.rename_fields or {})
    columns = _PairColumns("pairs", _REQUIRED, _OPTIONAL, other_names, "relation", report.for_prediction)
    sheets = set()
    for place, row, sheet in read_table(file, columns, report, encoding=options.encoding):
        sheets.add(sheet)
        _refuse_predicted_table(row)
        with report.at(place, "relation"):
            text, arguments, label = _judgement(row)
            is_relation = label != "" and not means_no_relation(label, options.negative_labels or ())
            others: Fields = {name: cell.strip() for name, cell in row.items() if name not in _KNOWN and cell.strip()}
            group = groups.setdefault((row["id"].strip(), row["document"].strip(), text), _Group(place))
            if doubt := group.add(arguments, label, is_relation, others):
                report.doubt(place, doubt)
    # Reading them as one split would train on the test set.
    if len({frozenset(splits_named_in(title) or {"train"}) for title in sheets}) > 1:
        raise Fault(
            f"its sheets ({', '.join(sorted(sheets))}) name different splits; save each as a file in one folder"
        )
    for (name, document, text), group in groups.items():
        yield group.place, {"id": name or None, "document": document or None, "text": text, **group.fields()}


def _refuse_predicted_table(row: dict[str, str]) -> None:
    has_offsets = all(row[f"{side}_start"] and row[side] in row["text"] for side in _SIDES)
    if has_offsets and row["document"] and "score" in map(str.lower, row):
        try:
            _find_pair(row)
        except Fault:
            raise Fault(
                "this looks like a table from `predict`, whose offsets count from the document's start. To correct "
                "predictions, write them as .jsonl and run `hf-relx convert FILE.jsonl --output label-studio:FOLDER`. "
                "To read each row as a judged pair, delete the four columns of offsets"
            ) from None


def _judgement(row: dict[str, str]) -> tuple[str, list[_Argument], str]:
    """A row's text, its head and tail, and its label."""
    pair, label = _find_pair(row), row["relation"].strip()
    if "\n" in label:
        raise Fault(f"the relation {reprlib.repr(label)} runs over several lines; a quote may be unclosed")
    head = _Argument(*pair.first, row["head_type"].strip() or None)
    tail = _Argument(*pair.second, row["tail_type"].strip() or None)
    label, reverse = split_direction(label) if has_markers(row["text"]) else (label, False)
    return pair.text, [tail, head] if reverse else [head, tail], label


def _find_pair(row: dict[str, str]) -> MarkedText:
    """The head and then the tail, in the row's text less markers, outer spaces and carriage returns."""
    if not _cleaned(row["text"]):
        raise Fault("its text is empty")
    if has_markers(row["text"]):
        return _by_markers(row)
    if not any(row[column].strip() for side in _SIDES for column in (side, f"{side}_start")):
        raise Fault("it has no head and tail; give them as columns, or mark them in the text with <e1> and <e2>")
    return _by_columns(row)


def _by_markers(row: dict[str, str]) -> MarkedText:
    text, first, second = read_markers(_cleaned(row["text"]))
    marked = [text[start:end] for start, end in (first, second)]
    named = [_cleaned(row[side]) for side in _SIDES]
    if not any(named) or named == marked:
        return MarkedText(text, first, second)
    if named == marked[::-1]:
        return MarkedText(text, second, first)
    raise Fault(f"its head and tail are {reprlib.repr(named)}, but <e1> and <e2> mark {reprlib.repr(marked)}")


def _by_columns(row: dict[str, str]) -> MarkedText:
    cell = row["text"]
    quotes = {side: quote for side in _SIDES if (quote := _quote(row, side))}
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

    return MarkedText(text, span("head"), span("tail"))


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
    if label_key(cell := row[column].strip()) in ("", "na", "nan", "null", "none"):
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
    # "Ann" inside "Annex" is no rival to the word "Ann".
    words = [span for span in spans if is_whole_word(text, span)]
    if not spans and len(mention) <= _LONGEST_LOOSE_MENTION:
        spans = NameFinder(text).in_same_case(mention)
    if not spans:
        raise Fault(f"the {side} {reprlib.repr(mention)} is not in the text {reprlib.repr(text)}")
    if len(words or spans) > 1 or len(spans) == _MOST_OCCURRENCES:
        starts = ", ".join(str(start) for start, _ in (words or spans)[:5])
        raise Fault(
            f"the {side} {reprlib.repr(mention)} occurs more than once in the text (at {starts}); "
            f"say which with the columns {side}_start and {side}_end"
        )
    return (words or spans)[0]
