"""The model card, from the config and the run's results. Neither holds a path or a sentence from the data."""

import json
import re
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from huggingface_hub import EvalResult, ModelCardData

if TYPE_CHECKING:
    from hf_relx.models.configuration import RelxConfig

CARD_FILE = "README.md"
# A format that one corpus alone is in says whose work it is.
_CREDITS = {
    "ace2005": "ACE 2005 (Walker et al. 2006), under licence from the Linguistic Data Consortium",
    "ere": "DEFT ERE, under licence from the Linguistic Data Consortium",
}
_METRICS = {"micro_f1": "Micro-F1", "macro_f1": "Macro-F1", "precision": "Precision", "recall": "Recall"}
_SNIPPET_MODEL = re.compile(r'(pipeline\("relation-extraction", model=)"(?:[^"\\]|\\.)*"')


def write_card(folder: Path, config: "RelxConfig", results: dict[str, Any], *, name: str, parser: str | None) -> None:
    """`parser` is the spaCy pipeline that the model needs, if any."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hf_relx.hub", ""),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"text": as_text, "percent": lambda share: f"{100 * share:.1f}", "literal": json.dumps}
    card = environment.get_template("card.md.jinja").render(
        metadata=_metadata(config, results, name).to_yaml(),
        name=name,
        config=config,
        schemas=config.schema_list(),
        results=results,
        parser=parser,
        credits=_CREDITS,
        settings=_settings(config)
        | {key: value for key, value in results["settings"].items() if value is not None and value is not False},
        example=_example(config),
    )
    (folder / CARD_FILE).write_text(card, encoding="utf-8")


def renamed_card(path: Path, name: str) -> str:
    """The card, with its snippet loading the model by another name."""
    return _SNIPPET_MODEL.sub(lambda found: found[1] + json.dumps(name), path.read_text(encoding="utf-8"))


def _metadata(config: "RelxConfig", results: dict[str, Any], name: str) -> ModelCardData:
    evaluations = [
        EvalResult(
            task_type="relation-extraction",
            dataset_type=re.sub(r"[^\w.-]+", "-", schema, flags=re.ASCII),
            dataset_name=schema,
            dataset_split=split,
            metric_type=metric,
            metric_name=title,
            metric_value=round(float(scores[metric]), 4),
        )
        for schema, splits in results["scores"].items()
        for split, scores in splits.items()
        for metric, title in _METRICS.items()
    ]
    return ModelCardData(
        language="en",
        library_name="transformers",
        tags=["relation-extraction", "hf_relx", *config.family.split("+")],
        model_name=name,
        eval_results=evaluations or None,
    )


def _settings(config: "RelxConfig") -> dict[str, Any]:
    """The options that were in force; those of a sum's members carry the member's name."""
    shared = {"entity_tags": config.entity_tags, "adversary_weight": config.adversary_weight}
    if config.word_table_shape:
        shared["word_vectors"] = config.word_vectors
    members = config.member_configs()
    return shared | {
        f"{member.family}." * (len(members) > 1) + option.name: getattr(member, option.name)
        for member in members
        for option in fields(member)
        if "help" in option.metadata and option.name not in (*shared, "word_vectors", "max_vectors", "spacy_pipeline")
    }


def _example(config: "RelxConfig") -> dict[str, Any]:
    """An invented record that this model accepts."""
    entities: list[dict[str, Any]] = [{"start": 0, "end": 8}, {"start": 19, "end": 30}]
    if config.entity_tags == "gold" and config.entity_types:
        for entity, prefix in zip(entities, ("pe", "org"), strict=True):
            fitting = (kind for kind in config.entity_types if kind.lower().startswith(prefix))
            entity["type"] = next(fitting, config.entity_types[0])
    record = {"text": "Ida Voss works for Pike & Reed.", "entities": entities}
    return record | {"pairs": [[0, 1]]} if config.schemas[0]["needs_pairs"] else record


def as_text(value: object) -> str:
    """Any label stays text in Markdown, and inside its table cell."""
    escaped = re.sub(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")
