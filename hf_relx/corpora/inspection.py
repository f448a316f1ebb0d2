"""Everything that is wrong or doubtful in a corpus, for `hf-relx check`."""

import hashlib
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from hf_relx.data.errors import InputError
from hf_relx.data.labels import label_key, means_no_relation
from hf_relx.data.record import Record
from hf_relx.text.reach import out_of_reach

from .corpus import Corpus
from .overlap import records_sharing_text
from .reader import Report

RARE_BELOW = 10

_Span = tuple[int, int]
_Label = tuple[str, _Span | None]


@dataclass
class SplitCounts:
    records: int = 0
    entity_types: Counter[str] = field(default_factory=Counter)
    relation_types: Counter[str] = field(default_factory=Counter)


class Inspection:
    """Errors stop other commands. Warnings, grouped by kind, do not, but cost accuracy or honesty."""

    def __init__(self, corpus: Corpus) -> None:
        self.errors: list[str] = []
        self.warnings: dict[str, list[str]] = defaultdict(list)
        self.notes: list[str] = list(corpus.warnings)
        self.counts = {split: SplitCounts() for split in corpus.splits}
        self._first_use: dict[str, dict[str, str]] = {"entity": {}, "relation": {}}
        placed = {split: self._read(corpus, split) for split in corpus.splits}
        self._check_labels()
        self._check_shared_text(placed)

    def _read(self, corpus: Corpus, split: str) -> list[tuple[str, Record]]:
        report, counts = Report(collect=True), self.counts[split]
        placed: list[tuple[str, Record]] = []
        try:
            # extend() keeps what came before a fault that ends the reading.
            placed.extend(corpus.placed_records(split, report))
        except InputError as error:
            report.problems.append(str(error))
        self.errors += report.problems
        if not placed and not report.problems:
            self.errors.append(f"{split}: it holds no record")
        if report.doubts:
            self.warnings["Doubtful input"] += report.doubts
        self.notes += [f"{split}: left out {count:,} {what}" for what, count in report.omissions.items()]
        self.notes += [f"{split}: {count:,} {what}" for what, count in report.notes.items()]
        counts.records = len(placed)
        for place, record in placed:
            for kind, items, counter in (
                ("entity", record["entities"], counts.entity_types),
                ("relation", record["relations"], counts.relation_types),
            ):
                for item in items:
                    counter[item.get("type", "")] += 1
                    self._first_use[kind].setdefault(item.get("type", ""), place)
            self._check_record(place, record, corpus.symmetric)
        self._check_equal_texts(placed)
        return placed

    def _check_record(self, place: str, record: Record, symmetric: list[str]) -> None:
        mentions = Counter((entity["start"], entity["end"], entity.get("type")) for entity in record["entities"])
        for (start, end, _), count in mentions.items():
            if count > 1:
                self._warn("Duplicates", place, f"the mention {_quoted(record, (start, end))} is there {count} times")
        by_pair: dict[frozenset[int], dict[_Label, dict[str, Any]]] = defaultdict(dict)
        for relation in record["relations"]:
            labels = by_pair[frozenset((relation["head"], relation["tail"]))]
            if (label := _label(record, relation)) in labels:
                self._warn("Duplicates", place, f"{_described(record, relation)} is repeated")
            elif labels:
                other = _described(record, next(iter(labels.values())))
                self._warn("Conflicting labels", place, f"{_described(record, relation)}, but also {other}")
            labels[label] = relation
        try:
            unreached = out_of_reach([record], symmetric)
        except InputError as error:
            self.errors.append(f"{place}: {error}")
            return
        for reason, found in unreached.items():
            for _, relation in found:
                self._warn(f"Relations out of reach: {reason}", place, _described(record, relation))

    def _check_equal_texts(self, placed: list[tuple[str, Record]]) -> None:
        """Two records may share a text and judge different pairs in it; only a pair that both judge can clash."""
        first_with: dict[tuple[str, bytes], str] = {}
        judged: dict[tuple[str, frozenset[_Span]], tuple[str, set[_Label]]] = {}
        complete: dict[str, tuple[str, dict[frozenset[_Span], set[_Label]]]] = {}
        copies = Counter(record["text"] for _, record in placed)
        for place, record in placed:
            if copies[text := record["text"]] == 1:
                continue
            content = repr([record.get(name) for name in ("entities", "relations", "pairs")])
            if (key := (text, hashlib.sha256(content.encode()).digest())) in first_with:
                self._warn("Duplicates", place, f"the same text and labels as {first_with[key]}")
                continue
            first_with[key] = place
            judgements = _judgements(record)
            if "pairs" not in record:
                # With no `pairs`, a missing relation is a judgement too.
                first, earlier_judgements = complete.setdefault(text, (place, judgements))
                if earlier_judgements != judgements:
                    self._warn("Conflicting labels", place, f"the same text has other relations at {first}")
                    continue
            for pair, labels in judgements.items():
                first, earlier = judged.setdefault((text, pair), (place, labels))
                if earlier != labels:
                    mentions = " and ".join(_quoted(record, span) for span in sorted(pair))
                    self._warn("Conflicting labels", place, f"{mentions} are labelled otherwise at {first}")

    def _check_labels(self) -> None:
        for kind, places in self._first_use.items():
            spellings: dict[str, str] = {}
            for name, place in places.items():
                if name and (first := spellings.setdefault(label_key(name), name)) != name:
                    cause = f"the {kind} type {name!r} is {first!r} at {places[first]}"
                    self._warn("Labels that differ only in case or spacing", place, cause)
        learnt = self.counts["train"].relation_types if "train" in self.counts else None
        for name, place in self._first_use["relation"].items():
            if means_no_relation(name):
                cause = f"{name!r} is trained and scored as no relation; rename it if it is a real type"
                self._warn("Labels that seem to mean no relation", place, cause)
            if learnt is not None and learnt[name] < RARE_BELOW:
                self._warn(
                    "Rare labels",
                    place,
                    f"{name!r} has {learnt[name]} of the {RARE_BELOW} or more training examples that it needs",
                )

    def _check_shared_text(self, placed: dict[str, list[tuple[str, Record]]]) -> None:
        for (earlier, held), (later, items) in combinations(placed.items(), 2):
            records, others = [record for _, record in items], [record for _, record in held]
            shared = set(map(id, records_sharing_text(records, others)))
            texts = {record["text"] for record in others if record["text"].strip()}
            for place, record in items:
                if id(record) in shared or record["text"] in texts:
                    self._warn(f"Text in both {earlier} and {later}", place, reprlib.repr(record["text"]))

    def _warn(self, kind: str, place: str, cause: str) -> None:
        self.warnings[kind].append(f"{place}: {cause}")


def _span(record: Record, entity: int) -> _Span:
    return record["entities"][entity]["start"], record["entities"][entity]["end"]


def _label(record: Record, relation: dict[str, Any]) -> _Label:
    return relation["type"], None if relation.get("symmetric") else _span(record, relation["head"])


def _judgements(record: Record) -> dict[frozenset[_Span], set[_Label]]:
    def spans(pair: Iterable[int]) -> frozenset[_Span]:
        return frozenset(_span(record, entity) for entity in pair)

    labels: dict[frozenset[_Span], set[_Label]] = {spans(pair): set() for pair in record.get("pairs", ())}
    for relation in record["relations"]:
        labels.setdefault(spans((relation["head"], relation["tail"])), set()).add(_label(record, relation))
    return labels


def _quoted(record: Record, span: _Span) -> str:
    start, end = span
    return f"{reprlib.repr(record['text'][start : min(end, start + 200)])} at {start}"


def _described(record: Record, relation: dict[str, Any]) -> str:
    head, tail = (_quoted(record, _span(record, relation[side])) for side in ("head", "tail"))
    return f"{relation['type']}({head}, {tail})"
