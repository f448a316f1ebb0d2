"""What a run checks and reports before it parses or trains anything."""

import logging
from pathlib import Path

from hf_relx.data.errors import InputError
from hf_relx.models.modeling import RelxModel
from hf_relx.models.processing import RelxProcessor
from hf_relx.models.tagging import BUNDLED_TAGGER, Tagger
from hf_relx.text.candidates import find_candidates
from hf_relx.text.parsing import require_spacy_pipeline
from hf_relx.text.reach import describe_reach, out_of_reach

from .options import TrainingOptions
from .tasks import Task

logger = logging.getLogger(__name__)


def check_setup(model: RelxModel, processor: RelxProcessor, options: TrainingOptions) -> None:
    config = model.config
    if processor.needs:
        require_spacy_pipeline(config.spacy_pipeline)
    if config.adversary_weight and len(config.schemas) < 2:
        raise InputError("adversary_weight needs two corpora or more: the discriminator tells them apart")
    if options.freeze_encoder and not options.init_from:
        raise InputError("freeze_encoder needs init_from, or the encoder would stay random")
    if (config.adversary_weight or options.freeze_encoder) and not model.encoder_parameters():
        raise InputError(f"{config.family} shares nothing between schemas, so it has no encoder to freeze or confuse")


def attach_tagger(model: RelxModel, options: TrainingOptions) -> Tagger | None:
    """Check that the tagger suits the model, and name it in the config. One in a local folder is copied in."""
    if not options.tagger:
        if options.entity_types:
            raise InputError("entity_types maps a tagger's types, so it needs a tagger")
        return None
    tagger = Tagger(options.tagger, options.entity_types, model.config)
    model.config.tagger = BUNDLED_TAGGER if Path(options.tagger).exists() else options.tagger
    model.config.entity_type_map = options.entity_types
    return tagger


def survey(task: Task, processor: RelxProcessor) -> int:
    """Report what the task's settings cannot reach, note in its schema what it never sees, and count its pairs."""
    schema, pairs, related = task.schema, 0, 0
    for record in task.train:
        for passage in find_candidates(record, processor.budget).passages:
            pairs += len(passage.pairs)
            related += sum(pair.relation is not None for pair in passage.pairs)
    for split, records in {"train": task.train, "validation": task.validation, **task.tests}.items():
        if records:
            unreached = out_of_reach(records, schema.symmetric, types=schema.types, budget=processor.budget)
            level = logging.WARNING if unreached else logging.INFO
            logger.log(level, "%s, %s: %s", schema.name, split, describe_reach(unreached, records))
    if not related:
        raise InputError(
            f"{schema.name}: no training relation is between a candidate pair. Candidates are the mentions of one "
            "sentence, or a record's 'pairs'"
        )
    logger.info("%s: training on %d records, %d pairs, %d related", schema.name, len(task.train), pairs, related)
    schema.needs_pairs = related == pairs
    if schema.needs_pairs:
        logger.warning(
            "%s has no unrelated pair, so its head will label only the 'pairs' that records list", schema.name
        )
    typed = all(entity.get("type") for record in task.train for entity in record["entities"])
    schema.saw_untyped = not typed or processor.config.entity_tags != "gold"
    return pairs
