"""hf-relx evaluate"""

import argparse
import json
import logging
from pathlib import Path

from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.outputs import refuse_overwriting_input
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.evaluation.scorer import Matching, match, mean_scores
from hf_relx.evaluation.tables import format_scores
from hf_relx.models.extraction import in_chunks
from hf_relx.models.schema import Schema
from hf_relx.prediction.workers import Workers
from hf_relx.text.reach import describe_reach, out_of_reach
from hf_relx.training.splitting import find_held_out

from .model_arguments import add_model_arguments, model_paths, open_for_schema, predictor_settings, report_threshold

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page of plots and errors")


def run(arguments: argparse.Namespace) -> None:
    workers = Workers(predictor_settings(arguments), arguments.num_workers)
    extractor = workers.predictor.extractor
    corpus = open_for_schema(arguments, extractor.schema)
    if arguments.report:
        if arguments.report.is_dir():
            raise InputError(f"{arguments.report} is a folder; --report takes the file to write")
        refuse_overwriting_input(arguments.report, [*corpus.paths, *model_paths(arguments)])
    report_threshold(extractor.schema, arguments.min_precision)
    splits = _gold_splits(corpus, arguments.split, extractor.schema)
    matchings = {split: _match(workers, corpus, split, gold) for split, gold in splits.items()}
    if not workers.accelerator.is_main_process:
        return
    scores = mean_scores({split: matching.scores(intervals=True) for split, matching in matchings.items()})
    print(json.dumps(scores) if arguments.json else format_scores(scores))
    if arguments.report:
        # Plotting takes a second to import.
        from hf_relx.evaluation.report import write_report

        title = f"{Path(arguments.model).resolve().name} on {corpus.name}"
        write_report(arguments.report, matchings, title=title, explain=extractor.explain)
        logger.info("Wrote %s", arguments.report)


def _gold_splits(corpus: Corpus, requested: str | None, schema: Schema) -> dict[str, list[Record]]:
    """Besides the corpus's own splits, "validation" finds again the records that training held out of it."""
    unsplit = requested in ("validation", "dev") and "validation" not in corpus.splits and "train" in corpus.splits
    if unsplit and (held_out := find_held_out(list(corpus.records("train")), schema)):
        return {"validation": held_out}
    splits = {split: list(corpus.records(split)) for split in corpus.default_splits(requested)}
    if not requested and find_held_out(splits.get("train", []), schema):
        logger.warning("The model was trained on these records. --split validation scores those that it was not")
    return splits


def _match(workers: Workers, corpus: Corpus, split: str, gold: list[Record]) -> Matching:
    settings, extractor = workers.predictor.settings, workers.predictor.extractor
    schema, config = extractor.schema, extractor.model.config
    if not any(record["relations"] for record in gold):
        raise InputError(f"{corpus.name}, {split}: there are no gold relations to score against; predict needs none")
    if unreached := out_of_reach(gold, schema.symmetric, types=schema.types, budget=extractor.processor.budget):
        logger.warning("%s, %s: %s", corpus.name, split, describe_reach(unreached, gold))
    protocol = [*corpus.protocol, *config.protocol]
    if settings.finds_mentions:
        protocol.append(f"mentions found by {Path(settings.tagger or config.tagger).name}")
    if settings.min_precision is not None:
        protocol.append(f"scores from {extractor.threshold:.3f}")
    predicted = [record for chunk in workers.predict(in_chunks(gold)) for record in chunk]
    return match(gold, predicted, symmetric=schema.symmetric, strict=settings.finds_mentions, protocol=protocol)
