"""What a run trains, one stage after another: the relations, and then any separate mention finder."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from hf_relx.features.family_settings import FINDER_DEFAULTS, TrainingDefaults
from hf_relx.features.featurizer import MAX_ROW_PAIRS, Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.models.base import RelxModel
from hf_relx.training.augmentation import MentionSwapper
from hf_relx.training.batching import RowStore
from hf_relx.training.options import TrainingOptions
from hf_relx.training.plan import Schedule, Stage
from hf_relx.training.rows import cached_pair_rows
from hf_relx.training.schedule import batch_growth, combined_defaults, default_batch_pairs, make_schedule
from hf_relx.training.tasks import Task


def relation_defaults(settings: ModelSettings) -> TrainingDefaults:
    return combined_defaults(
        [member.training_defaults(finds_mentions=settings.shares_pass) for member in settings.members]
    )


def relation_stage(
    model: RelxModel, featurizer: Featurizer, tasks: Sequence[Task], options: TrainingOptions, workers: int
) -> Stage:
    """Where the encoder is shared, this stage teaches the mentions too."""
    settings, defaults = featurizer.settings, relation_defaults(featurizer.settings)

    def optimizers(sparse: bool) -> list[torch.optim.Optimizer]:
        return model.optimizers(sparse=sparse)

    if settings.shares_pass:
        return Stage("relations", *_with_mentions(featurizer, tasks, options, defaults), optimizers)

    def stores_of(max_pairs: int) -> list[RowStore]:
        return [
            RowStore(cached_pair_rows(task.examples, featurizer, head=head, max_pairs=max_pairs, workers=workers))
            for head, task in enumerate(tasks)
        ]

    pairs = [task.pair_counts.candidates for task in tasks]
    usual = defaults.batch_pairs * batch_growth(pairs, _main_task(tasks, options), defaults.max_batch_growth)
    if settings.can_share_pass:
        # Such a family's cost goes by the words, so a passage is not cut into several steps.
        usual = max(usual, sum(pairs) / sum(task.pair_counts.passages for task in tasks))
    batch_pairs = options.batch_size or default_batch_pairs(usual, sum(pairs))
    stores = stores_of(min(batch_pairs, MAX_ROW_PAIRS))
    steps = sum(store.pair_counts.sum() for store in stores) / batch_pairs
    return Stage("relations", make_schedule(options, defaults, steps), lambda _: stores, optimizers)


def finder_stage(model: RelxModel, featurizer: Featurizer, tasks: Sequence[Task], options: TrainingOptions) -> Stage:
    """The options that are about pairs, and those that choose among epochs, do not reach it."""
    own = replace(options, batch_size=None, patience=None, averaging=None)
    return Stage(
        "mentions", *_with_mentions(featurizer, tasks, own, FINDER_DEFAULTS), lambda _: model.finder.optimizers()
    )


def _with_mentions(
    featurizer: Featurizer, tasks: Sequence[Task], options: TrainingOptions, defaults: TrainingDefaults
) -> tuple[Schedule, Callable[[int], list[RowStore]]]:
    """Such rows need no parse, so each pass encodes the text afresh, with some of its mentions swapped."""
    swappers = [MentionSwapper(task.examples, featurizer.settings.language) for task in tasks]

    def stores_of(share: float, number: int) -> list[RowStore]:
        stores = []
        for head, swapper in enumerate(swappers):
            records = swapper.varied(share, seed=f"{options.seed} {number}")
            stores.append(RowStore(list(featurizer.mention_training_rows(records, head, MAX_ROW_PAIRS))))
        return stores

    plain = stores_of(0, 0)
    words = [int(store.weights.sum()) for store in plain]
    if options.batch_size:
        steps = sum(store.pair_counts.sum() for store in plain) / options.batch_size
    else:
        growth = batch_growth(words, _main_task(tasks, options), defaults.max_batch_growth)
        steps = sum(words) / (defaults.batch_words * growth)
    schedule = make_schedule(options, defaults, min(steps, sum(len(store.rows) for store in plain)))
    return schedule, lambda number: stores_of(schedule.swap_mentions, number) if schedule.swap_mentions else plain


def _main_task(tasks: Sequence[Task], options: TrainingOptions) -> int | None:
    return [task.name for task in tasks].index(options.main_schema) if options.main_schema else None
