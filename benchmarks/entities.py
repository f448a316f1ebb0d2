"""python -m benchmarks.entities CORPUS [--model MODEL]: how well mentions are merged into entities, and at what cost.

The corpus's mentions must have `entity` values. Precision and recall count the pairs of mentions in a record.
"""

import argparse
import random
import string
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import comb
from statistics import median
from typing import Any
from unittest.mock import patch

import hf_relx
from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.processes import use_one_thread
from hf_relx.data.record import Entity, Record
from hf_relx.text import entities
from hf_relx.text.layout import sentences_of

Merger = Callable[[str, list[Entity]], Sequence[Hashable]]
MERGERS: dict[str, Merger] = {
    "Equal names of one type": lambda text, mentions: [(text[m["start"] : m["end"]], m.get("type")) for m in mentions],
    "All the rules": lambda text, mentions: entities.entity_values(text, mentions, "en"),
}


def pairs_within(values: Iterable[Hashable]) -> int:
    return sum(comb(size, 2) for size in Counter(values).values())


def print_quality(records: list[Record]) -> None:
    print("| Merged by | Precision | Recall |\n|---|---|---|")
    for name, merge in MERGERS.items():
        right = merged = wanted = 0
        for record in records:
            mentions = [mention.copy() for mention in record["entities"]]
            gold = [mention.pop("entity") for mention in mentions]
            found = merge(record["text"], mentions)
            right += pairs_within(zip(gold, found, strict=True))
            merged, wanted = merged + pairs_within(found), wanted + pairs_within(gold)
        print(f"| {name} | {100 * right / merged:.1f} | {100 * right / wanted:.1f} |")


def share_of_time(extractor: hf_relx.Extractor, texts: list[str]) -> float:
    """Both clocks run in one pass, so a busy machine slows them alike. No name is known from an earlier pass."""
    entities._name_of.cache_clear()
    entities._short_forms.cache_clear()
    merging = 0.0

    def timed(*arguments: Any) -> Record:
        nonlocal merging
        started = time.perf_counter()
        record = entities.with_facts(*arguments)
        merging += time.perf_counter() - started
        return record

    with patch("hf_relx.extraction.predictor.with_facts", timed):
        started = time.perf_counter()
        extractor.predict(texts)
        return merging / (time.perf_counter() - started)


def print_cost(model: str, records: list[Record]) -> None:
    extractor = hf_relx.Extractor.from_pretrained(model)
    sentences = [record["text"][start:end] for record in records for start, end in sentences_of(record, "en")]
    print("\n| Input | Merging's share of the time |\n|---|---|")
    for name, texts in (("Sentences", sentences), ("Documents", [record["text"] for record in records])):
        print(f"| {name} | {median(share_of_time(extractor, texts) for _ in range(3)):.1%} |")


def names_of_length(characters: int) -> tuple[str, list[Entity]]:
    """People who share a few surnames, each surname alone, and companies with their abbreviations."""
    generator = random.Random(characters)
    parts: list[str] = []
    mentions: list[Entity] = []
    length = 0
    while length < characters:
        first, second = ("".join(generator.choices(string.ascii_lowercase, k=size)).title() for size in (6, 2))
        short = f"{first[0]}{second[0]}G"
        for words, kind, after in (
            (f"{first} {second}", "PER", ", "),
            (second, "PER", ", "),
            (f"{first} {second} Group", "ORG", " ("),
            (short, "ORG", "), "),
        ):
            mentions.append({"start": length, "end": length + len(words), "type": kind})
            parts.append(words + after)
            length += len(parts[-1])
    return "".join(parts), mentions


def print_growth() -> None:
    print("\n| Characters of names | Mentions | Seconds |\n|---|---|---|")
    for characters in (10_000, 100_000, 1_000_000):
        text, mentions = names_of_length(characters)
        started = time.process_time()
        entities.entity_values(text, mentions, "en")
        print(f"| {characters:,} | {len(mentions):,} | {time.process_time() - started:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", metavar="CORPUS")
    parser.add_argument("--model", help="one that reads raw text, such as an exported cnn")
    arguments = parser.parse_args()
    use_one_thread()
    corpus = open_corpus(arguments.corpus)
    records = list(corpus.records(corpus.default_splits()[0]))
    print_quality(records)
    if arguments.model:
        print_cost(arguments.model, records)
    print_growth()


if __name__ == "__main__":
    main()
