"""How long a stage of training runs, and in how large steps."""

import math
from collections.abc import Sequence

from hf_relx.features.family_settings import TrainingDefaults
from hf_relx.training.options import TrainingOptions
from hf_relx.training.plan import Schedule

_MIN_STEPS = 16
_MIN_BATCH_PAIRS = 4


def combined_defaults(defaults: Sequence[TrainingDefaults]) -> TrainingDefaults:
    """A sum follows whichever member is the most easily overtrained."""
    if len(defaults) == 1:
        return defaults[0]
    return TrainingDefaults(
        epochs=min(each.epochs for each in defaults),
        batch_pairs=min(each.batch_pairs for each in defaults),
        averaging=min(each.averaging for each in defaults),
        gains_from_half_precision=any(each.gains_from_half_precision for each in defaults),
    )


def batch_growth(sizes: Sequence[int], main: int | None, limit: int) -> float:
    """Beside larger corpora a step grows, so that it still holds a fair batch of the main or the smallest one."""
    main_size = 0 if main is None else sizes[main]
    # A corpus that lists its pairs has nothing for a finder to learn, and so no size.
    return min(sum(sizes) / (main_size or min(filter(None, sizes), default=1)), limit)


def default_batch_pairs(usual: float, pairs: int) -> int:
    """A small corpus gets small batches, or it would see too few steps to learn anything."""
    return round(min(usual, max(pairs // _MIN_STEPS, _MIN_BATCH_PAIRS)))


def make_schedule(options: TrainingOptions, defaults: TrainingDefaults, steps: float) -> Schedule:
    """`steps` is how many one pass over the data takes."""
    steps_per_pass = math.ceil(steps)
    least_steps = defaults.min_epoch_steps if options.min_epoch_steps is None else options.min_epoch_steps
    return Schedule(
        epochs=options.num_train_epochs or defaults.epochs,
        passes=max(round(least_steps / steps_per_pass), 1),
        steps_per_pass=steps_per_pass,
        patience=options.patience or defaults.patience,
        averaging=defaults.averaging if options.averaging is None else options.averaging,
        swap_mentions=defaults.swap_mentions if options.swap_mentions is None else options.swap_mentions,
        max_gradient_norm=defaults.max_gradient_norm,
        seed=options.seed,
    )
