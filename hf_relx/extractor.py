"""`hf_relx.Extractor`: a saved model, ready to predict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, SupportsIndex, TypedDict, Unpack, get_args

from hf_relx.data.digest import checksum, digest, files_stamp
from hf_relx.data.errors import InputError
from hf_relx.data.processes import use_one_thread_if_forked
from hf_relx.data.record import Record
from hf_relx.extraction.backend import Backend
from hf_relx.extraction.predictor import HeadPredictor
from hf_relx.extraction.screening import Screen, screening_head
from hf_relx.extraction.taggers import Labeller, Tagger, TaggerSource, choose_tagger
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.assets import Assets, read_checksums
from hf_relx.hub.bundling import IS_INSTALLED
from hf_relx.hub.files import CONFIG_FILE, HUB_OPTIONS, ModelSource, weight_files

Precision = Literal["no", "bf16", "fp16"]

# How many taggers an extractor keeps open, and how many unpickled models a process does.
_KEPT_OPEN = 4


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
    # A faster model, which picks the sentences to read of inputs that have no mentions.
    screen: str | Path | None


@dataclass(frozen=True)
class Reference:
    """What opens the same model in the same way in another process."""

    name: str
    options: dict[str, Any] = field(hash=False)
    # A digest of the model, and of the screen and the tagger that the options name.
    content: str


class Extractor:
    """Finds mentions and relations in text.

    >>> extractor = Extractor.from_pretrained("runs/mine")
    >>> records = extractor.predict(["Ida Voss founded Pike & Reed.", "She lives in Oslo."])
    """

    def __init__(
        self, settings: ModelSettings, assets: Assets, backend: Backend, **options: Unpack[ExtractionOptions]
    ) -> None:
        self.settings, self.featurizer, self.backend = settings, Featurizer(settings, assets.texts), backend
        self.options, self._tagger_folder = checked_options(options), assets.tagger_folder
        self.reference: Reference | None = None
        self._hub_access: dict[str, Any] = {}
        self._taggers: list[tuple[object, Tagger | None]] = []
        self._screens: dict[tuple[str, int], Screen] = {}

    @classmethod
    def from_pretrained(
        cls, name: str | Path, *, device: str | None = None, mixed_precision: Precision = "no", **options: Any
    ) -> "Extractor":
        """Open a model folder or a Hub id, exported or not. No code from it is run.

        `options` are those of `predict`, as its defaults, and the Hub's, such as `revision` and `token`. The device
        is a GPU if there is one; an exported model runs on the CPU.
        """
        if mixed_precision not in get_args(Precision):
            raise InputError(f"mixed_precision must be no, bf16 or fp16, not {mixed_precision!r}")
        use_one_thread_if_forked()
        options = _with_absolute_paths(options)
        source = ModelSource(name, options)
        settings, defaults = source.settings(), {key: options[key] for key in options if key not in HUB_OPTIONS}
        # Each back end is imported only when it is needed: torch takes seconds, and may not be installed.
        if not settings.exported_as:
            from hf_relx.models.glue.backend import TorchBackend

            backend = TorchBackend.open(source, device, mixed_precision)
            extractor = cls(settings, backend.model.assets, backend, **defaults)
        elif str(device or "cpu").startswith("cpu") and mixed_precision == "no":
            from hf_relx.extraction.onnx_backend import OnnxBackend

            extractor = cls(settings, Assets.load(source, settings), OnnxBackend.open(source, settings), **defaults)
        else:
            raise InputError(f"{name} is exported, so it runs on the CPU in the precision that it was exported in")
        extractor._hub_access = {key: options.get(key) for key in ("token", "cache_dir", "local_files_only")}
        options |= {"device": device, "mixed_precision": mixed_precision}
        extractor.reference = _reference_to(source, options, extractor._hub_access)
        return extractor

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A pipeline's extractor wraps a model in memory, and so has no reference."""
        return (_reopened, (self.reference,)) if self.reference else super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        """Open screens and taggers cannot be pickled, and a copy opens its own."""
        return vars(self) | {"_screens": {}, "_taggers": []}

    def predict(self, inputs: object, **options: Unpack[ExtractionOptions]) -> Record | list[Record] | Iterator[Record]:
        """Find the relations in a string or a record, or in many of them.

        A list, a `Dataset` or a `DataFrame` gives a list, and an iterator gives an iterator. A record that has
        `entities` keeps them; anything else gets them from the model.

        >>> extractor.predict("Ida Voss founded Pike & Reed.")["relations"]
        [{'head': 0, 'tail': 1, 'type': 'founded', 'score': 0.97}]
        """
        return self.predictor(**options).predict(inputs)

    def predictor(self, **options: Unpack[ExtractionOptions]) -> HeadPredictor:
        """What runs under these options, which override those given at loading."""
        use_one_thread_if_forked()
        chosen = self.options.copy()
        if any(options.get(name) is not None for name in ("threshold", "min_precision")):
            chosen["threshold"] = chosen["min_precision"] = None
        chosen.update(checked_options(options))
        screen = chosen.get("screen")
        return HeadPredictor(
            self.featurizer,
            self.backend,
            schema=chosen.get("schema"),
            tagger=self._tagger(chosen.get("tagger"), chosen.get("entity_types")),
            screen=self._screen(str(screen), self.settings.head_index(chosen.get("schema"))) if screen else None,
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
        self._taggers = [(key, tagger), *self._taggers][:_KEPT_OPEN]
        return tagger

    def _open_hub_tagger(self, name: str) -> Labeller:
        from hf_relx.models.glue.hub_models import HubLabeller

        return HubLabeller(name, device=self.backend.device)

    def _screen(self, name: str, head_index: int) -> Screen:
        if (name, head_index) not in self._screens:
            if not IS_INSTALLED:
                raise InputError("a screen needs the package hf_relx, since a model's own code runs no other model")
            settings = ModelSource(name, self._hub_access).settings()
            head = screening_head(settings, self.settings, self.settings.heads[head_index])
            device = None if settings.exported_as else self.backend.device
            fast = Extractor.from_pretrained(name, device=device, **self._hub_access)
            self._screens[name, head_index] = Screen(fast.predictor(schema=head.schema.name))
        return self._screens[name, head_index]


def checked_options(options: ExtractionOptions) -> ExtractionOptions:
    known = ExtractionOptions.__annotations__
    if unknown := options.keys() - known.keys():
        raise InputError(f"unknown option {min(unknown)!r}; there are {', '.join(known)}")
    return _with_absolute_paths(options)


def _reference_to(source: ModelSource, options: dict[str, Any], hub_access: dict[str, Any]) -> Reference:
    kept = {key: value for key, value in options.items() if key not in ("token", "force_download")}
    content = [_content_of(source)]
    if screen := kept.get("screen"):
        content.append(_content_of(ModelSource(screen, hub_access)))
    if isinstance(tagger := kept.get("tagger"), Path):
        content.append(files_stamp(tagger))
    return Reference(str(_absolute(source.name)), kept, digest(content))


def _with_absolute_paths(options: Any) -> Any:
    """A screen or a tagger is opened on first use, when the working folder may be another."""
    return options | {key: _absolute(options[key]) for key in ("screen", "tagger", "cache_dir") if key in options}


def _absolute(name: object) -> object:
    """What names no local file stays as it is."""
    return Path(name).absolute() if name and isinstance(name, str | Path) and Path(name).exists() else name


def _content_of(source: ModelSource) -> str:
    """The same for every copy of a model. Opening it checks the files against the checksums that it lists."""
    weights = read_checksums(source) or list(map(checksum, weight_files(source.require(CONFIG_FILE).parent)))
    return digest([source.read_json(CONFIG_FILE), weights])


@lru_cache(maxsize=_KEPT_OPEN)
def _reopened(reference: Reference) -> Extractor:
    extractor = Extractor.from_pretrained(reference.name, **reference.options)
    if extractor.reference != reference:
        raise InputError(f"{reference.name}, its screen or its tagger has changed since it was opened; open it again")
    return extractor
