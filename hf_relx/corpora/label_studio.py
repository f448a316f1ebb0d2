"""Label Studio's JSON export of a project that labels spans of a Text tag and relations between them."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .files import field, json_items
from .offsets import Quote, best_ruler
from .reader import Fault, Item, Report, Source, file_by_file
from .splits import find_splits

OPTIONS: dict[str, Any] = {"text_field": "", "unlabelled": ""}


def open_source(path: Path, options: dict[str, Any]) -> Source:
    files, warnings = find_splits(path, [".json", ".jsonl"])
    symmetric = _always_two_way((file for paths in files.values() for file in paths if file.is_file()), options)

    def read(file: Path, report: Report) -> Iterator[Item]:
        for place, task in json_items(file, report):
            with report.at(place):
                if (results := _gold_results(task, report)) is not None:
                    place += f" (task {task['id']})" if type(task.get("id")) is int else ""
                    yield place, _to_record(task, results, place, symmetric, options, report)

    return Source(file_by_file(files, read), symmetric=sorted(symmetric), warnings=warnings)


def _gold_results(task: Any, report: Report) -> list[Any] | None:
    """The results of the annotation marked as ground truth, else of the one changed last."""
    if field(task, "data", dict, default=None) is None:
        raise Fault("a task needs 'data' and 'annotations'; export the project as JSON, not JSON-MIN")
    # Exports before version 1.0 say "completions".
    annotations = field(task, "annotations", list, default=None) or field(task, "completions", list, default=[])
    kept = [item for item in annotations if not field(item, "was_cancelled", bool, default=False)]
    report.left_out("cancelled annotations", len(annotations) - len(kept))
    report.left_out("predictions, which are not gold", len(field(task, "predictions", list, default=[])))
    if not kept:
        report.left_out("tasks that have no annotation")
        return None
    report.left_out("annotations of a task that has a newer or ground-truth one", len(kept) - 1)

    def rank(annotation: dict[str, Any]) -> tuple[bool, str]:
        return bool(annotation.get("ground_truth")), str(
            annotation.get("updated_at") or annotation.get("created_at") or ""
        )

    return field(max(reversed(kept), key=rank), "result", list, default=[])


def _to_record(
    task: dict[str, Any], results: list[Any], place: str, symmetric: set[str], options: dict[str, Any], report: Report
) -> dict[str, Any]:
    regions, links = _regions_and_links(results, place, report)
    text_field = options["text_field"] or _text_field(task["data"], regions.values())
    text = field(task["data"], text_field, str)
    quotes = {}
    for name, region in regions.items():
        with report.at(f"{place}, region {name}"):
            value = region["value"]
            quoted = field(value, "text", str, default=None) if region["type"] == "labels" else None
            quotes[name] = Quote(field(value, "start", int), field(value, "end", int), quoted)
    ruler = best_ruler([text, text.replace("\r\n", "\n")], list(quotes.values()))
    entities: dict[str, dict[str, Any]] = {}
    for name, quote in quotes.items():
        with report.at(f"{place}, region {name}"):
            start, end = ruler.span(quote)
            labels = field(regions[name]["value"], "labels", list, default=[])
            report.left_out("further labels of a mention that has several", len(labels[1:]))
            entities[name] = {"start": start, "end": end, "type": labels[0] if labels else None}
    indexes = {name: index for index, name in enumerate(entities)}
    relations = []
    for link in links:
        with report.at(place):
            ends = [str(field(link, side, str, int)) for side in ("from_id", "to_id")]
            if missing := [name for name in ends if name not in regions]:
                raise Fault(f"a relation refers to the region {missing[0]}, which is not a span of this annotation")
            if all(name in indexes for name in ends):
                relations += _relations(link, indexes[ends[0]], indexes[ends[1]], symmetric, options)
    other_data = {name: value for name, value in task["data"].items() if name != text_field}
    return {
        "id": task.get("id"),
        "text": ruler.text,
        "entities": list(entities.values()),
        "relations": relations,
        "data": other_data or None,
    }


def _regions_and_links(results: list[Any], place: str, report: Report) -> tuple[dict[str, Any], list[Any]]:
    regions: dict[str, Any] = {}
    links = [result for result in results if field(result, "type", str) == "relation"]
    # Every control that touches a region repeats its id and span; the labels control is the one to keep.
    for number, result in enumerate(sorted(results, key=lambda result: result["type"] != "labels")):
        if result["type"] == "relation":
            continue
        with report.at(place):
            name, value = str(result.get("id", f"number {number + 1}")), field(result, "value", dict, default={})
            if "startOffset" in value:
                raise Fault(f"region {name} marks HyperText or Paragraphs; only the Text tag's offsets can be read")
            if name in regions or not (result["type"] == "labels" or "start" in value):
                report.left_out(f"further results of the type {result['type']}")
            else:
                regions[name] = {**result, "value": value}
    return regions, links


def _text_field(data: dict[str, Any], regions: Iterable[dict[str, Any]]) -> str:
    targets = sorted({str(region.get("to_name")) for region in regions})
    if len(targets) > 1:
        raise Fault(f"its spans lie in several texts ({', '.join(targets)}), and a record has one")
    if "text" in data and not any(name in data for name in targets if name != "text"):
        return "text"
    strings = [name for name, value in data.items() if isinstance(value, str)]
    for name in [*targets, *(strings if len(strings) == 1 else [])]:
        if name in strings:
            return name
    raise Fault(f"'data' has the fields {reprlib.repr(list(data))}; name the text's with the option text_field=NAME")


def _labels(link: Any, options: dict[str, Any]) -> list[str]:
    labels = field(link, "labels", list, default=[]) or list(filter(None, [options["unlabelled"]]))
    if not labels:
        raise Fault(
            f"the relation from region {link.get('from_id')} to {link.get('to_id')} has no label; "
            "label it, or give all such relations a type with the reader option unlabelled=TYPE"
        )
    if not all(isinstance(label, str) for label in labels):
        raise Fault(f"a relation's labels must be strings, not {reprlib.repr(labels)}")
    return labels


def _relations(link: Any, source: int, target: int, symmetric: set[str], options: dict[str, Any]) -> list[Any]:
    arrows = {"right": [(source, target)], "left": [(target, source)], "bi": [(source, target), (target, source)]}
    if (direction := field(link, "direction", str, default="right")) not in arrows:
        raise Fault(f"a relation's direction must be right, left or bi, not {reprlib.repr(direction)}")
    return [
        {"head": head, "tail": tail, "type": label}
        for label in _labels(link, options)
        for head, tail in arrows[direction][: 1 if label in symmetric else 2]
    ]


def _always_two_way(files: Iterable[Path], options: dict[str, Any]) -> set[str]:
    """One two-way arrow does not make a type symmetric: that would erase the direction of all its others."""
    two_way: dict[str, bool] = defaultdict(lambda: True)
    # Faults are reported when the records are read.
    unheard = Report(collect=True)
    for file in files:
        with suppress(Fault):
            for _, task in json_items(file, unheard):
                with suppress(Fault):
                    for result in _gold_results(task, unheard) or []:
                        for label in _labels(result, options) if field(result, "type", str) == "relation" else []:
                            two_way[label] &= result.get("direction") == "bi"
    return {label for label, always in two_way.items() if always}
