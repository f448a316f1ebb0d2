"""The model card, from a model's settings and its run's results. Neither holds a path or a sentence from the data."""

import re
from pathlib import Path

from huggingface_hub import CardData, EvalResult, ModelCard, ModelCardData

from hf_relx.data.errors import InputError
from hf_relx.data.rendering import render
from hf_relx.data.results import RunResults, shown_splits
from hf_relx.data.scores import Scores
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.files import CARD_FILE

# A format that one corpus alone is in says whose work it is.
_CREDITS = {
    "ace2005": "ACE 2005 (Walker et al. 2006), under licence from the Linguistic Data Consortium",
    "ere": "DEFT ERE, under licence from the Linguistic Data Consortium",
}
_LICENSES = re.compile(
    r"mit|isc|zlib|ncsa|wtfpl|unlicense|postgresql|other|unknown|gemma|gfdl|odbl|odc-by|pddl|c-uda|ms-pl|lppl-1\.3c"
    r"|(apache|artistic|ecl|etalab|mpl)-2\.0|(afl|agpl|osl)-3\.0|(bsl|cc0|cdla-sharing)-1\.0|ofl-1\.1|eupl-1\.[12]"
    r"|(epl|cdla-permissive)-[12]\.0|gpl(-[23]\.0)?|lgpl(-2\.1|-3\.0|-lr)?|bsd(-2-clause|-3-clause(-clear)?)?"
    r"|cc|cc-by(-nc)?(-nd|-sa)?-(2\.0|2\.5|3\.0|4\.0)|llama\d(\.\d)?|openmdw-1\.[01]|apple-(amlr|ascl)"
    r"|openrail(\+\+)?|(bigscience|bigcode|creativeml)-openrail-m|bigscience-bloom-rail-1\.0"
)
_LANGUAGE = re.compile(r"[a-z]{2,3}|multilingual")
_EXAMPLE_TEXT = "Ida Voss works for Delta Mills."

_Splits = dict[str, Scores]


def check_metadata(license: str | None, settings: ModelSettings) -> None:
    """The Hub would refuse these only when the finished model is uploaded."""
    if license and not _LICENSES.fullmatch(license.lower()):
        raise InputError(
            f"license cannot be {license!r}: give an identifier that the Hub lists, such as mit, apache-2.0, "
            "cc-by-4.0 or other (https://huggingface.co/docs/hub/repositories-licenses)"
        )
    if not _LANGUAGE.fullmatch(settings.language_code):
        raise InputError(f"language cannot be {settings.language!r}: give its ISO 639 code, such as en, de or pt-BR")


def write_card(folder: Path, featurizer: Featurizer, results: RunResults, *, name: str) -> None:
    settings = featurizer.settings
    shown = {schema: shown_splits(splits) for schema, splits in results["scores"].items()}
    parser = settings.parser if featurizer.analyser.needs else None
    card = _card(settings, name, _metadata(settings, results, shown, name), results=results, shown=shown, parser=parser)
    (folder / CARD_FILE).write_text(card, encoding="utf-8")


def exported_card(original: str, settings: ModelSettings, *, name: str) -> str:
    """`original` is the text of the model's card, which its owner may have edited, or empty if it has none."""
    card = ModelCard(original or "---\ntags: [hf_relx]\n---\n", ignore_metadata_errors=True)
    card.data["library_name"], card.data["eval_results"] = "onnx", None
    _, *sections = re.split(r"^(?=## )", card.text, flags=re.MULTILINE)
    kept = "".join(section for section in sections if not section.startswith("## Use"))
    return _card(settings, name, card.data, original_sections=kept)


def _card(settings: ModelSettings, name: str, metadata: CardData, **values: object) -> str:
    values |= {"example": _example_input(settings), "credits": _CREDITS}
    return render("hub/card.md.jinja", model=settings, name=name, metadata=metadata, **values)


def _metadata(settings: ModelSettings, results: RunResults, shown: dict[str, _Splits], name: str) -> ModelCardData:
    evaluations = [
        EvalResult(
            task_type="relation-extraction",
            dataset_type=re.sub(r"[^\w.-]+", "-", schema, flags=re.ASCII),
            dataset_name=schema,
            dataset_split=split,
            metric_type=metric,
            metric_name=title,
            metric_value=round(float(value), 4),
        )
        for schema, splits in shown.items()
        for split, scores in splits.items()
        if "agreement" not in scores
        for metric, title, value in _metrics(scores)
    ]
    return ModelCardData(
        language=settings.language_code,
        license=results["license"],
        base_model=results["base_model"],
        library_name="transformers",
        tags=["relation-extraction", "hf_relx", *(member.family for member in settings.members)],
        model_name=name,
        eval_results=evaluations or None,
    )


def _metrics(scores: Scores) -> list[tuple[str, str, float]]:
    metrics = [
        ("micro_f1", "Micro-F1", scores["micro_f1"]),
        ("macro_f1", "Macro-F1", scores["macro_f1"]),
        ("precision", "Precision", scores["precision"]),
        ("recall", "Recall", scores["recall"]),
    ]
    if "end_to_end" in scores:
        metrics.append(("strict_micro_f1", "Strict micro-F1 from raw text", scores["end_to_end"]["micro_f1"]))
    return metrics


def _example_input(settings: ModelSettings) -> object:
    """An invented input that the model's first head accepts."""
    head = settings.heads[0]
    if head.schema.mentions and not head.provenance.needs_pairs:
        return _EXAMPLE_TEXT
    entities: list[dict[str, object]] = [{"start": 0, "end": 8}, {"start": 19, "end": 30}]
    if settings.entity_tags == "gold" and (types := settings.entity_types_of(head)):
        for entity, prefix in zip(entities, ("pe", "org"), strict=True):
            fitting = (kind for kind in types if kind.lower().startswith(prefix))
            entity["type"] = next(fitting, types[0])
    record: dict[str, object] = {"text": _EXAMPLE_TEXT, "entities": entities}
    if head.provenance.needs_pairs:
        record["pairs"] = [[0, 1]]
    return record
