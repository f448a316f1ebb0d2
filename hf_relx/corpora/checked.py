"""Turn what a reader yields into checked records with unique ids."""

import reprlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

from hf_relx.corpora.json_files import Item
from hf_relx.corpora.report import Report, Unit
from hf_relx.corpora.strays import without_strays
from hf_relx.data.normalize import RecordError, generated_id, normalize_record
from hf_relx.data.record import Record

# A record and where it came from.
Placed = tuple[str, Record]


def checked_records(items: Iterable[Item], report: Report, *, id_prefix: str = "") -> Iterator[Placed]:
    """A record may lack `entities` only if the report is for prediction."""
    kept: Counter[Unit] = Counter()
    # An unnamed SQLite database spills to a temporary file, so memory stays flat however many ids there are.
    with closing(sqlite3.connect("", check_same_thread=False)) as ids:
        ids.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, place BLOB) WITHOUT ROWID")
        for number, (place, raw) in enumerate(items, start=1):
            record = _checked(raw, place, id_prefix + generated_id(number), report)
            if record is None or not _has_new_id(record, place, ids, report):
                continue
            if report.skip_invalid:
                relations = max(len(record["relations"]), len(record.get("pairs", ())))
                kept.update({"record": 1, "mention": len(record.get("entities", ())), "relation": relations})
            yield place, record
    report.refuse_widespread_faults(kept)


def _checked(raw: object, place: str, default_id: str, report: Report) -> Record | None:
    needs_entities = not report.for_prediction
    try:
        return normalize_record(raw, place=place, default_id=default_id, needs_entities=needs_entities)
    except RecordError as error:
        raw = without_strays(raw, error.place, report)
    try:
        return normalize_record(raw, place=place, default_id=default_id, needs_entities=needs_entities)
    except RecordError as error:
        report.invalid(error.place, error.causes[0])
        return None


def _has_new_id(record: Record, place: str, ids: sqlite3.Connection, report: Report) -> bool:
    key = str(record["id"])
    try:
        ids.execute("INSERT INTO ids VALUES (?, ?)", (key, place.encode(errors="replace")))
    except sqlite3.IntegrityError:
        [first] = ids.execute("SELECT place FROM ids WHERE id = ?", (key,)).fetchone()
        report.invalid(place, f"the id {reprlib.repr(key)} is already used at {first.decode()}")
        return False
    return True
