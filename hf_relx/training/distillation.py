"""Have a teacher model label more text, for a smaller model to learn from."""

import logging
from collections.abc import Sequence

from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.overlap import records_sharing_text, text_key
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record, without_mentions
from hf_relx.inference.batching import in_chunks
from hf_relx.prediction.extractor import Extractor
from hf_relx.training.tasks import Task

logger = logging.getLogger(__name__)

# A mention that the teacher doubts and does not relate is more often wrong than right.
_LOWEST_MENTION_SCORE = 0.5


def add_model_labels(
    tasks: Sequence[Task], teacher: str, corpora: Sequence[Corpus], protected: Sequence[Record], main_schema: str | None
) -> None:
    """Give the main task the teacher's labels for all of the corpora's text that nothing is scored on."""
    if main_schema is None and len(tasks) > 1:
        raise InputError("with several schemas, name the one that the teacher labels for with --main_schema")
    task = next(task for task in tasks if main_schema in (None, task.name))
    extractor = Extractor.from_pretrained(teacher)
    names = [head.schema.name for head in extractor.settings.heads]
    extraction = extractor.extraction(schema=task.name if task.name in names else None)
    schema = extraction.head.schema
    if unknown := [kind for kind in schema.types if kind not in task.head.schema.types]:
        raise InputError(
            f"the teacher must have been trained on {task.name}'s schema, which lacks {', '.join(unknown)}"
        )
    if not extraction.reads_raw_text:
        raise InputError(f"the teacher {teacher} cannot find mentions, so it cannot label raw text")

    records = [
        without_mentions(record)
        for corpus in corpora
        for split in corpus.splits
        for record in corpus.records(split, for_prediction=True)
    ]
    kept = _apart_from(records, [*protected, *(record for each in tasks for record in each.held_out)])
    logger.info(
        "%s: the teacher labels %d records; left out %d whose text stands in validation or test data",
        *(task.name, len(kept), len(records) - len(kept)),
    )
    for chunk in in_chunks(kept):
        task.model_labelled += map(_confident, extraction(chunk))


def _apart_from(records: list[Record], held_out: list[Record]) -> list[Record]:
    leaks, texts = set(map(id, records_sharing_text(records, held_out))), {text_key(r["text"]) for r in held_out}
    return [record for record in records if id(record) not in leaks and text_key(record["text"]) not in texts]


def _confident(prediction: Record) -> Record:
    related = {relation[side] for relation in prediction["relations"] for side in ("head", "tail")}
    entities = prediction["entities"]
    kept = [i for i, entity in enumerate(entities) if i in related or entity.get("score", 1) >= _LOWEST_MENTION_SCORE]
    position = {old: new for new, old in enumerate(kept)}
    prediction["entities"] = [entities[index] for index in kept]
    for relation in prediction["relations"]:
        relation["head"], relation["tail"] = position[relation["head"]], position[relation["tail"]]
    return prediction
