"""Plain text in which each line is a record, with no mentions yet."""

from collections.abc import Iterator
from pathlib import Path

from hf_relx.corpora.files.decoding import read_lines
from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.files.paths import document_id
from hf_relx.corpora.findings import Report, stopping_at
from hf_relx.corpora.kit.format_signs import refuse_as_plain_text
from hf_relx.corpora.kit.source import Source, TextOptions, find_files, plain_source

Options = TextOptions


def open_source(path: Path, options: Options) -> Source:
    found = find_files(path, [".txt"])
    with stopping_at(path):
        refuse_as_plain_text(found.files[0], "lines")

    def read(report: Report) -> Iterator[Item]:
        for file in found.files:
            name, entities = document_id(path, file), None if report.for_prediction else ()
            with stopping_at(file):
                for number, line in read_lines(file, encoding=options.encoding):
                    if line.strip():
                        record = {"id": f"{name}:{number}", "text": line.rstrip(), "entities": entities}
                        yield f"{file}, line {number}", record

    return plain_source(found, read)
