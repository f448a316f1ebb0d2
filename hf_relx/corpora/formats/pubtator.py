"""PubTator, as BioRED and BC5CDR use it: a title, an abstract, and a line for each mention and each fact."""

import re
import reprlib
from collections.abc import Iterator
from pathlib import Path

from hf_relx.corpora.files.decoding import read_lines
from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.concepts import ConceptMention, ConceptOptions, Document, concept_source, joined
from hf_relx.corpora.kit.offsets import Quote
from hf_relx.corpora.kit.source import Source, find_files

Options = ConceptOptions

_TEXT_LINE = re.compile(r"([^\t|]+)\|([ta])\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"-?[0-9]{1,12}")


def open_source(path: Path, options: Options) -> Source:
    return concept_source(find_files(path, [".pubtator"], [".txt"]), "pubtator", _documents, options)


def _documents(path: Path, report: Report) -> Iterator[Document]:
    document = None
    for number, line in read_lines(path):
        # Files joined with `cat` have a byte-order mark wherever one of them began.
        line, place = line.lstrip("\ufeff").rstrip("\r\n"), f"{path}, line {number}"
        if not line.strip():
            continue
        text = _TEXT_LINE.fullmatch(line)
        if text and text[2] == "t":
            if document:
                yield document
            document = Document(place, text[1].strip(), {0: [text[3], text[3].rstrip()]})
        elif not document:
            raise Fault(f"line {number} is {reprlib.repr(line)}, but a document starts with ID|t|title")
        elif text and text[1].strip() == document.id:
            # Spaces after a title may have been counted, or added since.
            document.passages[0] = [joined([title, text[3].rstrip()]) for title in document.passages[0]]
        else:
            columns = [column.strip() for column in line.rstrip().split("\t")]
            is_mention = len(columns) > 1 and bool(_OFFSET.fullmatch(columns[1]))
            with report.at(place, "mention" if is_mention else "relation"):
                _add_annotation(document, columns, is_mention, place)
    if document:
        yield document


def _add_annotation(document: Document, columns: list[str], is_mention: bool, place: str) -> None:
    if len(columns) < 4 or (is_mention and not _OFFSET.fullmatch(columns[2])):
        raise Fault(
            f"expected ID, start, end, text, type and concept, or ID, type and two concepts, with tabs between them, "
            f"not {reprlib.repr(columns)}"
        )
    if columns[0] != document.id:
        raise Fault(f"it is for the document {reprlib.repr(columns[0])}, but follows the title of {document.id!r:.40}")
    if is_mention:
        _, start, end, quoted, entity_type, ids, *_ = (*columns, "", "")
        document.mentions.append(ConceptMention(place, Quote(int(start), int(end), quoted), entity_type, ids))
    else:
        document.facts.append({"head": columns[2], "tail": columns[3], "type": columns[1]})
