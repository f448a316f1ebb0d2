"""Have a teacher model label more text, for a smaller model to learn from."""

import logging
from collections.abc import Sequence

from hf_relx.corpora.corpus import Corpus
from hf_relx.corpora.overlap import records_sharing_text, text_key
from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.data.record import Record, without_mentions
from hf_relx.inference.batching import in_chunks
from hf_relx.prediction.extractor import Extractor
from hf_relx.text.layout import sentences_of
from hf_relx.training.heads import entity_types_in
from hf_relx.training.tasks import Task

logger = logging.getLogger(__name__)

# A mention that the teacher doubts and does not relate is more often wrong than right.
_LOWEST_MENTION_SCORE = 0.5
# A pass reads about this much of the user's labelled text for each character of the teacher's.
_OWN_TO_MODEL_LABELLED = 0.5
# More would have a small corpus learnt by heart.
_MOST_REPEATS = 4


def add_model_labels(
    tasks: Sequence[Task], teacher: str, corpora: Sequence[Corpus], protected: Sequence[Record], main_schema: str | None
) -> None:
    """Give the main task the teacher's labels for all of the corpora's text that nothing is scored on."""
    if main_schema is None and len(tasks) > 1:
        raise InputError("with several schemas, name the one that the teacher labels for with --main_schema")
    task = next(task for task in tasks if main_schema in (None, task.name))
    extractor = Extractor.from_pretrained(teacher)
    names = [head.schema.name for head in extractor.settings.heads]
    if len(names) > 1 and task.name not in names:
        raise InputError(f"the teacher has the schemas {', '.join(names)}; say which with --data NAME=CORPUS")
    extraction = extractor.extraction(schema=task.name if len(names) > 1 else None)
    relation_types = _spellings(extraction.head.schema.types, task.head.schema.types, task.name)
    teachers_entity_types = extractor.settings.entity_types_of(extraction.head)
    entity_types = _spellings(teachers_entity_types, entity_types_in(task.train), task.name)
    if not extraction.reads_raw_text:
        raise InputError(f"the teacher {teacher} cannot find mentions, so it cannot label raw text")

    records = [
        without_mentions(record)
        for corpus in corpora
        for split in corpus.splits
        for record in corpus.records(split, for_prediction=True)
    ]
    kept = _apart_from(records, [*protected, *(record for each in tasks for record in each.held_out)], task.language)
    logger.info(
        "%s: the teacher labels %d records; left out %d whose text stands in validation or test data",
        *(task.name, len(kept), len(records) - len(kept)),
    )
    for chunk in in_chunks(kept):
        for prediction in extraction(chunk):
            task.model_labelled.append(_confident(_respelled(prediction, relation_types, entity_types)))
    task.repeats = _own_repeats(task)
    if task.repeats > 1:
        logger.info("%s: each pass reads its own %d records %d times", task.name, len(task.train), task.repeats)


def _own_repeats(task: Task) -> int:
    own, labelled = (sum(len(record["text"]) for record in records) for records in (task.train, task.model_labelled))
    return min(max(round(_OWN_TO_MODEL_LABELLED * labelled / own), 1), _MOST_REPEATS)


def _spellings(teachers: Sequence[str], own: Sequence[str], schema: str) -> dict[str, str]:
    """The student's spelling of each of the teacher's types."""
    by_key = {spelling_key(name): name for name in own}
    if unknown := [name for name in teachers if spelling_key(name) not in by_key]:
        raise InputError(f"the teacher must have been trained on {schema}'s schema, which lacks {', '.join(unknown)}")
    return {name: by_key[spelling_key(name)] for name in teachers}


def _respelled(prediction: Record, relation_types: dict[str, str], entity_types: dict[str, str]) -> Record:
    for relation in prediction["relations"]:
        relation["type"] = relation_types[relation["type"]]
    for entity in prediction["entities"]:
        if "type" in entity:
            entity["type"] = entity_types.get(entity["type"], entity["type"])
    return prediction


def _apart_from(records: list[Record], held_out: list[Record], language: str) -> list[Record]:
    """Unlabelled text is cheap, so here a sentence that holds a pair of mentions counts however short it is."""
    leaks = set(map(id, records_sharing_text(records, held_out)))
    scored = {text_key(record["text"]) for record in held_out}
    for record in held_out:
        for start, end in sentences_of(record, language):
            if sum(start <= entity["start"] < end for entity in record["entities"]) > 1:
                scored.add(text_key(record["text"][start:end]))

    def holds_scored_text(record: Record) -> bool:
        spans = [(0, len(record["text"])), *sentences_of(record, language)]
        return any(text_key(record["text"][start:end]) in scored for start, end in spans)

    return [record for record in records if id(record) not in leaks and not holds_scored_text(record)]


def _confident(prediction: Record) -> Record:
    related = {relation[side] for relation in prediction["relations"] for side in ("head", "tail")}
    entities = prediction["entities"]
    kept = [i for i, entity in enumerate(entities) if i in related or entity.get("score", 1) >= _LOWEST_MENTION_SCORE]
    position = {old: new for new, old in enumerate(kept)}
    prediction["entities"] = [entities[index] for index in kept]
    for relation in prediction["relations"]:
        relation["head"], relation["tail"] = position[relation["head"]], position[relation["tail"]]
    return prediction
