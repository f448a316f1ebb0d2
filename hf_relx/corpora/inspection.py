"""Everything that is wrong or doubtful in a corpus, for `hf-relx check`."""

import re
import reprlib
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from hf_relx.corpora.checking.labels import refuse_unknown_symmetric
from hf_relx.corpora.checking.records import Placed
from hf_relx.corpora.checking.same_text import DUPLICATES, clashes_between, describe_relation, repeats_within
from hf_relx.corpora.checking.shortages import RARE_BELOW, describe_many_rare, describe_picked_sentences
from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.findings import Finding, Report
from hf_relx.corpora.splitting.leaks import records_to_warn_of
from hf_relx.data.errors import InputError
from hf_relx.data.record import all_facts, relation_key
from hf_relx.text.reach import choose_sentence_gap, count_pairs, describe_lack, out_of_reach

# What differs between two findings of one kind: a quotation, a list, or a word with a digit or a dot in it.
_PARTICULARS = re.compile(r"""'.*'|".*"|\[.*\]|\{.*\}|\S*[\d./\\]\S*""")


@dataclass
class SplitCounts:
    records: int = 0
    model_labelled: int = 0
    entity_types: Counter[str] = field(default_factory=Counter)
    relation_types: Counter[str] = field(default_factory=Counter)
    fact_types: Counter[str] = field(default_factory=Counter)


@dataclass
class Inspection:
    """Errors stop other commands. Warnings, grouped by kind, do not, but they cost accuracy or honesty."""

    counts: dict[str, SplitCounts] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: dict[str, list[Finding]] = field(default_factory=dict)
    errors: list[Finding] = field(default_factory=list)

    def warn(self, kind: str, *findings: Finding) -> None:
        if findings:
            self.warnings.setdefault(kind, []).extend(findings)


def inspect(corpus: Corpus, symmetric: Sequence[str] = ()) -> Inspection:
    corpus.symmetric = [*corpus.symmetric, *symmetric]
    found = Inspection(notes=list(corpus.warnings))
    splits = {split: _read(corpus, split, found) for split in corpus.splits}
    for split, placed in splits.items():
        found.counts[split] = counts = _count(placed)
        _check_records(placed, corpus.symmetric, found)
        if corpus.annotated and placed and not counts.relation_types:
            lacking = "relations" if counts.entity_types else "mentions and no relations"
            found.warn("Nothing to learn or score", Finding(split, f"its {len(placed):,} records have no {lacking}"))
    everything = [item for placed in splits.values() for item in placed]
    _check_both_directions(everything, found)
    if "train" in splits:
        _check_rare_labels(everything, found)
    if "train" in splits and not found.errors:
        _check_unrelated_text(splits["train"], found)
    _check_shared_text(splits, found)
    if not found.errors:
        types = {name for counts in found.counts.values() for name in counts.relation_types}
        refuse_unknown_symmetric(symmetric, types.union(corpus.relation_types))
    return found


def by_kind(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings whose causes differ only in what they quote and count."""
    kinds = defaultdict(list)
    for finding in findings:
        kinds[_PARTICULARS.sub("", finding.cause)[:40]].append(finding)
    return list(kinds.values())


def _read(corpus: Corpus, split: str, found: Inspection) -> list[Placed]:
    report = Report(for_prediction=not corpus.annotated, collect=True, skip_invalid=corpus.skip_invalid)
    placed = list(corpus.placed_records(split, report))
    for _, record in placed:
        record.setdefault("entities", [])
    found.errors += report.errors
    if not placed and not report.errors:
        found.errors.append(Finding(split, "it holds no record"))
    found.warn("Doubtful input", *report.doubts)
    for unit, findings in report.skipped_findings.items():
        found.warn(f"Invalid {unit}s that were left out", *findings)
    found.notes += [f"{split}: {note}" for note in report.notes()]
    return placed


def _count(placed: list[Placed]) -> SplitCounts:
    counts = SplitCounts(records=len(placed))
    for _, record in placed:
        counts.model_labelled += bool(record.get("model_labelled"))
        counts.entity_types.update(entity.get("type", "") for entity in record["entities"])
        counts.relation_types.update(relation["type"] for relation in record["relations"])
        counts.fact_types.update(fact["type"] for fact in all_facts(record))
    return counts


def _check_records(placed: list[Placed], symmetric: list[str], found: Inspection) -> None:
    for place, record in placed:
        found.warn(DUPLICATES, *repeats_within(place, record))
        try:
            unreached = out_of_reach([record], symmetric)
        except InputError as error:
            found.errors.append(Finding(place, str(error)))
            continue
        for reason, missed in unreached.items():
            findings = (Finding(place, describe_relation(record, relation)) for _, relation in missed)
            found.warn(f"Relations out of reach: {reason}", *findings)
    for kind, finding in clashes_between(placed):
        found.warn(kind, finding)


def _check_both_directions(placed: list[Placed], found: Inspection) -> None:
    directed: Counter[str] = Counter()
    both_ways: dict[str, list[str]] = defaultdict(list)
    for place, record in placed:
        keys = {relation_key(relation) for relation in record["relations"] if not relation.get("symmetric")}
        for name, head, tail in keys:
            directed[name] += 1
            if head != tail and (name, tail, head) in keys:
                both_ways[name].append(place)
    for name, places in sorted(both_ways.items()):
        if 2 * len(places) >= directed[name]:
            cause = (
                f"{len(places):,} of the {directed[name]:,} {name!r} relations are marked in both directions; "
                f"if the type has no direction, pass --symmetric {shlex.quote(name)}"
            )
            found.warn("Types that seem symmetric", Finding(places[0], cause))


def _check_rare_labels(placed: list[Placed], found: Inspection) -> None:
    first_use: dict[str, str] = {}
    for place, record in placed:
        for relation in record["relations"]:
            first_use.setdefault(relation["type"], place)
    learnt = found.counts["train"].relation_types
    if many_rare := describe_many_rare(Counter({name: learnt[name] for name in first_use})):
        found.warn("Rare labels", Finding("train", many_rare))
        return
    for name, place in first_use.items():
        if learnt[name] < RARE_BELOW:
            cause = f"{name!r} has {learnt[name]} of the {RARE_BELOW} or more training examples that it needs"
            found.warn("Rare labels", Finding(place, cause))


def _check_unrelated_text(train: list[Placed], found: Inspection) -> None:
    records = [record for _, record in train]
    counts = count_pairs(records, choose_sentence_gap(records, "en"), "en")
    if counts.related and counts.lacks_unrelated:
        found.warn("Few unrelated pairs", Finding("train", describe_lack(counts, records)))
    if picked := describe_picked_sentences(records, "en"):
        found.warn("No text without relations", Finding("train", picked))


def _check_shared_text(splits: dict[str, list[Placed]], found: Inspection) -> None:
    records = {split: [record for _, record in placed] for split, placed in splits.items()}
    place_of = {id(record): place for placed in splits.values() for place, record in placed}
    for earlier, later in combinations(splits, 2):
        for record in records_to_warn_of(records[later], records[earlier]):
            finding = Finding(place_of[id(record)], reprlib.repr(record["text"]))
            found.warn(f"Text in both {earlier} and {later}", finding)
