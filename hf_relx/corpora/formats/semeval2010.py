"""SemEval-2010 Task 8 (Hendrickx et al. 2010): one judged pair a sentence, marked with <e1> and <e2>."""

import re
import reprlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from hf_relx.corpora.files.decoding import read_lines, read_opening
from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.findings import Fault, Report, stopping_at
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.format_signs import advice_on_format
from hf_relx.corpora.kit.marked_pairs import has_direction, judged_pair, read_markers
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_files
from hf_relx.data.errors import InputError
from hf_relx.data.labels import is_ambiguous, means_no_relation

Options = ReaderOptions
PROTOCOL = "SemEval-2010: one judged pair a sentence, and Other is no relation"

_SENTENCE = re.compile(r'(\d+)\s+(".*|.*<e[12]>.*)')


def open_source(path: Path, options: Options) -> Source:
    found = find_files(path, [".txt"])
    data = found.only(_data_files(*found)) if path.is_dir() else found
    return file_source(data, "semeval2010", partial(_read, options), protocol=[PROTOCOL])


def to_record(sentence: str, label: str | None, options: Options) -> Fields:
    marked = read_markers(sentence)
    if label is not None and label.lower() == "other":
        label = None
    # Only a label that may mean no relation needs no direction.
    if label is not None and not (
        has_direction(label) or is_ambiguous(label) or means_no_relation(label, options.negative_labels)
    ):
        raise Fault(f"the label must be Other, TYPE(e1,e2) or TYPE(e2,e1), not {reprlib.repr(label)}")
    mentions = [{"start": start, "end": end} for start, end in (marked.first, marked.second)]
    return {"text": marked.text, **judged_pair(mentions, label)}


def _read(options: Options, path: Path, report: Report) -> Iterator[Item]:
    labelled = None
    for (number, line), *rest in _blocks(path):
        place = f"{path}, line {number}"
        with report.at(place):
            if not (match := _SENTENCE.fullmatch(line)):
                raise Fault(f"expected a number, a tab and a sentence in quotes, not {reprlib.repr(line)}")
            label = rest[0][1] if rest else None
            labelled = bool(label) if labelled is None else labelled
            if labelled != bool(label):
                raise Fault(f"this sentence has {'a' if label else 'no'} label, unlike the file's first")
            if not labelled and not report.for_prediction:
                report.left_out.count("labels that the file does not give, so it cannot be trained on or scored")
            name, sentence = match.groups()
            if sentence[0] == sentence[-1] == '"':
                sentence = sentence[1:-1]
            yield place, {"id": name, **to_record(sentence, label, options)}


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """A sentence's line with the line of its label."""
    block: list[tuple[int, str]] = []
    for number, line in read_lines(path):
        line = line.strip()
        if not line or line.lower().startswith("comment:"):
            continue
        if block and (_SENTENCE.fullmatch(line) or len(block) == 2):
            yield block
            block = []
        block.append((number, line))
    if block:
        yield block


def _data_files(root: Path, files: list[Path], others: list[Path]) -> list[Path]:
    """The release has keys, notes and an unlabelled copy of the test set, all named *.txt."""
    openings = {file: _first_two_lines(file) for file in files}
    data = [file for file in files if any(_SENTENCE.fullmatch(line) and "<e1>" in line for line in openings[file])]
    if not data:
        raise InputError(
            f"{root}: no .txt file here begins with a numbered sentence marked with <e1> and <e2>. "
            + advice_on_format([*files, *others])
        )
    labelled = [file for file in data if not all(_SENTENCE.fullmatch(line) for line in openings[file])]
    return labelled or data


def _first_two_lines(path: Path) -> list[str]:
    # The release's notes are not all UTF-8. A data file that is not, such as UTF-16, gets its message when it is read.
    with stopping_at(path):
        opening = re.sub("[\0\udc80-\udcff]", "", read_opening(path))
    return [line.strip() for line in re.split("[\r\n]", opening) if line.strip()][:2]
