"""Tiny records for the scoring tests."""

import json

TEXT = "Ida met Bob and Cy at Pike."
SPANS = [(0, 3), (8, 11), (16, 18), (22, 26)]


def relation(head, tail, name, score=None, **fields):
    return {"head": head, "tail": tail, "type": name, **({} if score is None else {"score": score}), **fields}


def record(*relations, id="r1", spans=SPANS, types=("PER", "PER", "PER", "ORG"), text=TEXT, **fields):
    """A normalised record. A relation is a dict, or the arguments of `relation`."""
    entities = [{"start": start, "end": end} for start, end in spans]
    for entity, name in zip(entities, types, strict=False):
        entity["type"] = name
    relations = [item if isinstance(item, dict) else relation(*item) for item in relations]
    return {"id": id, "text": text, "entities": entities, "relations": relations, **fields}


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(item) + "\n" for item in records), encoding="utf-8")
    return str(path)
