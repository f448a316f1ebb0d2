"""An experiment's recipe, and the training options of each of its runs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import pydantic

from hf_relx.corpora.corpus import parse_spec
from hf_relx.data.errors import InputError
from hf_relx.hub.files import ModelSource
from hf_relx.training.options import (
    DEFAULT_MODEL,
    TrainingOptions,
    is_option_of,
    is_replaced,
    overridden,
)

# These speak of the second stage's schemas, so pretraining does not inherit them.
_SECOND_STAGE_ONLY = (
    *("main_schema", "loss_weights", "adversary_weight", "freeze_encoder", "init_from"),
    *("tagger", "entity_types", "score_splits", "teacher", "unlabelled", "label_descriptions"),
)


class RecipeStage(pydantic.BaseModel, extra="allow", coerce_numbers_to_str=True):
    """Training options, and which of the recipe's named corpora to train on."""

    corpora: list[str] | None = None

    @property
    def given(self) -> dict[str, Any]:
        return self.model_extra or {}


class Variant(RecipeStage):
    """One cell of the table: `name` is its row and `column` its column."""

    name: str
    column: str = ""
    grid: dict[str, Annotated[list[Any], pydantic.Field(min_length=1)]] = {}
    pretrain: RecipeStage | None = None
    seeds: list[int] | None = pydantic.Field(default=None, min_length=1)
    # In percent, by test split or "mean": F1, or precision, recall and F1.
    published: dict[str, float | tuple[float, float, float]] = {}

    def is_picked_by(self, wanted: str) -> bool:
        """By its name, or by the one corpus that it trains on."""
        return wanted == self.name or [wanted] == self.corpora


class _RecipeFile(pydantic.BaseModel, extra="allow"):
    seeds: list[int] = pydantic.Field(default=[0, 1, 2], min_length=1)
    variants: list[Variant] = []
    metric: str = pydantic.Field(default="micro_f1", pattern="^m[ai]cro_f1$")


class Recipe:
    def __init__(self, content: Mapping[str, Any], flags: Mapping[str, Any], source: str, only: Sequence[str]) -> None:
        try:
            self._file = _RecipeFile.model_validate(content)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{source}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        self.source, self.metric = source, self._file.metric
        self._common = self._file.model_extra or {}
        self._flags = {name: value for name, value in flags.items() if name != "seeds"}
        self._flagged_seeds = flags.get("seeds")
        self.shared = TrainingOptions.from_mapping(overridden(self._common, self._flags), source)
        if not self.shared.output_dir:
            raise InputError(f"{source}: an experiment needs an output_dir")
        self.folder = Path(self.shared.output_dir)

        variants = self._file.variants or [Variant(name=self.shared.model or DEFAULT_MODEL)]
        cells = [(v.name, v.column, v.corpora, v.given.get("main_schema")) for v in variants]
        if repeated := [v.name for v, cell in zip(variants, cells, strict=True) if cells.count(cell) > 1]:
            raise InputError(f"{source}: two variants named {repeated[0]!r} would fill the same cells of the table")
        for wanted in only:
            if not any(variant.is_picked_by(wanted) for variant in variants):
                names = ", ".join(dict.fromkeys(variant.name for variant in variants))
                raise InputError(f"{source} has no variant {wanted!r}, only {names}")
        self.variants = [v for v in variants if not only or any(map(v.is_picked_by, only))]
        self._names_models = any({"model", "init_from"} & {*v.given, *v.grid} for v in variants)
        self.is_whole = len(self.variants) == len(variants)

    def seeds(self, variant: Variant) -> list[int]:
        if self._flagged_seeds or "seed" in self._flags:
            return self._flagged_seeds or [self.shared.seed]
        if "seed" in {**self._common, **variant.given, **variant.grid}:
            raise InputError(f"{self.source}: an experiment takes a list of seeds, not a seed")
        return variant.seeds or self._file.seeds

    def grid(self, variant: Variant) -> Iterator[dict[str, Any]]:
        """Its points, without the options that a flag has settled."""
        free = {name: values for name, values in variant.grid.items() if not is_replaced(name, self._flags)}
        return (dict(zip(free, values, strict=True)) for values in product(*free.values()))

    def stages(self, variant: Variant, point: dict[str, Any], seed: int) -> list[TrainingOptions]:
        """The options of one run, after those of its pretraining if it has any."""
        own = overridden(overridden(self._common, variant.given), point)
        flags = {**self._flags, "seed": seed}
        main = self._options(variant, variant.corpora, overridden(own, flags))
        if variant.pretrain is None:
            return [main]
        own, flags = ({k: v for k, v in given.items() if k not in _SECOND_STAGE_ONLY} for given in (own, flags))
        first = overridden(overridden({**own, "score_splits": []}, variant.pretrain.given), flags)
        return [self._options(variant, variant.pretrain.corpora, first), main]

    def _options(self, variant: Variant, corpora: list[str] | None, given: dict[str, Any]) -> TrainingOptions:
        options = TrainingOptions.from_mapping(given, f"{self.source}, variant {variant.name!r}")
        if not options.data:
            raise InputError(f"{self.source}: an experiment needs data")
        if options.push_to_hub:
            raise InputError("an experiment makes many models; upload the one you want with hf-relx push")
        # What is given for the whole recipe goes only to the families and corpora that it speaks of.
        model = options.model or (ModelSource(options.init_from).settings().family if options.init_from else None)
        families = (model or DEFAULT_MODEL).split("+")
        for name in options.model_options.keys() & self.shared.model_options.keys():
            # Where no variant names a model, the option was meant for this one, and training says which has it.
            if not is_option_of(families, name) and (model or self._names_models):
                del options.model_options[name]
        if corpora is not None:
            named = [(parse_spec(spec).name, spec) for spec in options.data]
            names = {name for name, _ in named}
            if missing := [name for name in corpora if name not in names]:
                raise InputError(f"{self.source}: {variant.name!r} needs a corpus given as {missing[0]}=FORMAT:PATH")
            options.data = [spec for wanted in corpora for name, spec in named if name == wanted]
            unused = names - set(corpora)
            for by_corpus in ("train_fraction", "reader_options"):
                if isinstance(values := getattr(options, by_corpus), dict):
                    setattr(options, by_corpus, {key: value for key, value in values.items() if key not in unused})
        return options
