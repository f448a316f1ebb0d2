"""Open a corpus for a model, and say what the options of a run cost."""

import logging
from collections.abc import Mapping

from hf_relx.corpora.corpus import Corpus, open_corpus, parse_spec
from hf_relx.data.errors import InputError
from hf_relx.data.schema import HeadSettings
from hf_relx.extraction.predictor import HeadPredictor

logger = logging.getLogger(__name__)


def open_for_head(spec: str, options: Mapping[str, object], head: HeadSettings) -> Corpus:
    """Read a corpus as the head's training data was read, if it is in the same format. Labels mean the same in any."""
    trained_on = head.provenance
    saved = dict(trained_on.reader_options) if parse_spec(spec).format == trained_on.reader_format else {}
    if trained_on.negative_labels is not None:
        saved["negative_labels"] = trained_on.negative_labels
    corpus = open_corpus(spec, options, saved=saved)
    corpus.prefer_spellings(head.schema.types, head.schema.mentions.types if head.schema.mentions else ())
    return corpus


def report_costs(predictor: HeadPredictor) -> None:
    """Say what a screen and a least precision cost in recall, and refuse a precision that no input can have."""
    if predictor.screen and (screening := predictor.screen.screening):
        logger.info(
            f"Screening at a score of {screening.passing_score:.2g}. On the screen's validation data that lost "
            f"{1 - screening.recall:.1%} of {screening.relations:,} relations"
        )
    if (wanted := predictor.min_precision) is None:
        return
    calibrations = {"with given mentions": predictor.head.calibration}
    if predictor.tagger and not predictor.tagger.is_saved_with_model:
        logger.warning("min_precision was measured without this tagger, whose mistakes come on top")
    elif predictor.head.raw_text_calibration:
        calibrations["on raw text"] = predictor.head.raw_text_calibration
    refusals = []
    for kind, calibration in calibrations.items():
        try:
            point = calibration.point_reaching(wanted, kind)
        except InputError as error:
            refusals.append(error)
            continue
        logger.info(
            "Keeping scores from %.3f %s. On validation data that gave precision %.3f, and recall %.3f instead of %.3f",
            *(point.threshold, kind, point.precision, point.recall, calibration.operating_points[0].recall),
        )
    if len(refusals) == len(calibrations):
        raise refusals[0]
