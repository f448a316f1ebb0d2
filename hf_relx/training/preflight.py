"""What a run checks and reports before it parses or trains anything."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from hf_relx.bulk.evaluate import report_reach
from hf_relx.corpora.checking.shortages import describe_many_rare, describe_picked_sentences
from hf_relx.data.errors import InputError
from hf_relx.extraction.predictor import HeadPredictor
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.pieces import WordPieces
from hf_relx.features.transformer import BACKBONE_PIECES
from hf_relx.models.parts.base import RelxModel
from hf_relx.text.layout import Layout
from hf_relx.text.parsing import is_installed
from hf_relx.training.data.heads import describe_head
from hf_relx.training.data.tasks import Task
from hf_relx.training.options import TrainingOptions

logger = logging.getLogger(__name__)

_SAMPLED_WORDS = 20_000
_MOST_UNREADABLE = 0.5


def check_setup(model: RelxModel, featurizer: Featurizer, options: TrainingOptions) -> None:
    settings = featurizer.settings
    if featurizer.analyser.needs and not is_installed(settings.parser):
        raise InputError(
            f"{settings.family} needs a spaCy pipeline: python -m spacy download {settings.parser} "
            "(--model cnn and transformer need none)"
        )
    if settings.adversary_weight and len(settings.heads) < 2:
        raise InputError("adversary_weight needs two corpora or more: the discriminator tells them apart")
    if options.freeze_encoder and not options.init_from:
        raise InputError("freeze_encoder needs init_from, or the encoder would stay random")
    if (settings.adversary_weight or options.freeze_encoder) and not model.encoder_parameters():
        raise InputError(f"{settings.family} shares nothing between schemas, so it has no encoder to freeze or confuse")


def check_readable(tasks: Sequence[Task], featurizer: Featurizer) -> None:
    """Vectors for another language give no error of their own, only a model that learns next to nothing."""
    for task in tasks:
        words = (word for record in task.examples for word in Layout(record).words)
        sample = Counter(islice(filter(str.isalpha, words), _SAMPLED_WORDS))
        for name, tokenizer in featurizer.tokenizers.items():
            unreadable = sum(count for word, count in sample.items() if _is_unreadable(word, tokenizer))
            if unreadable > _MOST_UNREADABLE * sample.total():
                part, option = ("backbone", "backbone") if name == BACKBONE_PIECES else ("word vectors", "word_vectors")
                raise InputError(
                    f"{task.name}: the {part} cannot read {unreadable / sample.total():.0%} of the training text's "
                    f"words. Name its language with --language, such as --language ru, or choose other --{option}"
                )


def report_task(task: Task, predictor: HeadPredictor) -> float:
    """Say what the head will learn and what it cannot reach. Returns the share of training relations within reach."""
    logger.info(describe_head(task.head))
    if task.repeats > 1:
        logger.info("%s: its own %d records count %d times in a pass", task.name, len(task.train), task.repeats)
    records = (*task.train, *task.model_labelled)
    if many_rare := describe_many_rare(Counter(each["type"] for record in records for each in record["relations"])):
        logger.warning("%s: %s", task.name, many_rare)
    if picked := describe_picked_sentences(records, task.language):
        logger.warning("%s: %s", task.name, picked)
    counts = task.pair_counts
    logger.info(
        "%s: training on %d records; a pass has %d pairs, %d related",
        task.name,
        len(records),
        counts.candidates,
        counts.related,
    )
    shares = {}
    for split, gold in {"train": task.train, "validation": task.validation, **task.tests}.items():
        if gold:
            shares[split] = report_reach(gold, predictor, f"{task.name}, {split}")
    return shares["train"]


def _is_unreadable(word: str, tokenizer: WordPieces) -> bool:
    """It has no known piece, or is only spelt out in the letters of a script that the vocabulary hardly has."""
    pieces = tokenizer.known(word)
    return not pieces or (not word.isascii() and len(word) > 1 and len(pieces) > 0.6 * len(word))
