"""hf-relx evaluate"""

import argparse
import json
import logging
from pathlib import Path

from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.outputs import refuse_overwriting_input
from hf_relx.evaluation.scorer import Matching, match, mean_scores
from hf_relx.evaluation.tables import format_scores
from hf_relx.hub.files import model_files
from hf_relx.models.errors import InputError
from hf_relx.models.extraction import in_chunks
from hf_relx.models.reach import describe_reach, out_of_reach
from hf_relx.prediction.workers import Workers

from .model_arguments import add_model_arguments, open_for_schema, predictor_settings, report_threshold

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
        refuse_overwriting_input(arguments.report, [*corpus.paths, *model_files(Path(arguments.model))])
    report_threshold(extractor.schema, arguments.min_precision)
    matchings = {split: _match(workers, corpus, split) for split in corpus.default_splits(arguments.split)}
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


def _match(workers: Workers, corpus: Corpus, split: str) -> Matching:
    settings, extractor = workers.predictor.settings, workers.predictor.extractor
    schema, config = extractor.schema, extractor.model.config
    gold = list(corpus.records(split))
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
