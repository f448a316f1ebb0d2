"""Read predictions back, from records or a table of triples, as one document after another."""

import logging
import math
import os
import re
import reprlib
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

from hf_relx.corpora.corpus import FORMATS, open_corpus, parse_spec
from hf_relx.corpora.files.paths import suffix_of
from hf_relx.corpora.files.table import Columns, read_table
from hf_relx.corpora.files.table_writer import DELIMITERS, TABLE_SUFFIXES, unguarded
from hf_relx.corpora.findings import Fault, Report, stopping_at
from hf_relx.corpora.formats.jsonl import read_jsonl
from hf_relx.corpora.kit.linking import placed_relations
from hf_relx.data.errors import InputError
from hf_relx.data.labels import means_no_relation, without_negative_labels
from hf_relx.data.normalize import is_one_input, normalize_records
from hf_relx.data.record import Record, distinct_relations, document_of, has_scored_facts
from hf_relx.graphs.triples import Triple, rows_of_relations
from hf_relx.text.entities import Mentions

logger = logging.getLogger(__name__)

# A path to records or to a table of triples, a FORMAT:PATH, a DataFrame of triples, one record, or many records.
Predictions = str | os.PathLike[str] | Mapping[str, object] | Iterable[object]

GivenEntity = tuple[str | int, str | int]

# A user who edits the table may drop any other column.
_REQUIRED = ("head", "relation", "tail")
_OTHER_NAMES = {"subject": "head", "predicate": "relation", "object": "tail"}
_OTHER_NAMES |= {"subject_type": "head_type", "object_type": "tail_type"}
_COLUMNS = Columns("triples", _REQUIRED, [n for n in Triple._fields if n not in _REQUIRED], _OTHER_NAMES, "relation")
_OFFSETS = ("head_start", "head_end", "tail_start", "tail_end")
_offsets_of, _texts_of = itemgetter(*_OFFSETS), itemgetter("document", *_REQUIRED, "head_type", "tail_type", "sentence")
# As a spreadsheet may show a whole number: 1,200 or 1 200 or 12.00.
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'’\s]\d{3}){1,3}|\d{1,12})(?:[.,]0*)?")

# As pandas, R and spreadsheets write a number that is missing.
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none"}

# A row's place, and its cells by column, as text.
_Row = tuple[str, dict[str, str]]


class Document(Mentions):
    """A document's triples, and as much of its text and its mentions as the source holds."""

    def __init__(self) -> None:
        super().__init__()
        self.triples: list[Triple] = []
        self.symmetric: set[str] = set()
        # The mention that is each triple's head, and then its tail.
        self.ends: list[int] = []
        # The mentions of each `entity` value, by its record's id and that value.
        self.given_entities: dict[GivenEntity, list[int]] = {}

    def add_record(self, record: Record) -> None:
        first, relations = len(self.words), distinct_relations(record["relations"])
        self.add(record["text"], record["entities"])
        self.triples += rows_of_relations(record, relations, self.words[first:])
        self.symmetric.update(relation["type"] for relation in relations if relation.get("symmetric"))
        self.ends += [first + end for relation in relations for end in (relation["head"], relation["tail"])]
        for index, mention in enumerate(record["entities"], start=first):
            if "entity" in mention:
                self.given_entities.setdefault((record["id"], mention["entity"]), []).append(index)

    def add_rows(self, rows: list[Triple]) -> None:
        """A table lacks too many mentions to tell their order."""
        self.triples, self.ends = rows, list(range(2 * len(rows)))
        self.texts = list(dict.fromkeys(row.sentence for row in rows))
        for row in rows:
            self.words += row.head, row.tail
            self.types += row.head_type, row.tail_type
            self.in_capitals += 2 * [row.sentence.isupper()]


def read_documents(predictions: Predictions, *, skip_invalid: bool = False) -> Iterator[Document]:
    """Rows, or neighbouring records, with the same `document` are one document."""
    report = Report(skip_invalid=skip_invalid)
    if isinstance(predictions, str | os.PathLike):
        yield from _from_path(Path(predictions).expanduser(), report)
    elif "relation" in _COLUMNS.named_in(list(map(str, getattr(predictions, "columns", ())))).values():
        frame: Any = predictions
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
        yield from _from_triples(_triples(_typed_rows("the DataFrame", frame.columns, rows), report))
    else:
        records = [predictions] if is_one_input(predictions) else cast(Iterable[object], predictions)
        checked = normalize_records(records, source="records")
        yield from _from_records(_with_relations(record, report) for record in checked)
    for note in report.notes():
        logger.warning(note)


def file_of(predictions: Path) -> Path:
    return parse_spec(str(predictions)).path if _names_a_format(predictions) else predictions


def _names_a_format(path: Path) -> bool:
    name, colon, _ = str(path).partition(":")
    return bool(colon) and name in FORMATS and not path.exists()


def _with_relations(record: Record, report: Report) -> Record:
    """As in a file, a record that has only facts gains relations. A prediction's facts only repeat its relations."""
    if not record["relations"] and not has_scored_facts(record):
        record["relations"] = placed_relations(record, report)
    return record


def _from_path(path: Path, report: Report) -> Iterator[Document]:
    if _names_a_format(path):
        corpus = open_corpus(str(path), {"negative_labels": [], "skip_invalid": report.skip_invalid})
        return _from_records(chain.from_iterable(map(corpus.records, corpus.splits)))
    if suffix_of(path) in TABLE_SUFFIXES:
        return _from_triples(read_triples(path, report))
    return _from_records(read_jsonl(path, report))


def _from_records(records: Iterable[Record]) -> Iterator[Document]:
    for _, group in groupby(records, document_of):
        document = Document()
        for record in group:
            document.add_record(without_negative_labels(record, ()))
        yield document


def _from_triples(triples: Iterable[Triple]) -> Iterator[Document]:
    """A table may have been sorted, so a document's rows can lie anywhere."""
    rows_of = defaultdict(list)
    for triple in triples:
        if not means_no_relation(triple.relation, ()):
            rows_of[triple.document].append(triple)
    for name in list(rows_of):
        document = Document()
        document.add_rows(rows_of.pop(name))
        yield document


def read_triples(path: Path, report: Report) -> Iterator[Triple]:
    """The rows of a CSV, TSV or Parquet file, streamed, or of a workbook."""
    with stopping_at(path):
        if suffix_of(path) == ".parquet":
            yield from _triples(_parquet_rows(path), report)
        else:
            rows = ((place, cells) for place, cells, _ in read_table(path, _COLUMNS, report, streamed=True))
            yield from _triples(rows, report, is_guarded=suffix_of(path) in DELIMITERS)


def _parquet_rows(path: Path) -> Iterator[_Row]:
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            reader = pyarrow.parquet.ParquetFile(file)
            rows = (zip(*(column.to_pylist() for column in batch), strict=True) for batch in reader.iter_batches())
            yield from _typed_rows(str(path), reader.schema_arrow.names, chain.from_iterable(rows))
    except pyarrow.ArrowException as error:
        raise Fault(f"not a readable Parquet file: {error}") from None


def _typed_rows(source: str, header: Iterable[object], rows: Iterable[tuple[object, ...]]) -> Iterator[_Row]:
    names = _COLUMNS.named_in(list(map(str, header)))
    uses = Counter(names.values())
    if wrong := [name for name in Triple._fields if uses[name] > 1 or (name in _REQUIRED and not uses[name])]:
        raise InputError(f"{source} is not a table of triples: it has {uses[wrong[0]]} columns named {wrong[0]!r}")
    blank = dict.fromkeys(Triple._fields, "")
    for number, row in enumerate(rows, start=1):
        cells = {name: str(row[position]) for position, name in names.items() if row[position] is not None}
        yield f"{source}, row {number}", blank | cells


def _triples(rows: Iterable[_Row], report: Report, is_guarded: bool = False) -> Iterator[Triple]:
    kept = 0
    # Rows that name no document share one only if they quote the same sentence. A spreadsheet counts from 2.
    unnamed: dict[str, str] = {}
    for number, (place, cells) in enumerate(rows, start=2):
        try:
            triple = _triple(cells, is_guarded)
        except Fault as fault:
            report.invalid(place, str(fault), "relation")
            continue
        if not triple.document.strip():
            name = f"row-{number}"
            triple = triple._replace(document=unnamed.setdefault(triple.sentence, name) if triple.sentence else name)
        kept += 1
        yield triple
    report.refuse_widespread_faults({"record": kept, "relation": kept})


def _triple(cells: dict[str, str], is_guarded: bool) -> Triple:
    texts = _texts_of(cells)
    if is_guarded and "'" in "".join(texts):
        texts = tuple(map(unguarded, texts))
    # All the rows are held, and most of their cells repeat.
    document, head, relation, tail, head_type, tail_type, sentence = map(sys.intern, texts)
    if not (head.strip() and relation.strip() and tail.strip()):
        raise Fault(f"{next(name for name in _REQUIRED if not cells[name].strip())!r} is blank")
    try:
        offsets = list(map(int, _offsets_of(cells)))
    except ValueError:
        offsets = [_whole_number(name, cells[name]) for name in _OFFSETS]
    score, page = _score(cells["score"]), (cells["page"] and _whole_number("page", cells["page"])) or None
    return Triple._make((document, head, relation, tail, score, head_type, tail_type, *offsets, sentence, page))


def _whole_number(column: str, cell: str) -> int:
    """A blank is 0."""
    if (cell := cell.strip()).lower() in _NO_NUMBER:
        return 0
    if not (number := _WHOLE_NUMBER.fullmatch(cell)):
        raise Fault(f"{column!r} must be a whole number, not {reprlib.repr(cell)}")
    return int(re.sub(r"\D", "", number[1]))


def _score(cell: str) -> float | None:
    """A spreadsheet may write 0.91 as 0,91 or as 91%."""
    if (cell := cell.strip()).lower() in _NO_NUMBER:
        return None
    try:
        number = unicodedata.normalize("NFKC", cell).removeprefix("'").replace(",", ".")
        score = float(f"{number[:-1].strip()}e-2" if number.endswith("%") else number)
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise Fault(f"'score' must be a number, not {reprlib.repr(cell)}")
    return score
