"""Carry out a plan: choose a copy of each document, make it a record in its split, and sum up what was read."""

import json
import logging
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from hf_relx.corpora.findings import EXAMPLES_SHOWN, Report, counted, examples
from hf_relx.corpora.ldc.alignment import Alignment, align
from hf_relx.corpora.ldc.id_lists import seeded_split
from hf_relx.corpora.ldc.plan import Copy, Plan, label
from hf_relx.data.atomic import replacing
from hf_relx.data.errors import InputError
from hf_relx.data.normalize import normalize_record
from hf_relx.data.record import MAX_PAIRS, Entity, Record, Relation, Span, document_of, relation_key, span_of
from hf_relx.text.sentences import split_sentences

logger = logging.getLogger(__name__)

REPORT_FILE = "report.json"
SPLITS = ("train", "validation", "test", "test_bc", "test_cts", "test_wl")
MAX_MISMATCHED_SHARE = 0.05
# In a copy of a few documents, one bad mention is over that share and still proves nothing.
FEW_MISMATCHES = 3


@dataclass
class Summary:
    """What was read, adjusted and left out: the proof, on the user's own copy, that the reader works."""

    # Split -> its numbers of documents, mentions and relations.
    read: dict[str, dict[str, int]]
    # Relation types found in the data and not in the format's inventory.
    extra_types: list[str]
    # Each description's items.
    left_out: dict[str, list[str]]
    adjusted: dict[str, list[str]]

    def save(self, folder: Path) -> None:
        with replacing(folder / REPORT_FILE) as scratch:
            scratch.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Summary":
        return cls(**json.loads((folder / REPORT_FILE).read_bytes()))

    @property
    def warnings(self) -> list[str]:
        warnings = [f"left out {counted(what, names)}" for what, names in self.left_out.items()]
        if self.extra_types:
            added = counted("relation types that the format's inventory lacks", self.extra_types)
            warnings.append(f"added {added}, so the labels are not the papers'")
        return warnings

    def log_counts(self, corpus: str, folder: Path) -> None:
        for split, counts in self.read.items():
            logger.info("%s, %s: read %s", corpus, split, ", ".join(f"{n:,} {unit}" for unit, n in counts.items()))
        for what, names in self.adjusted.items():
            logger.info("%s: %s", corpus, counted(what, names))
        if any(len(names) > EXAMPLES_SHOWN for names in (self.left_out | self.adjusted).values()):
            logger.info("%s: the full report is %s", corpus, folder / REPORT_FILE)


def make_splits(plan: Plan) -> tuple[dict[str, list[Record]], Summary]:
    """The records of each split that has any, and a summary that completes the plan's report."""
    plan = replace(plan, report=deepcopy(plan.report))
    records, mismatches, checked = [], [], 0
    for copies in _copies_by_id(plan):
        copy, alignment = _best(copies, plan)
        checked += len(alignment.mentions)
        mismatches += [f"{copy.file.name}, {name}" for name in alignment.mismatches]
        if alignment.usable:
            records.append(_to_record(copy, alignment, plan))
        else:
            plan.report.left_out.name("documents in which most mentions' text is not at their offsets", copy.file.name)
    if len(mismatches) > max(MAX_MISMATCHED_SHARE * checked, min(FEW_MISMATCHES, checked / 2)):
        raise InputError(
            f"{len(mismatches):,} of {checked:,} mentions do not match the source text at their offsets "
            f"({examples(mismatches)}). The source files may have been edited or re-encoded, or belong to another "
            "release; unpack a fresh copy"
        )
    if not records:
        raise InputError(f"every document was left out: {', '.join(plan.report.left_out.lines())}")
    found = {relation["type"] for record in records for relation in record["relations"]}
    extra_types = sorted(found - set(plan.inventory.types(plan.options.labels)))
    splits = _in_splits(records, plan)
    read = {split: _counts(members) for split, members in splits.items()}
    return splits, Summary(read, extra_types, plan.report.left_out.names, plan.report.adjusted.names)


def _copies_by_id(plan: Plan) -> list[list[Copy]]:
    copies = defaultdict(list)
    for copy in plan.copies:
        if plan.split_of is not None and copy.document not in plan.split_of:
            plan.report.left_out.name("documents that are in no list of the published split", copy.id)
        elif not copy.sources:
            plan.report.left_out.name("annotation files with no source file", copy.file.name)
        else:
            copies[copy.id].append(copy)
    absent = set(plan.split_of or ()) - {copy.document for copy in plan.copies}
    plan.report.left_out.name("listed documents that this copy lacks", *sorted(absent))
    return [copies[name] for name in sorted(copies)]


def _best(copies: list[Copy], plan: Plan) -> tuple[Copy, Alignment]:
    """Of a document's copies, one that matches its source and has relations; then the last by name, as V2 is to V1."""

    def preference(candidate: tuple[Copy, Alignment]) -> tuple[bool, bool, int, str]:
        copy, alignment = candidate
        return alignment.usable, bool(alignment.annotation.relations), -len(alignment.mismatches), copy.file.name

    aligned = [(copy, align(copy, plan.read_annotation(copy.file), tags_count=plan.tags_count)) for copy in copies]
    chosen, alignment = max(aligned, key=preference)
    others = [copy.file.name for copy in copies if copy is not chosen]
    plan.report.left_out.name("further copies of a document that was read", *others)
    return chosen, alignment


def _in_splits(records: list[Record], plan: Plan) -> dict[str, list[Record]]:
    split_of = plan.split_of or seeded_split(map(document_of, records), plan.options.split_seed)
    splits = {split: [record for record in records if split_of[document_of(record)] == split] for split in SPLITS}
    return {split: members for split, members in splits.items() if members}


def _counts(records: list[Record]) -> dict[str, int]:
    return {
        "documents": len(set(map(document_of, records))),
        "mentions": sum(len(record["entities"]) for record in records),
        "relations": sum(len(record["relations"]) for record in records),
    }


def _to_record(copy: Copy, alignment: Alignment, plan: Plan) -> Record:
    window = 0, len(alignment.source.text)
    if copy.fragment:
        # Whether its end is inclusive is not known; taking it so adds one character at most.
        window = alignment.source.locate(copy.fragment[0], copy.fragment[1] + 1) or (0, 0)
    text = alignment.source.text[slice(*window)]
    found = list(_entities(copy, alignment, window, plan.report))
    found.sort(key=lambda item: (span_of(item[1]), item[1]["head_span"]))
    entities = [entity for _, entity in found]
    relations = list(_relations(copy, alignment, [name for name, _ in found], plan))

    unbroken = [span_of(entity) for entity in entities]
    if plan.options.join_sentences:
        for relation in relations:
            first, second = unbroken[relation["head"]], unbroken[relation["tail"]]
            unbroken.append((min(first[0], second[0]), max(first[1], second[1])))
    record = Record(id=copy.id, document=copy.document, text=text, entities=entities, relations=relations)
    record["sentences"] = [list(sentence) for sentence in split_sentences(text, unbroken)]
    if plan.max_intervening is not None:
        record["pairs"] = _judged_pairs(record, plan.max_intervening)
    return normalize_record(record, place=copy.file.name, default_id=copy.id)


def _entities(copy: Copy, alignment: Alignment, window: Span, report: Report) -> Iterator[tuple[str, Entity]]:
    """Each with its id. `window` is the part of the source's text that the annotation file is about."""
    for mention, extent, head, flaw in alignment.mentions:
        place = f"{copy.id} {mention.id}"
        if extent is None:
            report.left_out.name("mentions whose text is not at their offsets", place)
        elif (span := alignment.source.locate(*extent)) is None:
            report.left_out.name("mentions inside a tag, such as a post's author", place)
        elif span[0] < window[0] or span[1] > window[1]:
            report.left_out.name("mentions outside the fragment that their file is named for", place)
        else:
            if flaw:
                report.adjusted.name(flaw, place)
            entity = Entity(start=span[0] - window[0], end=span[1] - window[0], type=mention.type)
            entity["head_span"] = [edge - window[0] for edge in (head and alignment.source.locate(*head)) or span]
            yield mention.id, {**entity, "level": mention.level} if mention.level else entity


def _relations(copy: Copy, alignment: Alignment, kept: list[str], plan: Plan) -> Iterator[Relation]:
    report, labels = plan.report, plan.options.labels
    symmetric = plan.inventory.symmetric(labels)
    index_of = {name: index for index, name in enumerate(kept)}
    uses = Counter(mention.id for mention in alignment.annotation.mentions)
    for name in alignment.annotation.unmentioned:
        report.left_out.name("relations with no mention in the text, such as METONYMY", f"{copy.id} {name}")
    seen = set()
    for relation in alignment.annotation.relations:
        place, arguments = f"{copy.id} {relation.id}", relation.arguments
        if [uses[name] for name in arguments] != [1, 1]:
            report.left_out.name("relations with an argument that names no mention or filler read, or several", place)
        elif any(name not in index_of for name in arguments):
            report.left_out.name("relations with an argument that was left out", place)
        else:
            name = label(labels, relation.type, relation.subtype)
            found: Relation = {"head": index_of[arguments[0]], "tail": index_of[arguments[1]], "type": name}
            if name in symmetric:
                found["symmetric"] = True
            if relation_key(found) in seen:
                report.adjusted.name("relations merged with another of the same label on the same pair", place)
            else:
                yield found
            seen.add(relation_key(found))


def _judged_pairs(record: Record, limit: int) -> list[list[int]]:
    """Each sentence's related pairs, and its others with at most `limit` mentions between."""
    openings = [start for start, _ in record["sentences"]]
    sentence_of = [bisect_right(openings, entity["start"]) for entity in record["entities"]]
    # One past the record's limit is enough to have it refused.
    pairs = list(islice(_near_pairs(record, sentence_of, limit), MAX_PAIRS + 1))
    for relation in record["relations"]:
        head, tail = relation["head"], relation["tail"]
        if head != tail and sentence_of[head] == sentence_of[tail]:
            pairs.append((head, tail))
    return [list(pair) for pair in sorted({(min(pair), max(pair)) for pair in pairs})]


def _near_pairs(record: Record, sentence_of: list[int], limit: int) -> Iterator[tuple[int, int]]:
    """As in Yu et al.'s code, a third mention is between two if it starts from the earlier head up to the later."""
    starts = [entity["start"] for entity in record["entities"]]
    # A head stands where its last word starts.
    head_spans = (entity["head_span"] for entity in record["entities"])
    heads = [end - len(record["text"][start:end].split()[-1]) for start, end in head_spans]
    by_head = sorted(range(len(heads)), key=heads.__getitem__)
    for rank, first in enumerate(by_head):
        for second in (by_head[later] for later in range(rank + 1, len(by_head))):
            left, right = heads[first], heads[second]
            starting = bisect_left(starts, right) - bisect_left(starts, left)  # the pair's own two may be among them
            if sentence_of[first] != sentence_of[second] or starting > limit + 2:
                break
            if starting - sum(left <= starts[own] < right for own in (first, second)) <= limit:
                yield first, second
