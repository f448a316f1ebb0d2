"""Run a recipe's variants, each over its grid and the seeds, and skip the runs that are finished."""

import json
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.files.paths import refuse_overwriting_input
from hf_relx.data.digest import digest, files_stamp
from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.data.results import RunResults
from hf_relx.experiments.recipe import Recipe, Variant
from hf_relx.hub.card import check_metadata
from hf_relx.hub.files import RESULTS_FILE
from hf_relx.training.building.settings import chosen_settings
from hf_relx.training.data.tasks import check_names, held_out_text, open_corpora
from hf_relx.training.options import TrainingOptions
from hf_relx.training.output import decisive_options, is_finished
from hf_relx.training.run import run_training

logger = logging.getLogger(__name__)


@dataclass
class Outcome:
    """A variant's runs at one grid point, one a seed."""

    variant: Variant
    chosen: dict[str, Any]
    schemas: list[str]
    runs: list[RunResults]
    folders: list[str]
    grid_scores: list[dict[str, Any]] = field(default_factory=list)

    def validation_f1(self) -> float:
        scores = [run["scores"][name].get("validation") for run in self.runs for name in self.schemas]
        return fmean([split["micro_f1"] for split in scores if split] or [0.0])


class _Surveyed(NamedTuple):
    corpus: Corpus
    digest: str
    types: set[str]


class Experiment:
    def __init__(self, recipe: Recipe) -> None:
        """Check every run's options and read every corpus, so that a slip does not show hours later."""
        self.recipe, self._runs = recipe, recipe.folder / "runs"
        self.table = recipe.folder / ("results" if recipe.is_whole else "partial")
        self._surveyed: dict[str, _Surveyed] = {}
        taken: set[str] = set()
        symmetric: set[str] = set()
        for variant in recipe.variants:
            for point in recipe.grid(variant):
                for options in recipe.stages(variant, point, recipe.seeds(variant)[0]):
                    check_metadata(options.license, chosen_settings(options))
                    check_names([found.corpus for found in self._survey(options)], options)
                    taken |= options.model_options.keys()
                    symmetric.update(options.symmetric or ())
        if recipe.is_whole:
            if unused := recipe.shared.model_options.keys() - taken:
                raise InputError(f"{recipe.source}: no variant's model has the option {', '.join(sorted(unused))}")
            known = {spelling_key(kind) for found in self._surveyed.values() for kind in found.types}
            if unknown_types := [kind for kind in symmetric if spelling_key(kind) not in known]:
                raise InputError(
                    f"{recipe.source}: symmetric names {', '.join(sorted(unknown_types))}, which no corpus has"
                )
        refuse_overwriting_input(recipe.folder, [p for found in self._surveyed.values() for p in found.corpus.paths])
        if not self._runs.exists() and (in_the_way := sorted(recipe.folder.glob(f"{self.table.name}.*"))):
            raise InputError(f"{in_the_way[0]} is not from an experiment and would be lost; choose another output_dir")

    def run(self) -> list[Outcome]:
        """Each variant's outcome at the grid point with the best validation F1."""
        outcomes = []
        for variant in self.recipe.variants:
            tried = [self._outcome(variant, point) for point in self.recipe.grid(variant)]
            best = max(tried, key=Outcome.validation_f1)
            best.grid_scores = [{**outcome.chosen, "validation_f1": outcome.validation_f1()} for outcome in tried]
            outcomes.append(best)
        return outcomes

    def _outcome(self, variant: Variant, point: dict[str, Any]) -> Outcome:
        runs, folders = [], []
        for seed in self.recipe.seeds(variant):
            *pretraining, options = self.recipe.stages(variant, point, seed)
            title = " ".join(map(str, filter(None, [variant.name, variant.column, point, f"seed {seed}"])))
            for stage in pretraining:
                options = replace(options, init_from=str(self._train(stage, f"{title}, pretraining", before=options)))
            folder = self._train(options, title)
            runs.append(json.loads((folder / RESULTS_FILE).read_text(encoding="utf-8")))
            folders.append(folder.relative_to(self.recipe.folder).as_posix())
        schemas = [options.main_schema] if options.main_schema else list(runs[0]["scores"])
        return Outcome(variant, point, schemas, runs, folders)

    def _train(self, options: TrainingOptions, title: str, before: TrainingOptions | None = None) -> Path:
        """`before` is the stage that this one pretrains for."""
        folder = self._run_folder(options, before)
        if is_finished(folder) and not options.overwrite:
            logger.info("== %s: finished before", title)
            return folder
        logger.info("== %s", title)
        symmetric = self._symmetric_types(options)
        held_out = held_out_text([found.corpus for found in self._survey(before)], before) if before else None
        run_training(replace(options, output_dir=str(folder), symmetric=symmetric), held_out)
        return folder

    def _symmetric_types(self, options: TrainingOptions) -> list[str]:
        """Those of the recipe that this run's corpora have, as they spell them. Pooled ones follow the first."""
        spelt: dict[tuple[str, str], str] = {}
        for found in self._survey(options):
            for kind in found.types:
                spelt.setdefault((found.corpus.name, spelling_key(kind)), kind)
        wanted = set(map(spelling_key, options.symmetric or ()))
        return sorted({kind for (_, key), kind in spelt.items() if key in wanted})

    def _run_folder(self, options: TrainingOptions, before: TrainingOptions | None) -> Path:
        """Named after all that decides the run, so a finished one is reused only if it is the same."""
        inputs: list[Any] = [found.digest for found in self._survey(options, with_left_out=True)]
        inputs += map(files_stamp, options.local_sources())
        if before:
            inputs += [before.validation_share, *(found.digest for found in self._survey(before))]
        if options.tagger:
            inputs += [options.tagger, options.entity_types]
        decisive = decisive_options(options) | {"init_from": options.init_from and Path(options.init_from).name}
        key = digest([decisive, options.score_splits, len(options.data or ()), inputs])[:10]
        return self._runs / f"{options.model or 'default'}-seed{options.seed}-{key}"

    def _survey(self, options: TrainingOptions, *, with_left_out: bool = False) -> list[_Surveyed]:
        surveyed, untrained = [], (*(options.leave_out or ()), *(options.unlabelled or ()))
        for spec in (*(options.data or ()), *(untrained if with_left_out else ())):
            is_unlabelled = spec in (options.unlabelled or ())
            key = digest([spec, options.reader_options, options.negative_labels, options.skip_invalid, is_unlabelled])
            if key not in self._surveyed:
                (corpus,) = open_corpora([spec], options)
                splits = {split: list(corpus.records(split, for_prediction=is_unlabelled)) for split in corpus.splits}
                content = digest([corpus.name, *([split, digest(records)] for split, records in splits.items())])
                types = {relation["type"] for record in splits.get("train", ()) for relation in record["relations"]}
                self._surveyed[key] = _Surveyed(corpus, content, types | set(corpus.relation_types))
            surveyed.append(self._surveyed[key])
        return surveyed
