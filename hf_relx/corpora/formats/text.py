"""Documents: one record a file, with no mentions yet. A format's library is imported when a file needs it."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from hf_relx.corpora.files.decoding import read_opening, read_text
from hf_relx.corpora.files.paths import document_id, suffix_of, without_gz
from hf_relx.corpora.findings import Report, blaming, refuse_past, stopping_at
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.format_signs import DOCUMENT_KINDS, refuse_as_plain_text
from hf_relx.corpora.kit.source import Source, TextOptions, find_files, plain_source, read_documents
from hf_relx.data.record import MAX_CHARACTERS

Options = TextOptions

_HTML_OPENING = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b", re.IGNORECASE)
# The Symbol font has its Greek letters at private code points. At a line's start, these are another font's bullets.
_SYMBOL_LETTER = re.compile("(?<=.)[\uf061-\uf07a]")
_GREEK = "αβχδεφγηιφκλμνοπθρστυϖωξψζ"


def open_source(path: Path, options: Options) -> Source:
    found = find_files(path, [".txt", *DOCUMENT_KINDS])
    files = found.files
    if suffix_of(files[0]) not in (".txt", *DOCUMENT_KINDS):
        with stopping_at(path):
            refuse_as_plain_text(files[0], "text")
    ids = {file: document_id(path, file) for file in files}
    uses = Counter(ids.values())
    has_pages = any(suffix_of(file) == ".pdf" for file in files)

    def read(file: Path, report: Report) -> Fields:
        # Beside a namesake, only a .txt file goes without its suffix.
        suffix = without_gz(file).suffix if uses[ids[file]] > 1 and suffix_of(file) != ".txt" else ""
        with blaming("it cannot be opened", OSError):
            text, page_starts = _read_document(file, options.encoding, report)
        refuse_past(len(text), MAX_CHARACTERS, "characters")
        if suffix_of(file) in DOCUMENT_KINDS:
            text = _SYMBOL_LETTER.sub(lambda letter: _GREEK[ord(letter[0]) - 0xF061], text)
            if not text:
                report.adjusted.name("documents have no text", str(file))
        fields: Fields = {"id": ids[file] + suffix, "text": text, "entities": None if report.for_prediction else []}
        return fields | {"page_starts": page_starts if has_pages else None}

    return plain_source(found, partial(read_documents, files, read, "file"))


def _read_document(file: Path, encoding: str, report: Report) -> tuple[str, list[list[int]]]:
    kind = DOCUMENT_KINDS.get(suffix_of(file))
    # A downloaded page often has no suffix.
    if not kind and suffix_of(file) != ".txt" and file.is_file() and _HTML_OPENING.match(read_opening(file)):
        kind = "HTML"
    if kind == "PDF":
        from hf_relx.corpora.documents.pdf import read_pdf

        return read_pdf(file, report)
    if kind == "Word":
        from hf_relx.corpora.documents.word import read_word

        return read_word(file), []
    if kind:
        from hf_relx.corpora.documents.markup import read_html, read_markdown

        return (read_html if kind == "HTML" else read_markdown)(file, encoding), []
    return read_text(file, limit=MAX_CHARACTERS, encoding=encoding), []
