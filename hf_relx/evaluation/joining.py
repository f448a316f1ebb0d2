"""Give each gold record the prediction that was made for it."""

import reprlib
from collections.abc import Iterable

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

_QUOTED_CHARACTERS = 30


def join(gold: Iterable[Record], predicted: Iterable[Record]) -> list[tuple[Record, Record | None]]:
    """Join by id, in gold's order. A prediction for another record or another text is refused."""
    gold_by_id, predicted_by_id = _by_id(gold, "gold"), _by_id(predicted, "predicted")
    for name, record in predicted_by_id.items():
        if name not in gold_by_id:
            raise InputError(
                f"predicted record {name!r} is not in the gold data, whose ids are {reprlib.repr(list(gold_by_id))}"
            )
        if record["text"] != gold_by_id[name]["text"]:
            raise InputError(f"record {name!r}: {_difference(gold_by_id[name]['text'], record['text'])}")
    return [(record, predicted_by_id.get(name)) for name, record in gold_by_id.items()]


def _by_id(records: Iterable[Record], side: str) -> dict[str, Record]:
    by_id: dict[str, Record] = {}
    for record in records:
        name = str(record["id"])
        if name in by_id:
            raise InputError(f"two {side} records have the id {name!r}; scoring joins records by id")
        by_id[name] = record
    return by_id


def _difference(gold: str, predicted: str) -> str:
    shorter = min(len(gold), len(predicted))
    start = next((index for index in range(shorter) if gold[index] != predicted[index]), shorter)
    quoted = slice(start, start + _QUOTED_CHARACTERS)
    return (
        f"the texts differ from character {start}, where gold has {gold[quoted]!r} "
        f"and the prediction has {predicted[quoted]!r}"
    )
