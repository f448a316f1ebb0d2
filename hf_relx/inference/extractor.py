"""A loaded model that takes texts and records. `hf_relx.Extractor` and the pipeline are both one of these."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypedDict, Unpack

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.features.featurizer import Featurizer
from hf_relx.inference.backend import Backend
from hf_relx.inference.extraction import Extraction
from hf_relx.inference.taggers import Labeller, Tagger, TaggerSource, choose_tagger

_REMEMBERED_TAGGERS = 4


class ExtractionOptions(TypedDict, total=False):
    # The head to use, if the model has several.
    schema: str | None
    # Keep the relations that score at least this, in place of the threshold that training fitted.
    threshold: float | None
    # Use the lowest threshold that was this precise on validation data.
    min_precision: float | None
    # Finds the mentions of inputs that have none, in place of the model.
    tagger: TaggerSource | None
    # Renames the tagger's types, and drops those that it does not name.
    entity_types: Mapping[str, str] | None


class BaseExtractor:
    def __init__(
        self,
        featurizer: Featurizer,
        backend: Backend,
        open_hub_tagger: Callable[[str], Labeller],
        tagger_folder: Path | None = None,
        **options: Unpack[ExtractionOptions],
    ) -> None:
        """`tagger_folder` holds the tagger that travels with the model, if one does."""
        self.featurizer, self.backend, self.settings = featurizer, backend, featurizer.settings
        self.options = checked_names(options)
        self._open_hub_tagger, self._tagger_folder = open_hub_tagger, tagger_folder
        self._taggers: list[tuple[object, Tagger | None]] = []

    def predict(self, inputs: object, **options: Unpack[ExtractionOptions]) -> Record | list[Record] | Iterator[Record]:
        """Find the relations in a string or a record, or in many of them.

        A list, a `Dataset` or a `DataFrame` gives a list, and an iterator gives an iterator. A record that has
        `entities` keeps them; anything else gets them from the model.

        >>> extractor.predict("Ida Voss founded Pike & Reed.")["relations"]
        [{'head': 0, 'tail': 1, 'type': 'founded', 'score': 0.97}]
        """
        return self.extraction(**options).predict(inputs)

    def extraction(self, **options: Unpack[ExtractionOptions]) -> Extraction:
        """What runs under these options, which override those given at loading."""
        chosen = self.options.copy()
        if any(options.get(name) is not None for name in ("threshold", "min_precision")):
            chosen["threshold"] = chosen["min_precision"] = None
        chosen.update(checked_names(options))
        return Extraction(
            self.featurizer,
            self.backend,
            schema=chosen.get("schema"),
            tagger=self._tagger(chosen.get("tagger"), chosen.get("entity_types")),
            threshold=chosen.get("threshold"),
            min_precision=chosen.get("min_precision"),
        )

    def _tagger(self, source: TaggerSource | None, mapping: Mapping[str, str] | None) -> Tagger | None:
        """Kept from call to call, since a tagger takes seconds to load."""
        key = source, repr(mapping)
        for known, tagger in self._taggers:
            if known == key:
                return tagger
        tagger = choose_tagger(source, mapping, self.settings, self._tagger_folder, self._open_hub_tagger)
        self._taggers = [(key, tagger), *self._taggers][:_REMEMBERED_TAGGERS]
        return tagger


def checked_names(options: ExtractionOptions) -> ExtractionOptions:
    known = ExtractionOptions.__annotations__
    if unknown := options.keys() - known.keys():
        raise InputError(f"unknown option {min(unknown)!r}; there are {', '.join(known)}")
    return options
