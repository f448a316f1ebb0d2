"""`hf_relx.select`: the passages that a model is least sure of, and that are least like each other."""

import heapq
import logging
import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Unpack

from tqdm import tqdm

from hf_relx.bulk.inputs import open_for_head, report_costs
from hf_relx.bulk.workers import Workers
from hf_relx.corpora.conversion import write_records
from hf_relx.corpora.corpus import Corpus, open_corpus
from hf_relx.corpora.splitting.leaks import text_key, unlabelled_apart_from
from hf_relx.data.errors import InputError
from hf_relx.data.options import merged_reader_options
from hf_relx.data.processes import is_main_process
from hf_relx.data.record import FACT_FIELDS, Record, without_mentions
from hf_relx.extraction.backend import in_chunks
from hf_relx.extractor import ExtractionOptions, Precision
from hf_relx.labelling.passages import PASSAGE_CHARACTERS, passages_of, split_to_label
from hf_relx.text.words import plain_words

logger = logging.getLogger(__name__)

# A relation that scores less adds nearly no doubt.
_LOWEST_SCORE = 0.02
# Passages gather until there are this many to compare with the best so far.
_COMPARED_AT_ONCE = 2_000
# With this much doubt and novelty to every passage, either one decides where the other is nil.
_LEAST = 0.01


def select(
    model: str | Path,
    corpus: str | Path,
    *,
    count: int,
    output: str | Path | None = None,
    leave_out: Sequence[str | Path] = (),
    split: str | None = None,
    reader_options: Mapping[str, object] | None = None,
    negative_labels: Sequence[str] | None = None,
    skip_invalid: bool = False,
    passage_size: int = PASSAGE_CHARACTERS,
    replace_mentions: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    mixed_precision: Precision = "no",
    num_workers: int = 1,
    **options: Unpack[ExtractionOptions],
) -> list[Record]:
    """The passages most worth labelling next, best first, with the model's suggestions. `output` is [FORMAT:]PATH.

    >>> select("runs/mine", "text:articles/", count=100, leave_out=["corrected.jsonl"], output="doccano:next.jsonl")
    """
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}")
    workers = Workers(model, num_workers, device=device, mixed_precision=mixed_precision, **options)
    schema = workers.predictor.head.schema
    reading = merged_reader_options(reader_options, negative_labels, skip_invalid)
    pool = open_for_head(str(corpus), reading, workers.predictor.head)
    specs = [leave_out] if isinstance(leave_out, str | Path) else leave_out
    others = [open_corpus(str(spec), {"skip_invalid": pool.skip_invalid}) for spec in specs]
    split = split_to_label(pool, split)
    report_costs(workers.predictor)
    selected: list[Record] = []

    def selecting() -> Iterator[Record]:
        """Nothing is read until the output is known to be usable."""
        taken = [(pool, name) for name in pool.splits if name not in (split, "train")]
        taken += [(other, name) for other in others for name in other.splits]
        language = workers.predictor.settings.language
        passages = passages_of(pool.records(split, for_prediction=True), passage_size, language)
        best = _choose(workers, passages, count, _records_of(taken), replace_mentions or bool(options.get("tagger")))
        workers.report_skipped()
        if not best:
            raise InputError(f"{pool.name} holds no text that is not already labelled or held out")
        if len(best) < count:
            logger.warning(f"{pool.name} has only {len(best):,} passages that are distinct and not left out")
        # A person is shown every sentence, so none is screened out.
        for suggestion in chain.from_iterable(map(workers.extractor.predictor(screen=None), in_chunks(best))):
            # A person corrects mentions and relations, and facts beside them would go stale.
            for name in FACT_FIELDS:
                suggestion.pop(name, None)
            selected.append(suggestion)
        yield from selected

    if output is None or not is_main_process():
        return list(selecting())
    written = write_records(
        selecting(),
        output,
        entity_types=list(filter(None, schema.mentions.types)) if schema.mentions else (),
        relation_types=schema.types,
        symmetric=schema.symmetric,
        overwrite=overwrite,
        inputs=[*(path for read in (pool, *others) for path in read.paths), *workers.files],
    )
    logger.info(f"Wrote {written.records:,} passages with {written.relations:,} suggested relations to {written.path}")
    return selected


def _records_of(splits: Iterable[tuple[Corpus, str]]) -> list[Record]:
    records = (record for corpus, split in splits for record in corpus.records(split, for_prediction=True))
    return [{**record, "entities": record.get("entities", [])} for record in records]


def _choose(
    workers: Workers, passages: Iterable[Record], count: int, left_out: list[Record], replace_mentions: bool
) -> list[Record]:
    """Passages that people have annotated are chosen only from a corpus that has no others."""
    language = workers.predictor.settings.language
    fresh, annotated = _Shortlist(count, left_out, language), _Shortlist(count, left_out, language)
    under_way: deque[list[Record]] = deque()

    def asked(chunk: list[Record]) -> list[Record]:
        under_way.append(chunk)
        return list(map(without_mentions, chunk)) if replace_mentions else chunk

    lenient = workers.with_threshold(_LOWEST_SCORE)
    with tqdm(desc="Selecting", unit=" passages", delay=2, disable=None) as progress:
        for doubts in lenient.predict_and_convert(map(asked, in_chunks(passages)), _doubts):
            for doubt, passage in zip(doubts, under_way.popleft(), strict=True):
                is_annotated = "entities" in passage and not passage.get("model_labelled")
                (annotated if is_annotated else fresh).offer(passage, doubt)
            progress.update(len(doubts))
    if fresh.offered and annotated.offered:
        logger.info(f"Left out {annotated.offered:,} passages that are already annotated")
    best = (fresh if fresh.offered else annotated).best()
    return list(map(without_mentions, best)) if replace_mentions else best


def _doubts(predictions: list[Record]) -> list[float]:
    """The entropy of each passage's decisions, in bits.

    Of a mention's relations only the most doubtful counts, or a list of names would outweigh any prose.
    """
    doubts = []
    for prediction in predictions:
        of_pairs: dict[int, float] = {}
        for relation in prediction["relations"]:
            for side in (relation["head"], relation["tail"]):
                of_pairs[side] = max(of_pairs.get(side, 0.0), _entropy(relation["score"]))
        scores = (entity.get("score") for entity in prediction["entities"])
        doubts.append(sum(of_pairs.values()) + sum(_entropy(score) for score in scores if isinstance(score, float)))
    return doubts


def _entropy(score: float) -> float:
    return -sum(share * math.log2(share) for share in (score, 1 - score) if 0 < share < 1)


@dataclass
class _Shortlist:
    """The best passages so far. Its memory does not grow with the corpus."""

    count: int
    left_out: list[Record]
    language: str
    offered: int = 0
    _kept: list[tuple[float, Record]] = field(default_factory=list)
    _waiting: list[tuple[float, Record]] = field(default_factory=list)
    # What the last of a full list is worth. A passage with less doubt than that cannot displace it.
    _bar: float = 0.0

    def offer(self, passage: Record, doubt: float) -> None:
        self.offered += 1
        if doubt + _LEAST > self._bar:
            self._waiting.append((doubt + _LEAST, passage))
        if len(self._waiting) >= max(self.count, _COMPARED_AT_ONCE):
            self.best()

    def best(self) -> list[Record]:
        """Greedily, by doubt times the share of a passage's word pairs that no better passage has."""
        waiting = [passage for _, passage in self._waiting]
        free = set(map(id, unlabelled_apart_from(waiting, self.left_out, self.language) if self.left_out else waiting))
        rivals = self._kept + [(doubt, passage) for doubt, passage in self._waiting if id(passage) in free]
        self._kept, self._waiting = [], []
        # A passage's worth only falls as others are kept, so it is worked out again only when it comes to the top.
        queue = sorted((-doubt, number) for number, (doubt, _) in enumerate(rivals))
        word_pairs = cache(lambda number: _word_pairs(rivals[number][1]))
        covered, texts = set[int](), set[str]()
        while queue and len(self._kept) < self.count:
            bound, number = heapq.heappop(queue)
            doubt, passage = rivals[number]
            worth = doubt * max(len(word_pairs(number) - covered) / len(word_pairs(number)), _LEAST)
            if worth < -bound:
                heapq.heappush(queue, (-worth, number))
            elif (text := text_key(passage["text"])) not in texts:
                self._kept.append(rivals[number])
                covered |= word_pairs(number)
                texts.add(text)
                self._bar = worth if len(self._kept) == self.count else 0.0
        return [passage for _, passage in self._kept]


def _word_pairs(passage: Record) -> set[int]:
    """Two reports that differ only in their figures are alike. Hashes take half the memory of the words."""
    words = (passage["text"][start:end].lower() for start, end in plain_words(passage))
    return set(map(hash, pairwise(["", *("0" if word.isdigit() else word for word in words), ""])))
