"""Keep a command from writing over what it reads."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hf_relx.corpora.paths import walk
from hf_relx.data.errors import InputError


def refuse_overwriting_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, a folder that holds one, or a file that is already in an input folder."""
    if not output.exists():
        return
    for given in inputs:
        if not given.exists():
            continue
        if _are_same(given, output):
            raise InputError(f"the output {output} is also the input {given}; choose another output")
        holders = {folder for path in _locations(given) for folder in (path, *path.parents)}
        if any(_are_same(holder, output) for holder in holders):
            raise InputError(f"the output {output} holds the input {given}; choose another output")
        if output.is_file() and given.is_dir() and any(_are_same(path, output) for path in walk(given)):
            raise InputError(f"the output {output} is a file of the input folder {given}; choose another output")


def _are_same(path: Path, output: Path) -> bool:
    if not path.exists():
        return False
    # On Windows, some network and cloud drives give every file the number 0.
    return path.samefile(output) if output.stat().st_ino else path.resolve() == output.resolve()


def _locations(given: Path) -> Iterator[Path]:
    """Where an input is named, where it really lies, and where the links inside it lead."""
    yield Path(os.path.normpath(given.absolute()))
    yield (real := given.resolve())
    if given.is_dir():
        targets = (path.resolve() for path in walk(given) if path.exists())
        yield from (target.parent for target in targets if not target.is_relative_to(real))
