"""SpERT's JSON (Eberts and Ulges 2020): one sentence an item, with token offsets whose end is exclusive."""

from pathlib import Path

from hf_relx.corpora.files.decoding import read_text
from hf_relx.corpora.files.json_items import parse_json
from hf_relx.corpora.files.paths import is_hidden, without_gz
from hf_relx.corpora.findings import Report, stopping_at
from hf_relx.corpora.kit.fields import Fields, listed, optional, other_fields, required
from hf_relx.corpora.kit.linking import Annotations
from hf_relx.corpora.kit.offsets import TokenizedText
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_json, item_by_item

Options = ReaderOptions

_TYPES_FILE = "types.json"


def open_source(path: Path, options: Options) -> Source:
    found = find_json(path)
    if path.is_dir():
        types_files = list(filter(_is_types_file, [*found.files, *found.others]))
    else:
        # conll04_types.json belongs to conll04_test.json, and types.json to any file.
        beside = sorted(filter(_is_types_file, path.parent.glob(f"*{_TYPES_FILE}*")))
        types_files = [file for file in beside if path.name.startswith(file.name.partition(_TYPES_FILE)[0])]
    symmetry = {name: is_so for file in types_files for name, is_so in _symmetry_of_types(file).items()}
    return file_source(
        found.without(types_files),
        "spert",
        item_by_item(to_record),
        relation_types=list(symmetry),
        symmetric=list(filter(symmetry.get, symmetry)),
        other_paths=[] if path.is_dir() else types_files,
    )


def to_record(item: object, place: str, report: Report) -> Fields:
    text = TokenizedText([required(item, "tokens", list)])
    fields = other_fields(item, "tokens", "text", "entities", "relations") | text.fields()
    if report.for_prediction and optional(item, "entities", list) is None:
        return fields
    found = Annotations(report, "entity")
    for index, entity in enumerate(required(item, "entities", list)):
        with found.reading_mention(index, place):
            mention = text.mention(required(entity, "start", int), required(entity, "end", int) - 1, of=entity)
            # An entity's own `text` predates the joining of tokens, so it cannot be checked against the new offsets.
            found.add_mention(index, {**entity, **mention, "text": None})
    for index, relation in enumerate(listed(item, "relations")):
        with report.at(f"{place}, relations[{index}]", "relation"):
            head, tail = required(relation, "head", int), required(relation, "tail", int)
            found.relate(head, tail, required(relation, "type", str), relation)
    return fields | found.fields()


def _is_types_file(path: Path) -> bool:
    return without_gz(path).name.lower().endswith(_TYPES_FILE) and not is_hidden(path.name)


def _symmetry_of_types(path: Path) -> dict[str, bool]:
    with stopping_at(path):
        relations = required(parse_json(read_text(path)), "relations", dict)
        return {name: bool(optional(details, "symmetric", bool)) for name, details in relations.items()}
