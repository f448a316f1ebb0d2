"""Predictions in any of their forms, as one document after another."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import cast

from hf_relx.corpora.formats.jsonl import read_jsonl
from hf_relx.data.labels import means_no_relation, without_negative_labels
from hf_relx.data.normalize import is_one_input, normalize_records
from hf_relx.data.record import Record, document_of
from hf_relx.graphs.tables import read_frame, read_table
from hf_relx.graphs.triple_files import TABLE_SUFFIXES
from hf_relx.graphs.triples import Triple, triples_of

# A path to JSON Lines or to a table of triples, a DataFrame of triples, one record, or any iterable of records.
Predictions = str | os.PathLike[str] | Mapping[str, object] | Iterable[object]


@dataclass
class Document:
    """A document's triples, and as much of its text and its mentions as the source holds."""

    triples: list[Triple] = field(default_factory=list)
    texts: set[str] = field(default_factory=set)
    mentions: set[tuple[str, str]] = field(default_factory=set)  # (words, entity type)
    symmetric: set[str] = field(default_factory=set)


def read_documents(predictions: Predictions) -> Iterator[Document]:
    """Neighbouring records or rows with the same `document` are one document."""
    if isinstance(predictions, str | os.PathLike):
        path = Path(predictions).expanduser()
        if path.suffix.lower() in TABLE_SUFFIXES:
            return _from_triples(read_table(path))
        return _from_records(read_jsonl(path))
    if "relation" in getattr(predictions, "columns", ()):
        return _from_triples(read_frame(predictions))
    records = [predictions] if is_one_input(predictions) else cast(Iterable[object], predictions)
    return _from_records(normalize_records(records, source="records"))


def _from_records(records: Iterable[Record]) -> Iterator[Document]:
    for _, group in groupby(records, document_of):
        document = Document()
        for record in group:
            text = record["text"]
            document.triples += triples_of(without_negative_labels(record, ()))
            document.texts.add(text)
            for entity in record["entities"]:
                document.mentions.add((text[entity["start"] : entity["end"]], entity.get("type", "")))
            for relation in record["relations"]:
                if relation.get("symmetric"):
                    document.symmetric.add(relation["type"])
        yield document


def _from_triples(triples: Iterable[Triple]) -> Iterator[Document]:
    for _, group in groupby(triples, lambda triple: triple.document):
        document = Document([triple for triple in group if not means_no_relation(triple.relation, ())])
        for triple in document.triples:
            document.texts.add(triple.sentence)
            document.mentions.update([(triple.head, triple.head_type), (triple.tail, triple.tail_type)])
        yield document
