"""Label Studio's JSON export of a project that labels spans of a Text tag and relations between them."""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hf_relx.corpora.files.json_items import json_items
from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields, identifier, listed, optional, required
from hf_relx.corpora.kit.linking import Annotations, QuotedMention, first_label
from hf_relx.corpora.kit.offsets import Quote, best_ruler
from hf_relx.corpora.kit.round_trip import NOTE, restored
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_json, item_by_item
from hf_relx.data.labels import spelling_key
from hf_relx.data.options import option


@dataclass(frozen=True)
class Options(ReaderOptions):
    text_field: str = option("", "the field of `data` that holds the text")
    unlabelled: str = option("", "the type of the arrows that have no label")


def open_source(path: Path, options: Options) -> Source:
    found = find_json(path, [".json", ".jsonl"])
    symmetric = _always_two_way(filter(Path.is_file, found.files), options)
    read = item_by_item(partial(_to_record, options, set(map(spelling_key, symmetric))))
    return file_source(found, "label-studio", read, symmetric=symmetric)


def _to_record(options: Options, symmetric: set[str], task: object, place: str, report: Report) -> Fields | None:
    annotation = _gold_annotation(task, report)
    if annotation is None and not report.for_prediction:
        report.left_out.count("tasks that have no annotation")
        return None
    assert isinstance(task, dict)
    if type(task.get("id")) is int:
        place += f" (task {task['id']})"
    results, note = listed(annotation or {}, "result"), optional(task["data"], NOTE, dict)
    regions = _regions(results, report)
    text_field = options.text_field or _text_field(task["data"], regions.values())
    other_data = {name: value for name, value in task["data"].items() if name not in (text_field, NOTE)}
    text = required(task["data"], text_field, str)
    fields: Fields = {"id": task.get("id"), "text": text, "data": other_data or None}
    if annotation is None:
        return fields | (optional(note or {}, "fields", dict) or {})

    found = Annotations(report, "region")
    for name, region in regions.items():
        with found.reading_mention(name, where := f"{place}, region {name}"):
            value, labels = region["value"], listed(region["value"], "labels")
            quoted = optional(value, "text", str) if region["type"] == "labels" else None
            quote = Quote(required(value, "start", int), required(value, "end", int), quoted)
            found.quoted.append(QuotedMention(name, where, first_label(labels, report), [quote]))
    found.add_quoted_mentions(ruler := best_ruler([text, text.replace("\r\n", "\n")], found.quotes))
    for link in _links(results):
        # Prediction needs no label.
        if report.for_prediction and not link.get("labels") and not options.unlabelled:
            continue
        with report.at(f"{place}, relation from {link.get('from_id')!s:.40}", "relation"):
            _add_relations(found, link, symmetric, options)
    fields |= {"text": ruler.text, **found.fields()}
    # "Create Annotations From Predictions" makes annotations on which nobody has spent any time.
    is_copy = annotation.get("parent_prediction") is not None and annotation.get("lead_time", 0) is None
    return restored(fields, note, report, reviewed=not is_copy) if note else fields


def _gold_annotation(task: object, report: Report) -> Fields | None:
    """The annotation marked as ground truth, else the one changed last."""
    if optional(task, "data", dict) is None:
        raise Fault("a task needs 'data' and 'annotations'; export the project as JSON, not JSON-MIN")
    # Exports before version 1.0 say "completions".
    annotations = listed(task, "annotations") or listed(task, "completions")
    kept = [item for item in annotations if not optional(item, "was_cancelled", bool)]
    report.left_out.count("cancelled annotations", len(annotations) - len(kept))
    if not kept:
        report.left_out.count("predictions, which are not gold", len(listed(task, "predictions")))
        return None
    report.left_out.count("annotations of a task that has a newer or ground-truth one", len(kept) - 1)

    def rank(annotation: Fields) -> tuple[bool, str]:
        changed = annotation.get("updated_at") or annotation.get("created_at") or ""
        return bool(annotation.get("ground_truth")), str(changed)

    return max(reversed(kept), key=rank)


def _links(results: list[Fields]) -> list[Fields]:
    return [result for result in results if required(result, "type", str) == "relation"]


def _regions(results: list[Fields], report: Report) -> dict[str, Fields]:
    regions: dict[str, Fields] = {}
    # Every control that touches a region repeats its id and span; the labels control is the one to keep.
    labels_first = sorted(results, key=lambda result: required(result, "type", str) != "labels")
    for number, result in enumerate(labels_first, start=1):
        if result["type"] == "relation":
            continue
        name, value = str(result.get("id", f"number {number}")), optional(result, "value", dict) or {}
        if "startOffset" in value:
            raise Fault(f"region {name} marks HyperText or Paragraphs; only the Text tag's offsets can be read")
        if name in regions or not (result["type"] == "labels" or "start" in value):
            report.left_out.count(f"further results of the type {result['type']}")
        else:
            regions[name] = {**result, "value": value}
    return regions


def _text_field(data: Fields, regions: Iterable[Fields]) -> str:
    targets = sorted({str(region.get("to_name")) for region in regions})
    if len(targets) > 1:
        raise Fault(f"its spans lie in several texts ({', '.join(targets)}), and a record has one")
    if "text" in data and not any(name in data for name in targets if name != "text"):
        return "text"
    strings = [name for name, value in data.items() if isinstance(value, str)]
    if targets and targets[0] in strings:
        return targets[0]
    if len(strings) == 1:
        return strings[0]
    raise Fault(f"'data' has the fields {reprlib.repr(list(data))}; name the text's with the option text_field=NAME")


def _add_relations(found: Annotations, link: Fields, symmetric: set[str], options: Options) -> None:
    source, target = identifier(link, "from_id"), identifier(link, "to_id")
    arrows = {"right": [(source, target)], "left": [(target, source)], "bi": [(source, target), (target, source)]}
    if (direction := optional(link, "direction", str) or "right") not in arrows:
        raise Fault(f"a relation's direction must be right, left or bi, not {reprlib.repr(direction)}")
    for label in _labels(link, options):
        ends = arrows[direction][:1] if spelling_key(label) in symmetric else arrows[direction]
        for head, tail in ends:
            found.relate(head, tail, label)


def _labels(link: Fields, options: Options) -> list[str]:
    if not link.get("labels") and not options.unlabelled:
        raise Fault(
            "it has no label; label it, give all such relations a type with the reader option unlabelled=TYPE, "
            "or leave them all out with unlabelled=no_relation"
        )
    labels = listed(link, "labels") or [options.unlabelled]
    if not all(isinstance(label, str) for label in labels):
        raise Fault(f"a relation's labels must be strings, not {reprlib.repr(labels)}")
    return labels


def _always_two_way(files: Iterable[Path], options: Options) -> list[str]:
    """One two-way arrow does not make a type symmetric: that would erase the direction of all its others."""
    two_way: dict[str, str] = {}
    one_way = set()
    for link in _gold_links(files):
        with suppress(Fault):
            for label in _labels(link, options):
                if link.get("direction") == "bi":
                    two_way.setdefault(spelling_key(label), label)
                else:
                    one_way.add(spelling_key(label))
    return sorted(label for key, label in two_way.items() if key not in one_way)


def _gold_links(files: Iterable[Path]) -> Iterator[Fields]:
    # Faults are reported when the records are read.
    unheard = Report(skip_invalid=True)
    for file in files:
        with suppress(Fault):
            for _, task in json_items(file, unheard):
                with suppress(Fault):
                    yield from _links(listed(_gold_annotation(task, unheard) or {}, "result"))
