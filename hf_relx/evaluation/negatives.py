"""Remove the labels that mean no relation from records that users give to be scored."""

from collections.abc import Collection, Iterable

from hf_relx.data.errors import InputError
from hf_relx.data.labels import means_no_relation, without_negative_labels
from hf_relx.data.record import Record


class NegativeLabels:
    """Removes them from one source of records after another, and remembers which it found for the protocol."""

    def __init__(self, declared: Collection[str] | None) -> None:
        self._declared = declared
        self._found: set[str] = set()

    def removed_from(self, records: Iterable[Record], source: str) -> list[Record]:
        cleaned = []
        for record in records:
            try:
                cleaned.append(without_negative_labels(record, self._declared))
            except InputError as error:
                raise InputError(f"{source}, record {record['id']!r}: {error}") from None
            labels = {relation["type"] for relation in record["relations"]}
            self._found.update(label for label in labels if means_no_relation(label, self._declared))
        return cleaned

    def protocol(self) -> list[str]:
        return [f"read as no relation: {', '.join(map(repr, sorted(self._found)))}"] if self._found else []
