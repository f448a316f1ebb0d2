"""DyGIE++'s JSON Lines (Wadden et al. 2019): one document a line, with inclusive token offsets over all of it."""

import reprlib
from collections.abc import Iterator
from pathlib import Path

from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields, listed, optional, other_fields, required
from hf_relx.corpora.kit.linking import Annotations
from hf_relx.corpora.kit.offsets import TokenizedText
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_json, item_by_item

Options = ReaderOptions


def open_source(path: Path, options: Options) -> Source:
    return file_source(find_json(path), "dygie", item_by_item(_to_record))


def _to_record(document: object, place: str, report: Report) -> Fields:
    text = TokenizedText(required(document, "sentences", list))
    fields = other_fields(document, "sentences", "text", "ner", "relations") | text.fields()
    if (key := fields.pop("doc_key", None)) is not None:
        fields.setdefault("id", key)
    mention_field = _mention_field(document, report)
    if optional(document, mention_field, list) is None and not any(listed(document, "relations")):
        if report.for_prediction:
            return fields
        required(document, "ner", list)

    found = Annotations(report)
    for number, row in enumerate(_rows(document, mention_field, text, offsets=2)):
        first, last, entity_type = row[:3]
        # Of two mentions with one span, relations get the first.
        name = number if (first, last) in found else (first, last)
        with found.reading_mention(name, place):
            found.add_mention(name, {**text.mention(first, last, of=row), "type": entity_type})
    for row in _rows(document, "relations", text, offsets=4):
        head, tail = tuple(row[:2]), tuple(row[2:4])
        with report.at(place, "relation"):
            for first, last in (head, tail):
                # DyGIE lets a relation name a span that `ner` lacks. It becomes a mention with no type.
                if (first, last) not in found:
                    found.add_mention((first, last), text.mention(first, last, of=row))
            found.relate(head, tail, row[4])
    return fields | found.fields()


def _mention_field(document: object, report: Report) -> str:
    if any(listed(document, "ner")) or not any(listed(document, "predicted_ner")):
        return "ner"
    if report.for_prediction:
        report.adjusted.count("documents have their mentions from predicted_ner")
        return "predicted_ner"
    report.left_out.count("lists of predicted_ner, which are not gold")
    return "ner"


def _rows(document: object, name: str, text: TokenizedText, *, offsets: int) -> Iterator[list]:
    for number, sentence in enumerate(listed(document, name)):
        for row in sentence if isinstance(sentence, list) else [sentence]:
            if not isinstance(row, list) or [type(value) for value in row[: offsets + 1]] != [int] * offsets + [str]:
                raise Fault(
                    f"'{name}' must hold a list for each sentence, of {offsets} token offsets and a label each; "
                    f"found {reprlib.repr(row)}"
                )
            # A relation across sentences is listed under one of them, and some files list everything under the first.
            own = text.sentence_tokens[number : number + 1]
            latest_start = max(row[0:offsets:2])
            if own and 0 <= latest_start < own[0].start:
                raise Fault(
                    f"{reprlib.repr(row)} in '{name}' points outside its sentence, number {number + 1}, which starts "
                    f"at token {own[0].start}; offsets must run over the whole document"
                )
            yield row
