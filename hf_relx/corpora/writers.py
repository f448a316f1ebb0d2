"""The files that each annotation tool imports."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hf_relx.corpora.formats.brat_syntax import CONF_NAME, NOTE_SUFFIX
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.round_trip import NOTE, Task, Types
from hf_relx.data.rendering import printable


class Tool(NamedTuple):
    # Of a split's file, or "" if a split is a folder.
    suffix: str
    # The nearest name to a label that the tool can take.
    usable: Callable[[str], str]
    # The contents of a split's file, or of each file of its folder.
    task_files: Callable[[Iterable[Task], Path], dict[Path, str]]
    # The contents of each file that sets the tool up, by its name.
    settings: Callable[[Types], dict[str, str]]


def _label_studio_name(label: str) -> str:
    # In a configuration, "$" begins the name of a field of the task.
    return printable(label).replace("$", "＄")


def _label_studio_files(tasks: Iterable[Task], path: Path) -> dict[Path, str]:
    items = (json.dumps(_label_studio_task(task), ensure_ascii=False, default=str) for task in tasks)
    return {path: "[\n" + ",\n".join(items) + "\n]\n"}


def _label_studio_settings(types: Types) -> dict[str, str]:
    view = Element("View")
    if types.relations:
        relations = SubElement(view, "Relations")
        for name in types.relations.values():
            SubElement(relations, "Relation", value=name)
    labels = SubElement(view, "Labels", name="label", toName="text")
    for name in types.entities.values():
        SubElement(labels, "Label", value=name)
    SubElement(view, "Text", name="text", value="$text")
    indent(view)
    return {"labelling.xml": tostring(view, encoding="unicode") + "\n"}


def _label_studio_task(task: Task) -> Fields:
    item: Fields = {"data": {"text": task.text, NOTE: task.note}, "annotations": []}
    if task.note["labels"] == "gold":
        item["annotations"] = [{"result": _label_studio_results(task)}]
    elif task.note["labels"] == "suggested":
        item["predictions"] = [{"model_version": "hf_relx", "result": _label_studio_results(task)}]
    return item


def _label_studio_results(task: Task) -> list[Fields]:
    results: list[Fields] = []
    for index, entity in enumerate(task.entities):
        start, end = entity["start"], entity["end"]
        value = {"start": start, "end": end, "text": task.text[start:end], "labels": [entity["type"]]}
        results.append({"id": f"m{index}", "type": "labels", "from_name": "label", "to_name": "text", "value": value})
    # The editor keeps only one arrow from a mention to another.
    arrows = defaultdict(list)
    for relation in task.relations:
        arrows[f"m{relation['head']}", f"m{relation['tail']}"].append(relation)
    for (head, tail), relations in arrows.items():
        direction = "bi" if all(relation["symmetric"] for relation in relations) else "right"
        labels = [relation["type"] for relation in relations]
        results.append({"type": "relation", "from_id": head, "to_id": tail, "direction": direction, "labels": labels})
    return results


def _doccano_name(label: str) -> str:
    # doccano takes 100 characters, and a number may be added.
    return label[:90].strip()


def _doccano_files(tasks: Iterable[Task], path: Path) -> dict[Path, str]:
    return {path: "".join(map(_doccano_line, tasks))}


def _doccano_settings(types: Types) -> dict[str, str]:
    lists = {"span_labels.json": types.entities, "relation_labels.json": types.relations}
    return {file: json.dumps([{"text": name} for name in names.values()]) + "\n" for file, names in lists.items()}


def _doccano_line(task: Task) -> str:
    # The editor counts UTF-16 units.
    doubles = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", task.text)]
    entities = []
    for index, entity in enumerate(task.entities):
        start, end = (offset + bisect_left(doubles, offset) for offset in (entity["start"], entity["end"]))
        entities.append({"id": index, "label": entity["type"], "start_offset": start, "end_offset": end})
    relations = [
        {"id": index, "from_id": relation["head"], "to_id": relation["tail"], "type": relation["type"]}
        for index, relation in enumerate(task.relations)
    ]
    # In ASCII, since doccano guesses a file's encoding.
    example = {"text": task.text, "entities": entities, "relations": relations, NOTE: task.note}
    return json.dumps(example, default=str) + "\n"


def _brat_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", label).strip("_-") or "type"


def _brat_files(tasks: Iterable[Task], folder: Path) -> dict[Path, str]:
    files = {}
    for number, task in enumerate(tasks, start=1):
        # The number keeps the order, and keeps apart ids that a file system would not.
        name = f"{number:05}-{_brat_name(str(task.note['fields']['id']))[:60]}"
        files[folder / f"{name}.txt"] = task.text
        files[folder / f"{name}.ann"] = "".join(_brat_lines(task))
        files[folder / f"{name}{NOTE_SUFFIX}"] = json.dumps(task.note, default=str) + "\n"
    return files


def _brat_settings(types: Types) -> dict[str, str]:
    ends = "Arg1:<ENTITY>, Arg2:<ENTITY>"
    relations = [f"<OVERLAP>\t{ends}, <OVL-TYPE>:<ANY>"]
    for label, name in types.relations.items():
        relations.append(f"{name}\t{ends}" + (", <REL-TYPE>:symmetric" if label in types.symmetric else ""))
    annotation = ["[entities]", *types.entities.values(), "[relations]", *relations, "[events]", "[attributes]"]
    # brat shows these as HTML, and reads "<" and "|" as its own syntax.
    shown = [f"{name} | {re.sub('[<>|&]', ' ', printable(label or name))}" for name, label in types.renamed.items()]
    visual = ["[labels]", *shown, "[drawing]"]
    return {CONF_NAME: "\n".join(annotation) + "\n", "visual.conf": "\n".join(visual) + "\n"}


def _brat_lines(task: Task) -> Iterator[str]:
    for number, entity in enumerate(task.entities, start=1):
        # As in brat itself, a mention has a fragment on each of its lines.
        spans, position = [], entity["start"]
        for line in task.text[position : entity["end"]].splitlines(keepends=True):
            if line.strip():
                spans.append((position + len(line) - len(line.lstrip()), position + len(line.rstrip())))
            position += len(line)
        offsets = ";".join(f"{start} {end}" for start, end in spans)
        yield f"T{number}\t{entity['type']} {offsets}\t{' '.join(task.text[start:end] for start, end in spans)}\n"
    for number, relation in enumerate(task.relations, start=1):
        yield f"R{number}\t{relation['type']} Arg1:T{relation['head'] + 1} Arg2:T{relation['tail'] + 1}\t\n"


TOOLS = {
    "label-studio": Tool(".json", _label_studio_name, _label_studio_files, _label_studio_settings),
    "doccano": Tool(".jsonl", _doccano_name, _doccano_files, _doccano_settings),
    "brat": Tool("", _brat_name, _brat_files, _brat_settings),
}
