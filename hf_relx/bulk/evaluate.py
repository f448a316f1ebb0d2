"""`hf_relx.evaluate`: score a saved model on a corpus."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from hf_relx.bulk.inputs import open_for_head, report_costs
from hf_relx.bulk.workers import Workers
from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.files.paths import refuse_overwriting_input
from hf_relx.corpora.findings import Report
from hf_relx.corpora.splitting.holding_out import find_held_out
from hf_relx.data.errors import InputError
from hf_relx.data.options import merged_reader_options
from hf_relx.data.processes import is_main_process
from hf_relx.data.record import Record, all_facts, without_mentions
from hf_relx.data.schema import HeldOut
from hf_relx.data.scores import Scores
from hf_relx.evaluation.facts import WordedFacts, worded_facts
from hf_relx.evaluation.figures import THRESHOLDS
from hf_relx.evaluation.scorer import Matching, match, mean_scores
from hf_relx.extraction.backend import in_chunks
from hf_relx.extraction.predictor import HeadPredictor
from hf_relx.extractor import ExtractionOptions, Precision
from hf_relx.text.entities import with_facts
from hf_relx.text.reach import describe_reach, out_of_reach, share_within_reach

logger = logging.getLogger(__name__)


def evaluate(
    model: str | Path,
    corpus: str | Path,
    *,
    split: str | None = None,
    reader_options: Mapping[str, object] | None = None,
    negative_labels: Sequence[str] | None = None,
    skip_invalid: bool = False,
    replace_mentions: bool = False,
    report: str | Path | None = None,
    device: str | None = None,
    mixed_precision: Precision = "no",
    num_workers: int = 1,
    **options: Unpack[ExtractionOptions],
) -> Scores:
    """Score a model folder or Hub id on `[FORMAT:]PATH`, and return what `hf-relx evaluate --json` prints.

    The top level is for the corpus's own mentions, and a model that finds mentions adds `end_to_end`. With a `tagger`
    or `replace_mentions`, the top level itself is end to end. `options` are those of `Extractor.predict`.

    >>> evaluate("runs/mine", "brat:annotations/")["end_to_end"]["micro_f1"]
    0.64
    """
    reading = merged_reader_options(reader_options, negative_labels, skip_invalid)
    workers = Workers(model, num_workers, device=device, mixed_precision=mixed_precision, **options)
    predictor = workers.predictor
    opened = open_for_head(str(corpus), reading, predictor.head)
    if report:
        if Path(report).is_dir():
            raise InputError(f"{report} is a folder; --report takes the file to write")
        refuse_overwriting_input(Path(report), [*opened.paths, *workers.files])
    report_costs(predictor)

    only_raw_text = replace_mentions or bool(options.get("tagger"))
    matchings, end_to_end = {}, {}
    for name, gold in _gold_splits(opened, split, predictor.head.provenance.held_out).items():
        if not any(record["relations"] for record in gold):
            raise InputError(f"{opened.name}, {name}: there are no gold relations to score against; predict needs none")
        report_reach(gold, predictor, f"{opened.name}, {name}")
        known = _training_facts(opened, gold, predictor.head.schema.symmetric) if name != "train" else ()
        matched = partial(_match, workers, opened, gold, known, for_report=bool(report))
        matchings[name] = matched(raw_text=only_raw_text)
        if predictor.reads_raw_text and not only_raw_text:
            end_to_end[name] = matched(raw_text=True)
    workers.report_skipped()

    by_split = {name: matching.scores(intervals=True) for name, matching in matchings.items()}
    for name, matching in end_to_end.items():
        by_split[name]["end_to_end"] = matching.scores(intervals=True)
    if report and is_main_process():
        from hf_relx.evaluation.report import write_report

        title = f"{Path(model).resolve().name} on {opened.name}"
        write_report(Path(report), matchings, title=title, explain=predictor.explain, end_to_end=end_to_end or None)
        logger.info("Wrote %s", report)
    return mean_scores(by_split)


def _gold_splits(corpus: Corpus, requested: str | None, held_out: HeldOut | None) -> dict[str, list[Record]]:
    """Besides the corpus's own splits, "validation" finds again the records that training held out of it."""
    unsplit = requested in ("validation", "dev") and "validation" not in corpus.splits and "train" in corpus.splits
    if unsplit and (found := find_held_out(list(corpus.records("train")), held_out)):
        return {"validation": found}
    splits = {split: list(corpus.records(split)) for split in corpus.default_splits(requested)}
    if not requested and find_held_out(splits.get("train", []), held_out):
        logger.warning("The model was trained on these records. --split validation scores those that it was not")
    return splits


def _training_facts(corpus: Corpus, gold: list[Record], symmetric: Sequence[str]) -> WordedFacts:
    if "train" not in corpus.splits or not any(map(all_facts, gold)):
        return ()
    # Gold may have been held out of that split, and a fault there is no reason to stop.
    scored = {(record["id"], record["text"]) for record in gold}
    train = (record for _, record in corpus.placed_records("train", Report(collect=True)))
    return worded_facts((record for record in train if (record["id"], record["text"]) not in scored), symmetric)


def _match(
    workers: Workers, corpus: Corpus, gold: list[Record], trained_on: WordedFacts, *, raw_text: bool, for_report: bool
) -> Matching:
    predictor, protocol = workers.predictor, list(corpus.protocol)
    inputs = map(without_mentions, gold) if raw_text else gold
    rule = predictor.calibration(raw_text=raw_text)
    # The report shows lower thresholds too. Unlike a threshold, a margin cannot be applied afterwards.
    if is_lenient := for_report and rule.margin is None and rule.threshold > THRESHOLDS[0]:
        workers = workers.with_threshold(THRESHOLDS[0])
    predicted = [record for chunk in workers.predict_and_convert(in_chunks(inputs), list) for record in chunk]
    if predictor.screen and raw_text:
        protocol.append("only the sentences that a screen passed are read")
    if predictor.threshold is not None or predictor.min_precision is not None:
        protocol.append(f"scores from {rule.threshold:.3f}")
    matched = partial(
        match_predictions, gold, predictor=predictor, protocol=protocol, raw_text=raw_text, trained_on=trained_on
    )
    kept = [_scoring_from(rule.threshold, record) for record in predicted]
    return replace(matched(kept), threshold=rule.threshold, lenient=matched(predicted) if is_lenient else None)


def _scoring_from(threshold: float, record: Record) -> Record:
    relations = [relation for relation in record["relations"] if relation["score"] >= threshold]
    return {**record, "relations": relations, "facts": [fact for fact in record["facts"] if fact["score"] >= threshold]}


def match_predictions(
    gold: Sequence[Record],
    predicted: Sequence[Record],
    predictor: HeadPredictor,
    protocol: list[str],
    *,
    raw_text: bool,
    trained_on: WordedFacts = (),
) -> Matching:
    """`protocol` holds the corpus's phrases. `trained_on` is as for `match`."""
    if any(map(all_facts, gold)):
        predicted = [
            found if "facts" in found else with_facts(found, predictor.settings.language) for found in predicted
        ]
    head, phrases = predictor.head, [*protocol, *predictor.settings.protocol]
    if head.max_sentence_gap:
        phrases.append(f"pairs {head.reach}")
    if raw_text:
        phrases.append(f"mentions found by {predictor.tagger.name if predictor.tagger else 'the model'}")
    return match(
        gold,
        predicted,
        symmetric=head.schema.symmetric,
        strict=raw_text,
        protocol=phrases,
        max_sentence_gap=head.max_sentence_gap,
        trained_on=trained_on,
    )


def report_reach(gold: Sequence[Record], predictor: HeadPredictor, title: str) -> float:
    """Log and return the share of gold relations that the model could predict."""
    schema, analyser = predictor.head.schema, predictor.featurizer.analyser
    unreached = out_of_reach(
        gold, schema.symmetric, schema=schema, lay_out=lambda record: analyser.layout(record, predictor.index)
    )
    logger.log(logging.WARNING if unreached else logging.INFO, "%s: %s", title, describe_reach(unreached, gold))
    return share_within_reach(unreached, gold)
