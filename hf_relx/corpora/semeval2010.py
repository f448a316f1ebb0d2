"""SemEval-2010 Task 8 (Hendrickx et al. 2010): one judged pair a sentence, marked with <e1> and <e2>."""

import re
import reprlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError

from .files import read_lines
from .jsonl import parquet_source
from .reader import Fault, Item, Report, Source, file_by_file
from .splits import find_files, name_splits

OPTIONS: dict[str, Any] = {}
PROTOCOL = ["SemEval-2010: one judged pair a sentence, and Other is no relation"]

_SENTENCE = re.compile(r'(\d+)\s+(".*|.*<e[12]>.*)')
_TAG = re.compile(r"(</?e[12]>)")
_DIRECTION = re.compile(r"\(\s*e([12])\s*,\s*e([12])\s*\)$")


def open_source(path: Path, options: dict[str, Any]) -> Source:
    found, others = find_files(path, [".parquet"], [".txt"])
    if found[0].suffix.lower() == ".parquet":
        files, warnings = name_splits(path, found, others)
        if source := parquet_source(files, "semeval2010", warnings):
            return source
    if path.is_dir():
        chosen = _data_files(path, found)
        found, others = chosen, sorted({*found, *others} - set(chosen))
    files, warnings = name_splits(path, found, others)
    return Source(file_by_file(files, _read), protocol=list(PROTOCOL), warnings=warnings)


def to_record(sentence: str, label: str | None) -> dict[str, Any]:
    parts = _TAG.split(sentence)
    positions, length = {}, 0
    for before, tag in zip(parts[::2], parts[1::2], strict=False):
        length += len(before)
        positions[tag] = length
    if len(parts) != 9 or len(positions) != 4:
        raise Fault(f"a sentence needs <e1>, </e1>, <e2> and </e2> once each; it has {reprlib.repr(parts[1::2])}")
    return {
        "text": "".join(parts[::2]),
        "entities": [{"start": positions[f"<e{n}>"], "end": positions[f"</e{n}>"]} for n in (1, 2)],
        "relations": [] if label is None or label.lower() == "other" else [_relation(label)],
        "pairs": [[0, 1]],
    }


def _relation(label: str) -> dict[str, Any]:
    direction = _DIRECTION.search(label)
    if not direction or direction[1] == direction[2]:
        raise Fault(f"the label must be Other, TYPE(e1,e2) or TYPE(e2,e1), not {reprlib.repr(label)}")
    return {"head": int(direction[1]) - 1, "tail": int(direction[2]) - 1, "type": label[: direction.start()].strip()}


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = ((number, line.strip()) for number, line in read_lines(path))
    return ((number, line) for number, line in lines if line and not line.lower().startswith("comment:"))


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """A sentence's line with the lines that follow it."""
    block: list[tuple[int, str]] = []
    for number, line in _lines(path):
        if block and (_SENTENCE.fullmatch(line) or len(block) == 2):
            yield block
            block = []
        block.append((number, line))
    if block:
        yield block


def _read(path: Path, report: Report) -> Iterator[Item]:
    labelled = None
    for (number, line), *rest in _blocks(path):
        place = f"{path}, line {number}"
        with report.at(place):
            if not (match := _SENTENCE.fullmatch(line)):
                raise Fault(f"expected a number, a tab and a sentence in quotes, not {reprlib.repr(line)}")
            labelled = bool(rest) if labelled is None else labelled
            if labelled != bool(rest):
                raise Fault(f"this sentence has {'a' if rest else 'no'} label, unlike the file's first")
            if not labelled:
                report.left_out("labels that the file does not give, so its sentences cannot be trained on or scored")
            sentence = match[2][1:-1] if match[2][0] == match[2][-1] == '"' else match[2]
            yield place, {"id": match[1], **to_record(sentence, rest[0][1] if rest else None)}


def _data_files(root: Path, files: list[Path]) -> list[Path]:
    """The release has keys, notes and an unlabelled copy of the test set, all named *.txt."""
    openings = {file: _opening(file) for file in files}
    data = [file for file in files if any(_SENTENCE.fullmatch(line) and "<e1>" in line for line in openings[file])]
    if not data:
        raise InputError(f"{root}: no .txt file here begins with a numbered sentence marked with <e1> and <e2>")
    labelled = [file for file in data if not all(_SENTENCE.fullmatch(line) for line in openings[file])]
    return labelled or data


def _opening(path: Path) -> list[str]:
    # The release's notes are not all UTF-8. A data file that is not gets its message when it is read.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(20_000).replace("\0", "").lstrip("\ufffd").split("\n")
    return list(islice(filter(None, map(str.strip, lines)), 2))
