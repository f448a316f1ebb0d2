"""Score facts, which relate whole entities, as DocRED, BioRED and JEREX (Eberts and Ulges 2021) do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import product
from statistics import mode
from typing import NamedTuple

from hf_relx.data.record import Entity, Record, Span, all_facts, document_of, has_scored_facts, span_of
from hf_relx.data.scores import Scores
from hf_relx.evaluation.claims import AlignedRecord, Claim, TypedSpan, claims_of, mention_reader
from hf_relx.evaluation.figures import Answers, Marking
from hf_relx.text.entities import with_facts

# The words of a head's mention and of a tail's, and a type.
WordedFacts = Collection[tuple[str, str, str]]

_GIVEN = "gold entities, as in DocRED and BioRED"
_EXACT = "an entity needs its type and exactly its mentions, as in JEREX"
_BY_MOST_MENTIONS = "an entity stands for the gold one that most of its mentions match"


class _Cluster(NamedTuple):
    """An entity's mentions, the commonest of their types, and for a gold one its `entity` value, as its `repr`."""

    spans: tuple[Span, ...]
    type: str
    name: str = ""


class FactMatching:
    """The gold records that have `facts`, beside their predictions. One that has none has its relations pooled."""

    def __init__(self, records: Sequence[AlignedRecord], symmetric: Collection[str]) -> None:
        self._total, self._symmetric = len(records), symmetric
        scored = [record for record in records if "facts" in record.gold]
        # Whoever makes gold of a prediction corrects its relations, and leaves its scored facts as they were.
        self._gold = [with_facts(r.gold, "en") if has_scored_facts(r.gold) else r.gold for r in scored]
        self._predicted = [r.predicted if "facts" in r.predicted else with_facts(r.predicted, "en") for r in scored]

    def marking(self, *, exact: bool = False) -> Marking:
        pairs = zip(self._gold, self._predicted, strict=True)
        return Marking([_answers(gold, predicted, self._symmetric, exact=exact) for gold, predicted in pairs])

    def scores(self, protocol: Sequence[str], trained_on: WordedFacts, raw_text: bool, intervals: bool) -> Scores:
        """With `trained_on`, which `worded_facts` makes of the training split, they have Ign F1."""

        def under(rule: str) -> Scores:
            marking = self.marking(exact=rule == _EXACT)
            scores = marking.scores(["facts between entities", rule, *self._phrases(trained_on), *protocol], intervals)
            pairs = [Answers(name, _pairs(gold), _pairs(found)) for name, gold, found in marking.answers]
            scores["pair_only"] = Marking(pairs).micro("micro_f1", intervals)
            if trained_on:
                scores["ign_f1"] = self._ign_f1(marking, scores["recall"], trained_on)
            return scores

        if raw_text:
            return {**under(_EXACT), "by_most_mentions": under(_BY_MOST_MENTIONS)}
        both = zip(self._gold, self._predicted, strict=True)
        are_given = all(not found["facts"] or _named_spans(gold) <= _named_spans(found) for gold, found in both)
        return under(_GIVEN if are_given else _BY_MOST_MENTIONS)

    def _ign_f1(self, marking: Marking, recall: float, trained_on: WordedFacts) -> float:
        """As DocRED's scorer has it, right answers that training also holds leave precision but stay in recall."""
        known = sum(
            any(worded in trained_on for worded in _wordings(claim, record["text"]))
            for record, answers in zip(self._gold, marking.answers, strict=True)
            for claim in answers.predicted
            if claim in answers.gold
        )
        precision = (marking.counts["correct"] - known) / max(marking.counts["predicted"] - known, 1)
        return 2 * precision * recall / (precision + recall) if precision else 0.0

    def _phrases(self, trained_on: WordedFacts) -> Iterator[str]:
        if len(self._gold) < self._total:
            yield f"only the {len(self._gold):,} of {self._total:,} records that have facts"
        symmetric = ", ".join(sorted(self._symmetric))
        yield f"symmetric types counted once: {symmetric}" if symmetric else "direction counts"
        if any("pairs" in record for record in self._gold):
            yield "judged pairs only, where a record lists them"
        if unmentioned := sum(len(record.get("unmentioned_facts", ())) for record in self._gold):
            yield f"facts of an entity with no mention count as misses: {unmentioned:,}"
        yield "pair only, as in BioRED, ignores type and direction"
        if trained_on:
            yield "Ign F1, as in DocRED, leaves the training split's facts out of precision"


def worded_facts(records: Iterable[Record], symmetric: Collection[str] = ()) -> WordedFacts:
    """Each fact under all the names of its entities, which is how it is known again in another document."""
    worded: set[tuple[str, str, str]] = set()
    for record in records:
        clusters = _clusters(record, lambda mention: TypedSpan(span_of(mention), ""))
        for fact in record.get("facts", ()):
            head, tail = clusters[fact["head"]], clusters[fact["tail"]]
            worded.update(_wordings(Claim(head, tail, fact["type"]), record["text"]))
            if fact.get("symmetric") or fact["type"] in symmetric:
                worded.update(_wordings(Claim(tail, head, fact["type"]), record["text"]))
    return worded


def _wordings(fact: Claim, text: str) -> Iterator[tuple[str, str, str]]:
    heads, tails = ({text[start:end] for start, end in cluster.spans} for cluster in (fact.head, fact.tail))
    return product(heads, tails, [fact.type])


def _pairs(facts: Iterable[Claim]) -> dict[Claim, None]:
    return {Claim(min(head, tail), max(head, tail), ""): None for head, tail, _ in facts}


def _named_spans(record: Record) -> set[tuple[Span, str | int]]:
    return {(span_of(mention), mention["entity"]) for mention in record.get("entities", ()) if "entity" in mention}


def _answers(gold: Record, predicted: Record, symmetric: Collection[str], *, exact: bool) -> Answers:
    mention_of = mention_reader(gold, strict=True)
    wanted, found = _clusters(gold, mention_of), _clusters(predicted, mention_of)
    likeliest, facts = _likeliest_entities(found, wanted), predicted["facts"]
    if "pairs" in gold:
        judged = {frozenset(gold["entities"][index].get("entity") for index in pair) for pair in gold["pairs"]}
        judged.update(frozenset((fact["head"], fact["tail"])) for fact in gold["facts"])
        facts = [fact for fact in facts if {likeliest.get(fact["head"], ()), likeliest.get(fact["tail"], ())} in judged]

    def gold_entity(value: str | int) -> _Cluster:
        return wanted.get(value, _Cluster((), ""))._replace(name=repr(value))

    # An entity that stands for no gold one has no name, and so equals none.
    meant = found | {own: gold_entity(it) for own, it in likeliest.items() if not exact or found[own] == wanted[it]}
    gold_claims = claims_of(all_facts(gold), gold_entity, symmetric)
    return Answers(document_of(gold), gold_claims, claims_of(facts, meant.__getitem__, symmetric))


def _clusters(record: Record, mention_of: Callable[[Entity], TypedSpan]) -> dict[str | int, _Cluster]:
    mentions = defaultdict(list)
    for mention in sorted(record.get("entities", ()), key=span_of):
        if "entity" in mention:
            mentions[mention["entity"]].append(mention_of(mention))
    return {
        value: _Cluster(tuple(sorted({span for span, _ in own})), mode(kind for _, kind in own))
        for value, own in mentions.items()
    }


def _likeliest_entities(
    predicted: dict[str | int, _Cluster], gold: dict[str | int, _Cluster]
) -> dict[str | int, str | int]:
    """The gold entity that shares the most mentions. A tie goes to an equal one, the same value, and then the first."""
    owners = defaultdict(list)
    for value, cluster in gold.items():
        for span in cluster.spans:
            owners[span].append(value)
    likeliest = {}
    for value, cluster in predicted.items():
        if shared := Counter(owner for span in cluster.spans for owner in owners[span]):
            likeliest[value] = max(shared, key=lambda own: (shared[own], gold[own] == cluster, own == value))
    return likeliest
