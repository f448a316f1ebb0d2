"""A model's settings from the options of a run, and from those of the model that it starts from."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hf_relx.data.errors import InputError
from hf_relx.data.options import declared_options
from hf_relx.data.schema import HeadSettings
from hf_relx.features.family_settings import FAMILY_SETTINGS, CnnSettings, FamilySettings, FcmSettings, SpanSettings
from hf_relx.features.featurizer import ENCODINGS
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.files import ModelSource
from hf_relx.training.options import DEFAULT_MODEL, FINDER, TrainingOptions, is_option_of

Settings = TypeVar("Settings", bound=FamilySettings | ModelSettings)


def chosen_settings(options: TrainingOptions) -> ModelSettings:
    """All that the options decide before any data is read. It has a finder, in case one is needed."""
    given = options.model_options
    if options.init_from:
        base = ModelSource(options.init_from).settings()
        if options.model not in (None, base.family):
            raise InputError(f"model is {options.model}, but {options.init_from} is a {base.family} model")
        start = replace(base, heads=[], adversary_weight=0.0, tagger=None, entity_type_map=None)
    else:
        start = ModelSettings(
            members=[FAMILY_SETTINGS[family]() for family in _families(options.model or DEFAULT_MODEL)]
        )
    is_fixed, used = bool(options.init_from), set[str]()
    # A base without word vectors may need some for a new mention finder.
    unsettled = () if start.word_table_shape else ("word_vectors", "max_vectors")
    settings = _with_options(start, given, [""], used, is_fixed=is_fixed, unsettled=unsettled)
    settings.members = [
        _with_options(member, given, ["", f"{member.family}."], used, is_fixed=is_fixed) for member in start.members
    ]
    if settings.span_encoder is None:
        finder = start.finder or CnnSettings(finds_mentions=True)
        settings.finder = _with_options(finder, given, [f"{FINDER}."], used, is_fixed=start.finder is not None)
    if unused := sorted(given.keys() - used):
        owners = [family for family in FAMILY_SETTINGS if is_option_of([family], unused[0])]
        raise InputError(f"{settings.family} has no option {unused[0]}; it goes with --model {' or '.join(owners)}")
    if sum(isinstance(member, SpanSettings) for member in settings.members) > 1:
        raise InputError("cnn and transformer cannot be in one sum: one counts words and the other pieces")
    if len({member.templates for member in settings.members if isinstance(member, FcmSettings)}) > 1:
        raise InputError("the members of a sum read the same features, so their templates must be the same")
    return settings


def with_heads(chosen: ModelSettings, heads: list[HeadSettings], options: TrainingOptions) -> ModelSettings:
    """Settle what depends on the data. A model that starts from another keeps that one's settings."""
    settings = replace(chosen, heads=heads)
    if settings.span_encoder:
        encoder = replace(settings.span_encoder, finds_mentions=settings.finds_mentions)
        encoder.pools_entities = any(head.relates_entities for head in heads)
        # Rivals must be scored together, and only then does a step take all of a passage's pairs, and those few.
        encoder.weighs_rivals = encoder.finds_mentions and not encoder.pools_entities
        settings.members = [encoder]
    if not settings.finds_mentions:
        settings.finder = None
    for member in settings.members:
        member.fit_to([head.schema for head in heads])
    if settings.entity_tags != "gold":
        for head in heads:
            head.provenance.saw_untyped, head.schema.argument_types = True, {}
    if not options.init_from:
        if not settings.joint_encoder:
            settings.members = [_for_pairs_alone(member, options.model_options) for member in settings.members]
        encodings = [ENCODINGS[member.family](member, settings, {}) for member in settings.members]
        # Only English has a tokenizer of spaCy's that is sure to work without the language's pipeline.
        wants_spacy = [each.needs or (each.treebank_words and settings.language_code == "en") for each in encodings]
        settings.words = "spacy" if any(wants_spacy) else "plain"
    elif settings.joint_encoder:
        settings.words = "plain"
    return settings


def public_name(source: str) -> str:
    """A saved model holds no local path."""
    return Path(source).resolve().name if Path(source).exists() else source


def _for_pairs_alone(member: FamilySettings, given: Mapping[str, object]) -> FamilySettings:
    changed = replace(member)
    for name, value in member.for_pairs_alone.items():
        if name not in given and f"{member.family}.{name}" not in given:
            setattr(changed, name, value)
    return changed


def _families(model: str) -> list[str]:
    families = model.split("+")
    if set(families) - set(FAMILY_SETTINGS) or len(set(families)) < len(families):
        raise InputError(f"model cannot be {model!r}: choose from {', '.join(FAMILY_SETTINGS)}, or join several with +")
    return families


def _with_options(
    settings: Settings,
    given: Mapping[str, object],
    prefixes: list[str],
    used: set[str],
    *,
    is_fixed: bool,
    unsettled: Collection[str] = (),
) -> Settings:
    """A copy under the given options, of which a later prefix wins. Their names are added to `used`."""
    changed = replace(settings)
    for name, declared in declared_options(type(settings)).items():
        for key in (prefix + name for prefix in prefixes):
            if key not in given:
                continue
            used.add(key)
            value, before = given[key], getattr(settings, name)
            if not is_fixed or name in unsettled or declared.metadata.get("adjustable"):
                setattr(changed, name, value)
            elif (public_name(value) if isinstance(value, str) else value) != before:
                raise InputError(f"{key} cannot change: the model to start from has {before!r}")
    return changed
