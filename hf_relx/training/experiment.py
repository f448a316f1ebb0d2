"""An experiment: a recipe's variants, each over its grid and the seeds, with finished runs skipped."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import pydantic

from hf_relx.corpora.corpus import FORMATS, Corpus
from hf_relx.corpora.spec import parse_spec
from hf_relx.digest import digest
from hf_relx.hub.files import RESULTS_FILE
from hf_relx.models.errors import InputError

from .model_folder import is_finished
from .options import DEFAULT_MODEL, TrainingOptions, declared_options, option_fields
from .results import decisive_options
from .run import members_for, run_training
from .tasks import check_names, open_corpora

logger = logging.getLogger(__name__)


class Stage(pydantic.BaseModel, extra="allow", coerce_numbers_to_str=True):
    """Training options, and which of the recipe's named corpora to train on."""

    corpora: list[str] | None = None


class Variant(Stage):
    """One cell of the table: `name` is its row and `column` its column."""

    name: str
    column: str = ""
    grid: dict[str, list[Any]] = {}
    pretrain: Stage | None = None
    seeds: list[int] | None = pydantic.Field(default=None, min_length=1)
    # In percent, by test split or "mean": F1, or precision, recall and F1.
    published: dict[str, float | tuple[float, float, float]] = {}

    def answers_to(self, wanted: str) -> bool:
        return wanted == self.name or [wanted] == self.corpora


class Recipe(pydantic.BaseModel, extra="allow"):
    seeds: list[int] = pydantic.Field([0, 1, 2], min_length=1)
    variants: list[Variant] = []
    metric: str = pydantic.Field("micro_f1", pattern="^m[ai]cro_f1$")


@dataclass
class Outcome:
    """A variant's runs at its best grid point, one a seed."""

    variant: Variant
    chosen: dict[str, Any]
    schemas: list[str]
    runs: list[dict[str, Any]]
    folders: list[str]
    grid_scores: list[dict[str, Any]] = field(default_factory=list)

    def validation_f1(self) -> float:
        scores = [run["scores"][name].get("validation") for run in self.runs for name in self.schemas]
        return fmean([split["micro_f1"] for split in scores if split] or [0.0])


class Experiment:
    def __init__(
        self, recipe: Mapping[str, Any], flags: Mapping[str, Any], source: str, only: Sequence[str] = ()
    ) -> None:
        """Check every run's options and read every corpus, so that a slip does not show hours later.

        `only` picks variants by their name or by the one corpus that they train on.
        """
        try:
            self.recipe = Recipe.model_validate({**recipe, **flags})
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{source}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        self.source, self.common = source, self.recipe.model_extra or {}
        # A flag overrides the variants too.
        self.flags = {name: value for name, value in flags.items() if name in self.common}
        if "seed" in flags or ("seed" in self.common and "seeds" not in self.recipe.model_fields_set):
            self.recipe.seeds = [TrainingOptions.from_mapping(self.common, source).seed]
        if not self.common.get("output_dir"):
            raise InputError(f"{source}: an experiment needs an output_dir")
        self.folder = Path(self.common["output_dir"])
        self.variants = self.recipe.variants or [Variant(name=self.common.get("model", "default"))]
        cells = [(v.name, v.column, v.corpora, (v.model_extra or {}).get("main_schema")) for v in self.variants]
        if repeated := [cell[0] for cell in cells if cells.count(cell) > 1]:
            raise InputError(f"{source}: two variants named {repeated[0]!r} would fill the same cells of the table")
        if "seeds" in flags or "seed" in flags:
            self.variants = [variant.model_copy(update={"seeds": None}) for variant in self.variants]
        for wanted in only:
            if not any(variant.answers_to(wanted) for variant in self.variants):
                raise InputError(
                    f"{source} has no variant {wanted!r}, only {', '.join(dict.fromkeys(c[0] for c in cells))}"
                )
        self.variants = [variant for variant in self.variants if not only or any(map(variant.answers_to, only))]
        self._corpora: dict[str, tuple[Corpus, str]] = {}
        taken: set[str] = set()
        for variant in self.variants:
            for point in self._grid(variant):
                for options in self._stages(variant, point, self.recipe.seeds[0]):
                    members_for(options)
                    check_names([self._open(spec, options)[0] for spec in options.data or ()], options)
                    taken |= options.model_options.keys()
        if not only and (unused := self.common.keys() - taken - declared_options(TrainingOptions).keys()):
            raise InputError(f"{source}: no variant's model has the option {', '.join(sorted(unused))}")

    def run(self) -> list[Outcome]:
        outcomes = []
        for variant in self.variants:
            tried = [self._outcome(variant, point) for point in self._grid(variant)]
            best = max(tried, key=Outcome.validation_f1)
            best.grid_scores = [{**outcome.chosen, "validation_f1": outcome.validation_f1()} for outcome in tried]
            outcomes.append(best)
        return outcomes

    def _grid(self, variant: Variant) -> list[dict[str, Any]]:
        if not all(variant.grid.values()):
            raise InputError(f"{self.source}: the grid of {variant.name!r} has an option with no values")
        return [dict(zip(variant.grid, values, strict=True)) for values in product(*variant.grid.values())]

    def _outcome(self, variant: Variant, point: dict[str, Any]) -> Outcome:
        runs, folders = [], []
        for seed in variant.seeds or self.recipe.seeds:
            *pretraining, options = self._stages(variant, point, seed)
            title = " ".join(map(str, filter(None, [variant.name, variant.column, point, f"seed {seed}"])))
            for stage in pretraining:
                options = replace(options, init_from=str(self._train(stage, f"{title}, pretraining")))
            folder = self._train(options, title)
            runs.append(json.loads((folder / RESULTS_FILE).read_text(encoding="utf-8")))
            folders.append(folder.relative_to(self.folder).as_posix())
        schemas = [options.main_schema] if options.main_schema else list(runs[0]["scores"])
        return Outcome(variant, point, schemas, runs, folders)

    def _stages(self, variant: Variant, point: dict[str, Any], seed: int) -> list[TrainingOptions]:
        own = {**self.common, **(variant.model_extra or {}), **point}
        main = self._options(variant, variant.corpora, {**own, **self.flags, "seed": seed})
        if variant.pretrain is None:
            return [main]
        # The first stage has the same model, but nothing that speaks of the second stage's schemas.
        second_only = ("main_schema", "loss_weights", "adversary_weight", "freeze_encoder", "init_from", "tagger")
        own = {name: value for name, value in own.items() if name not in (*second_only, "entity_types")}
        own |= {**(variant.pretrain.model_extra or {}), **self.flags, "seed": seed, "score_splits": []}
        first = self._options(variant, variant.pretrain.corpora, own)
        first.leave_out = [
            *(first.leave_out or ()),
            *(spec for spec in main.data or () if spec not in (first.data or ())),
        ]
        return [first, main]

    def _options(self, variant: Variant, corpora: list[str] | None, given: dict[str, Any]) -> TrainingOptions:
        options = TrainingOptions.from_mapping(given, f"{self.source}, variant {variant.name!r}")
        if not options.data:
            raise InputError(f"{self.source}: an experiment needs data")
        if options.push_to_hub:
            raise InputError("an experiment makes many models; upload the one you want with hf-relx push")
        # An option given for the whole recipe goes to the variants whose families have it.
        families = (options.model or DEFAULT_MODEL).split("+")
        for name in options.model_options.keys() & self.common.keys():
            if not any(name.startswith(f"{family}.") or f"{family}.{name}" in option_fields() for family in families):
                del options.model_options[name]
        if corpora is not None:
            named = {parse_spec(spec, list(FORMATS)).name: spec for spec in options.data}
            if missing := [name for name in corpora if name not in named]:
                raise InputError(f"{self.source}: {variant.name!r} needs a corpus given as {missing[0]}=FORMAT:PATH")
            options.data = [named[name] for name in corpora]
            options.unused_corpora = [name for name in named if name and name not in corpora]
        return options

    def _run_folder(self, options: TrainingOptions) -> Path:
        """Named after its options and its data's content, so a finished run is reused only if it is the same run."""
        data = [self._open(spec, options)[1] for spec in (*(options.data or ()), *(options.leave_out or ()))]
        decisive = decisive_options(options) | {"init_from": options.init_from and Path(options.init_from).name}
        key = digest([decisive, options.score_splits, len(options.data or ()), data])[:10]
        return self.folder / "runs" / f"{options.model or 'default'}-seed{options.seed}-{key}"

    def _open(self, spec: str, options: TrainingOptions) -> tuple[Corpus, str]:
        """A corpus and the digest of its content."""
        key = digest([spec, options.reader_options])
        if key not in self._corpora:
            (corpus,) = open_corpora([spec], options)
            splits = ([split, digest(corpus.records(split))] for split in corpus.splits)
            self._corpora[key] = corpus, digest([corpus.name, *splits])
        return self._corpora[key]

    def _train(self, options: TrainingOptions, title: str) -> Path:
        folder = self._run_folder(options)
        if is_finished(folder) and not options.overwrite:
            logger.info("== %s: finished before", title)
        else:
            logger.info("== %s", title)
            run_training(replace(options, output_dir=str(folder)))
        return folder
