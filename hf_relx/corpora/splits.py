"""Find a corpus's files, and name their splits from the file and folder names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hf_relx.data.errors import InputError

_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_LETTERS = re.compile(r"[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_SHARD = re.compile(r"-\d+-of-\d+.*")


def canonical_split(name: str) -> str:
    return _WORDS.get(name.lower(), name)


def in_split_order(names: Iterable[str]) -> list[str]:
    rank = {"train": 0, "validation": 1, "test": 2}
    return sorted(names, key=lambda name: (rank.get(name, 3), name))


def find_files(path: Path, *suffix_groups: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The files under `path` that have a suffix of the first group that any has, and everything else there.

    A file that is given by name is read whatever its suffix.
    """
    if not path.is_dir():
        return [path], []
    entries = list(walk(path))
    for suffixes in suffix_groups:
        if files := {entry for entry in entries if entry.suffix.lower() in suffixes and not _is_hidden(entry)}:
            return sorted(files), [entry for entry in entries if entry not in files]
    wanted = ", ".join(suffix for suffixes in suffix_groups for suffix in suffixes)
    found = f"it holds {listing(path, entries)}" if entries else "it is empty"
    raise InputError(f"{path}: no {wanted} file is in this folder; {found}. Name another format as FORMAT:PATH")


def find_splits(
    path: Path, *suffix_groups: Sequence[str], documents: bool = False
) -> tuple[dict[str, list[Path]], list[str]]:
    """Each split's files, and warnings."""
    files, others = find_files(path, *suffix_groups)
    return name_splits(path, files, others, documents=documents)


def name_splits(
    root: Path, files: list[Path], others: list[Path], *, documents: bool = False
) -> tuple[dict[str, list[Path]], list[str]]:
    """Sort `files` into splits, and warn of the `others`.

    With `documents`, a file is one document whose name says nothing of splits: blood_test.txt is no test set.
    """
    named: dict[tuple[str, str, str], list[Path]] = defaultdict(list)
    unnamed, unions = [], {}
    for file in files:
        *folders, name = (file.relative_to(root) if root.is_dir() else Path(file.name)).parts
        stem = Path(name).stem
        if found := _first_named(folders if documents else [*folders, stem]):
            named[found].append(file)
        elif not documents and len(files) > 1 and (splits := {split for split, _ in _split_words(stem)}):
            unions[file] = splits
        else:
            unnamed.append(file)
    for file, splits in unions.items():
        if not splits <= {split for split, _, _ in named}:
            raise InputError(f"{file}: its name gives several splits ({', '.join(sorted(splits))}); rename it")
    warnings = [f"not read: {listing(root, [*unions, *others])}"] if unions or others else []
    result = _with_test_names(named)
    if unnamed and named:
        warnings.append(f"read as train, for want of a split's name: {listing(root, unnamed)}")
    if unnamed:
        # The given folder's own name counts only when it is the whole name and nothing inside says more.
        own = None if named or not root.is_dir() else _WORDS.get(own_name(root).lower())
        result[own or "train"] += unnamed
    return {split: sorted(result[split]) for split in in_split_order(result)}, warnings


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file below a folder, through links. A hidden folder is named but not entered."""
    above |= {folder.resolve()}
    for entry in sorted(folder.iterdir()):
        if _is_hidden(entry) or not entry.is_dir():
            yield entry
        elif entry.resolve() not in above:
            yield from walk(entry, above)


def own_name(path: Path) -> str:
    """The last part of a path, even of "." or "..", without following a link."""
    return Path(os.path.normpath(path.absolute())).name


def document_id(root: Path, file: Path) -> str:
    return (file.relative_to(root) if root.is_dir() else Path(file.name)).with_suffix("").as_posix()


def listing(root: Path, paths: Sequence[Path], shown: int = 8) -> str:
    names = ", ".join(str(path.relative_to(root)) for path in paths[:shown])
    return f"{names} and {len(paths) - shown:,} more" if len(paths) > shown else names


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$")) or path.name == "__MACOSX"


def _split_words(name: str) -> list[tuple[str, re.Match[str]]]:
    words = _LETTERS.finditer(_CAMEL_HUMP.sub("_", _SHARD.sub("", name)))
    return [(_WORDS[word[0].lower()], word) for word in words if word[0].lower() in _WORDS]


def _first_named(parts: list[str]) -> tuple[str, str, str] | None:
    """The split in the outermost part that names exactly one, with what stands before and after its word."""
    for depth, part in enumerate(parts):
        words = _split_words(part)
        if len({split for split, _ in words}) == 1:
            split, word = words[0]
            return split, "_".join([*parts[:depth], word.string[: word.start()]]), word.string[word.end() :]
    return None


def _with_test_names(named: dict[tuple[str, str, str], list[Path]]) -> dict[str, list[Path]]:
    tests = [key for key in named if key[0] == "test"]
    prefixes_differ = len({before for _, before, _ in tests}) > 1
    result: dict[str, list[Path]] = defaultdict(list)
    for (split, before, after), files in named.items():
        if split == "test" and len(tests) > 1:
            split = "_".join(["test", *re.findall(r"[^\W_]+", f"{before if prefixes_differ else ''} {after}")])
        result[split] += files
    return result
