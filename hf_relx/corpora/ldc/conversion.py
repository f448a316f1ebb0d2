"""Carry out a plan: choose one copy of each document, check it, convert it and put it in its split."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

from hf_relx.corpora.ldc.alignment import Alignment, align
from hf_relx.corpora.ldc.annotation import Copy
from hf_relx.corpora.ldc.plan import Plan
from hf_relx.corpora.ldc.records import to_record
from hf_relx.corpora.ldc.splits import seeded_split
from hf_relx.corpora.ldc.summary import Summary
from hf_relx.corpora.report import examples
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record, document_of

SPLITS = ("train", "validation", "test", "test_bc", "test_cts", "test_wl")
MAX_MISMATCHED_SHARE = 0.05
# In a copy of a few documents, one bad mention is over that share and still proves nothing.
FEW_MISMATCHES = 3


def convert(plan: Plan) -> tuple[dict[str, list[Record]], Summary]:
    """The records of each split that has any, and a summary that completes the plan's report."""
    plan = replace(plan, report=deepcopy(plan.report))
    records, mismatches, checked = [], [], 0
    for copies in _copies_by_id(plan):
        copy, alignment = _best(copies, plan)
        checked += len(alignment.mentions)
        mismatches += [f"{copy.file.name}, {placed.mention.id}" for placed in alignment.mismatches]
        if alignment.usable:
            records.append(to_record(copy, alignment, plan))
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
    return splits, Summary({split: _counts(members) for split, members in splits.items()}, extra_types, plan.report)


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
