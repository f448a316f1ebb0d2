"""A fast model picks the sentences that a slower one reads."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from statistics import fmean

import numpy as np

from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.data.record import Record, without_mentions
from hf_relx.data.schema import HeadSettings, Screening
from hf_relx.extraction.decision import calibrated
from hf_relx.extraction.predictor import HeadPredictor
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.settings import ModelSettings

# A screen mostly loses a relation by missing one of its mentions, so it considers unlikely ones too.
_LOWEST_MENTION_SCORE = 0.02
# Of the relations that some score would pass. The rest are lost at any score, so they say nothing about which to take.
_LOST_SHARE = 0.01
# A sentence with no pair never passes, and an easy validation set must not set a score that harder text cannot reach.
_LOWEST_PASSING_SCORE, _HIGHEST_PASSING_SCORE = 1e-9, 0.05


class Screen:
    """One head of the fast model. A sentence's score is the expected number of relations with a mention in it."""

    def __init__(self, model: HeadPredictor) -> None:
        self.head, self.screening = model.head, model.head.screening
        featurizer = Featurizer(model.settings, model.featurizer.assets)
        # What it would warn of concerns pairs of mentions that nobody is shown.
        featurizer.analyser.notices.are_shown = False
        self._predictor = HeadPredictor(featurizer, model.backend, schema=self.head.schema.name, tagger=model.tagger)
        if self._predictor.finder:
            self._predictor.finder.lowest_score = _LOWEST_MENTION_SCORE

    def mark_unread(self, records: Sequence[Record], reach: int) -> None:
        """Give records their `sentences` and `unread_sentences`. Those within `reach` of one that passes are read."""
        assert self.screening is not None
        for record, (sentences, scores) in zip(records, self._scored(records), strict=True):
            is_read = np.zeros(len(sentences), dtype=bool)
            for passed in np.flatnonzero(scores >= self.screening.passing_score):
                is_read[max(passed - reach, 0) : passed + reach + 1] = True
            record["sentences"], record["unread_sentences"] = sentences, np.flatnonzero(~is_read).tolist()

    def gold_scores(self, gold: Sequence[Record]) -> list[float]:
        """For each gold relation within the head's reach, the highest passing score under which it would be read."""
        found = []
        for record, (sentences, scores) in zip(gold, self._scored(gold), strict=True):
            for relation in record["relations"]:
                head, tail = (_sentence_of(record, relation[side], sentences) for side in ("head", "tail"))
                if abs(head - tail) <= self.head.max_sentence_gap:
                    found.append(max(scores[head], scores[tail]).item())
        return found

    def _scored(self, records: Sequence[Record]) -> Iterator[tuple[list[list[int]], np.ndarray]]:
        """Each record's sentences, and their scores."""
        calibration = replace(self._predictor.calibration(raw_text=True), margin=None)
        found = list(map(without_mentions, records))
        proposed = list(self._predictor.proposals(found, calibration))
        scores = [np.zeros(len(record["sentences"])) for record in found]
        for origins, crossing, _, probabilities in proposed:
            of_pairs = calibrated(probabilities, crossing, calibration).tolist()
            for (number, *mentions), score in zip(origins.tolist(), of_pairs, strict=True):
                record = found[number]
                for sentence in {_sentence_of(record, mention, record["sentences"]) for mention in mentions}:
                    scores[number][sentence] += score
        return zip((record["sentences"] for record in found), scores, strict=True)


def screening_head(fast: ModelSettings, model: ModelSettings, head: HeadSettings) -> HeadSettings:
    """The head of the fast model that looks for all that the model's head does. One of the same name is preferred."""
    if fast.language_code != model.language_code:
        raise InputError(f"the screen reads the language {fast.language}, and the model {model.language}")

    def lacking(other: HeadSettings) -> list[str]:
        known = set(map(spelling_key, other.schema.types))
        return [name for name in head.schema.types if spelling_key(name) not in known]

    chosen = min(fast.heads, key=lambda other: (len(lacking(other)), other.schema.name != head.schema.name))
    if names := lacking(chosen):
        raise InputError(f"the screen would skip relations of {', '.join(names)}; train it on the model's data")
    if chosen.max_sentence_gap < head.max_sentence_gap:
        raise InputError(
            f"the screen relates mentions {chosen.reach}, and the model {head.reach}; "
            f"train the screen with --max_sentence_gap {head.max_sentence_gap}"
        )
    if chosen.screening is None:
        raise InputError(
            "the screen has no passing score. Train it again with this version, so that it finds mentions and has "
            "validation data with relations"
        )
    return chosen


def fit_screening(gold_scores: Sequence[float]) -> Screening | None:
    """A new relation falls below the kth lowest of n scores k times in n + 1. Under 99 relations, any score passes."""
    if not gold_scores:
        return None
    passable = sorted(score for score in gold_scores if score >= _LOWEST_PASSING_SCORE)
    affordable = [0.0, *passable][int(_LOST_SHARE * (len(passable) + 1))]
    passing = min(max(affordable, _LOWEST_PASSING_SCORE), _HIGHEST_PASSING_SCORE)
    return Screening(passing, fmean(score >= passing for score in gold_scores), len(gold_scores))


def _sentence_of(record: Record, mention: int, sentences: list[list[int]]) -> int:
    return max(bisect_right(sentences, record["entities"][mention]["start"], key=itemgetter(0)) - 1, 0)
