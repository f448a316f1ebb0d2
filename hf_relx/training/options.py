"""The options of a training run, from flags, a recipe or Python, and their checks."""

import difflib
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import yaml

from hf_relx.data.errors import InputError
from hf_relx.models.configuration import FAMILY_CONFIGS, option

DEFAULT_MODEL = "lrfcm+loglinear"
Share = Annotated[float, pydantic.Field(gt=0, le=1)]
Weight = Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False)]


@dataclass
class TrainingOptions:
    """Options that mean the same for every family. The families' own are in `model_options`."""

    data: list[str] | None = option(None, "corpora, each [NAME=][FORMAT:]PATH; each gets a head of its own")
    output_dir: str | None = option(None, "the model folder to write")
    model: str | None = option(None, f"{', '.join(FAMILY_CONFIGS)}, or several joined by + (default: {DEFAULT_MODEL})")
    symmetric: list[str] | None = option(None, "relation types that have no direction")
    reader_options: dict[str, Any] | None = option(None, "KEY=VALUE for every reader, or NAME.KEY=VALUE for one corpus")
    seed: int = option(0, "seeds the weights, the order of batches and dropout, but no split", ge=0, lt=2**31)
    num_train_epochs: int | None = option(None, "the most epochs (default: the family's)", ge=1)
    batch_size: int | None = option(None, "pairs in a step, over all processes (default: the family's)", ge=1)
    patience: int = option(5, "stop after this many epochs without a better validation score", ge=1)
    averaging: float | None = option(None, "validate a running mean of the epochs' weights with this decay", ge=0, lt=1)
    max_margin: float = option(1.0, "how far validation may lower the no-relation logit, to gain recall", ge=0)
    validation_share: float = option(0.1, "documents held out of a corpus with no validation split", gt=0, lt=1)
    train_fraction: Share | dict[str, Share] = option(1.0, "the share of training documents to use, or NAME=SHARE")
    data_seed: int = option(0, "chooses the documents of train_fraction")
    loss_weights: dict[str, Weight] | None = option(None, "NAME=WEIGHT; unnamed schemas share what is left of 1")
    main_schema: str | None = option(None, "the schema whose validation F1 chooses the epoch (default: the mean)")
    leave_out: list[str] | None = option(None, "corpora whose validation and test text must not be trained on")
    keep_overlap: bool = option(False, "train even on text that stands in another corpus's validation or test split")
    init_from: str | None = option(None, "a model whose encoder to start from")
    freeze_encoder: bool = option(False, "train only the heads")
    tagger: str | None = option(None, "the entity tagger to save with the model: a Hub id or a spaCy pipeline")
    entity_types: dict[str, str] | None = option(None, "THEIRS=OURS: the tagger's types as the model's")
    credit: str | None = option(None, "who made the data, and its licence, for the model card")
    score_splits: list[Literal["train", "test"]] | None = option(None, "what the finished model is scored on (test)")
    mixed_precision: str = option(
        "auto", "auto is bf16 where the family and the hardware gain by it", choices=("auto", "no", "bf16", "fp16")
    )
    num_workers: int | None = option(None, "processes that parse and encode (default: one a thread)", ge=1)
    checkpoint_steps: int = option(2000, "save a checkpoint this often, and after each epoch", ge=1)
    report_to: list[str] | None = option(None, "Accelerate's trackers, such as tensorboard")
    overwrite: bool = option(False, "replace a finished model, or checkpoints made with other options")
    push_to_hub: str | None = option(None, "the Hub repository to upload the finished model to")
    public: bool = option(False, "make a new Hub repository public")

    model_options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_mapping(cls, given: Mapping[str, Any], source: str = "options") -> "TrainingOptions":
        """Check names, types and ranges. A family's option may be written `family.option` to reach only that one."""
        known = option_fields()
        options = cls()
        for name, value in given.items():
            if name not in known:
                close = difflib.get_close_matches(str(name), known, n=1)
                raise InputError(f"{source}: there is no option {name!r}" + (f"; is it {close[0]}?" if close else ""))
            if value is not None:
                value = _checked(known[name], value, f"{source}: {name}")
                if hasattr(options, name):
                    setattr(options, name, value)
                else:
                    options.model_options[name] = value
        return options

    def local_sources(self) -> list[Path]:
        """The files and folders, other than corpora, that the model is made from."""
        names = [value for name, value in self.model_options.items() if name.endswith(("word_vectors", "backbone"))]
        return [Path(name) for name in (self.init_from, self.tagger, *names) if name and Path(name).exists()]


def declared_options(owner: type) -> dict[str, Field]:
    return {declared.name: declared for declared in fields(owner) if "help" in declared.metadata}


def option_fields() -> dict[str, Field]:
    """Every option by name: the trainer's, then the families'."""
    known = declared_options(TrainingOptions)
    for family, config_class in FAMILY_CONFIGS.items():
        for name, declared in declared_options(config_class).items():
            known.setdefault(name, declared)
            known[f"{family}.{name}"] = declared
    return known


def is_replaced(name: str, later: Mapping[str, Any]) -> bool:
    """Whether later options set this one, by its own name or without its family's."""
    return name in later or str(name).rpartition(".")[2] in later


def overridden(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Later options win. Reader options are merged one by one, so giving one does not drop the others."""
    merged = {name: value for name, value in earlier.items() if not is_replaced(name, later)} | dict(later)
    if all(isinstance(given.get("reader_options"), dict) for given in (earlier, later)):
        merged["reader_options"] = _merged(earlier["reader_options"], later["reader_options"])
    return merged


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    nested = [key for key in later if isinstance(later[key], dict) and isinstance(earlier.get(key), dict)]
    return earlier | later | {key: earlier[key] | later[key] for key in nested}


def read_recipe(path: str) -> dict[str, Any]:
    try:
        recipe = yaml.safe_load(Path(path).read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{path}: a recipe must map option names to values")
    return recipe


def _checked(declared: Field, value: Any, place: str) -> Any:
    limits = {key: limit for key, limit in declared.metadata.items() if key not in ("help", "choices", "adjustable")}
    kind: Any = declared.type
    if choices := declared.metadata.get("choices"):
        # YAML reads a bare `no` as false.
        kind, value = Literal[choices], "no" if value is False else value
    if isinstance(value, list | tuple):
        value = [str(item) if isinstance(item, Path) else item for item in value]
    elif isinstance(value, Path):
        value = str(value)
    if isinstance(value, str) and value.startswith("~/"):
        value = str(Path(value).expanduser())
    if isinstance(value, str) and str(kind).startswith("list"):
        value = [value]
    settings = pydantic.ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    try:
        return pydantic.TypeAdapter(Annotated[kind, pydantic.Field(**limits)], config=settings).validate_python(value)
    except pydantic.ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise InputError(f"{place} cannot be {value!r}: {cause[0].lower()}{cause[1:]}") from None
