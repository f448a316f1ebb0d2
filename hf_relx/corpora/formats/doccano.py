"""doccano's JSON Lines export of a sequence labelling project with relations."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields, identifier, listed, optional, other_fields, required
from hf_relx.corpora.kit.linking import Annotations, QuotedMention
from hf_relx.corpora.kit.offsets import OffsetUnit, Quote, Ruler, refuse_past_limits
from hf_relx.corpora.kit.round_trip import BLANK_DIGEST, NOTE, ReviewOptions, restored, unannotated
from hf_relx.corpora.kit.source import Source, file_source, find_json, item_by_item
from hf_relx.data.options import option


@dataclass(frozen=True)
class Options(ReviewOptions):
    offset_unit: Literal["auto", OffsetUnit] = option("auto", "what the offsets count", saved=False)


def open_source(path: Path, options: Options) -> Source:
    return file_source(find_json(path, [".jsonl"], [".json"]), "doccano", item_by_item(partial(_to_record, options)))


def _to_record(options: Options, example: object, place: str, report: Report) -> Fields | None:
    text = required(example, "text", str)
    fields = other_fields(example, "text", "entities", "relations", NOTE) | {"text": text}
    note = optional(example, NOTE, dict)
    if optional(example, "entities", list) is None and fields.get("label"):
        raise Fault("it has 'label' and no 'entities'; turn on relation labelling in the project and export it again")
    spans = required(example, "entities", list)
    refuse_past_limits(text, len(spans))

    found = Annotations(report, "entity")
    for number, span in enumerate(spans, start=1):
        name = identifier(span, "id") if isinstance(span, dict) and span.get("id") is not None else f"number {number}"
        with found.reading_mention(name, where := f"{place}, entity {name}"):
            quote = Quote(required(span, "start_offset", int), required(span, "end_offset", int))
            found.quoted.append(QuotedMention(name, where, span.get("label"), [quote]))
    if options.offset_unit != "auto":
        found.add_quoted_mentions(Ruler(text, options.offset_unit))
    else:
        found.add_quoted_mentions(Ruler(text, "utf-16") if note else _likeliest_ruler(text, found.quotes, report))
    for number, relation in enumerate(listed(example, "relations"), start=1):
        with report.at(f"{place}, relation {number}", "relation"):
            head, tail = identifier(relation, "from_id"), identifier(relation, "to_id")
            found.relate(head, tail, required(relation, "type", str))
    fields |= found.fields()
    record = restored(fields, note, report, reviewed=options.reviewed) if note else fields
    # The export holds every text, and a member's file has none of the labels that another member imported.
    if record and not (spans or options.reviewed or (note and note.get("digest") == BLANK_DIGEST)):
        return unannotated(record, report)
    return record


def _likeliest_ruler(text: str, quotes: list[Quote], report: Report) -> Ruler:
    """doccano's editor counts UTF-16 units, or graphemes if the project says so; imported spans stay as they came.

    The export neither says which nor quotes the mentions, so UTF-16 stands unless it cuts into words and another
    unit cuts into none.
    """
    rulers = [Ruler(text, "utf-16"), Ruler(text, "code-points"), Ruler(text, "graphemes")]
    ruler = next((ruler for ruler in rulers if ruler.marks_words(quotes)), rulers[0])
    if ruler is not rulers[0]:
        report.adjusted.count(f"texts had their offsets read as {ruler.unit}, since as UTF-16 they cut into words")
    return ruler
