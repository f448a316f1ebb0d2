"""Turn what a reader yields into normalised records with unique ids."""

import reprlib
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing

from hf_relx.data.errors import InputError
from hf_relx.data.normalize import RecordError, generated_id, normalize_record
from hf_relx.data.record import Record

from .reader import Item, Report


def checked_records(
    items: Iterable[Item], report: Report, *, untagged: bool = False, id_prefix: str = ""
) -> Iterator[tuple[str, Record]]:
    """With `untagged`, a record may lack `entities`, which a tagger will supply."""
    # An unnamed SQLite database spills to a temporary file, so memory stays flat however many ids there are.
    with closing(sqlite3.connect("", check_same_thread=False)) as ids:
        ids.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, place BLOB) WITHOUT ROWID")
        for number, (place, raw) in enumerate(items, start=1):
            if untagged and isinstance(raw, dict) and raw.get("entities") is None:
                raw = {**raw, "entities": []}
            try:
                record = normalize_record(raw, place=place, default_id=id_prefix + generated_id(number))
            except RecordError as error:
                for cause in error.causes:
                    report.problem(error.place, cause)
                continue
            key = str(record["id"])
            try:
                ids.execute("INSERT INTO ids VALUES (?, ?)", (key, place.encode(errors="replace")))
            except sqlite3.IntegrityError:
                [first] = ids.execute("SELECT place FROM ids WHERE id = ?", (key,)).fetchone()
                report.problem(place, f"the id {reprlib.repr(key)} is already used at {first.decode()}")
            yield place, record


def mark_symmetric(record: Record, types: Collection[str]) -> int:
    """Flag the relations of these types and keep each once. Returns how many repeats that removed."""
    kept, seen = [], set()
    for relation in record["relations"]:
        if relation["type"] in types:
            key = (relation["type"], frozenset((relation["head"], relation["tail"])))
            if key in seen:
                continue
            seen.add(key)
            relation["symmetric"] = True
        kept.append(relation)
    removed = len(record["relations"]) - len(kept)
    record["relations"] = kept
    return removed


def refuse_unknown_symmetric(symmetric: Iterable[str], types: Collection[str]) -> None:
    if unknown := [name for name in symmetric if name not in types]:
        raise InputError(
            f"--symmetric names {unknown[0]!r}, which no relation has; the types are {', '.join(sorted(types))}"
        )
