"""Write records to `[FORMAT:]PATH`: as JSON Lines, or for an annotation tool."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from hf_relx.corpora.checking.labels import refuse_unknown_symmetric
from hf_relx.corpora.corpus import Corpus, Spec
from hf_relx.corpora.files.paths import listing, refuse_overwriting_input, suffix_of
from hf_relx.corpora.findings import Report
from hf_relx.corpora.formats.brat_syntax import NOTE_SUFFIX
from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.corpora.kit.round_trip import Types, tasks_of
from hf_relx.corpora.writers import TOOLS
from hf_relx.data.atomic import is_stream, replacing
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

logger = logging.getLogger(__name__)


@dataclass
class Written:
    path: Path
    records: int = 0
    relation_types: Counter[str] = field(default_factory=Counter)

    @property
    def relations(self) -> int:
        return self.relation_types.total()

    def counted(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self.records += 1
            self.relation_types.update(relation["type"] for relation in record["relations"])
            yield record


def write_records(
    records: Iterable[Record],
    output: str | Path,
    *,
    entity_types: Sequence[str] = (),
    relation_types: Sequence[str] = (),
    symmetric: Sequence[str] = (),
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
) -> Written:
    """Write one split. A tool offers the given types and those of the records. None of `inputs` is written over.

    An unusable output is refused before the first record is asked for.
    """
    target = _Output(output, ["train"], overwrite, inputs)
    return target.write({"train": records}, entity_types, relation_types, symmetric)[0]


def convert(
    corpus: Corpus, output: str | Path, *, symmetric: Sequence[str] = (), overwrite: bool = False
) -> list[Written]:
    """No file takes its place until every split has been read."""
    corpus.symmetric = [*corpus.symmetric, *symmetric]
    target = _Output(output, corpus.splits, overwrite, corpus.paths)

    def check(written: list[Written]) -> None:
        if not any(split.records for split in written):
            raise InputError(f"{corpus.name} holds no record")
        types = {name for split in written for name in split.relation_types}
        refuse_unknown_symmetric(symmetric, types.union(corpus.relation_types))

    # Plain text is written without `entities`: an empty list would tell a model that it has no mentions.
    is_plain = not corpus.annotated or (target.tool is not None and _holds_only_texts(corpus))
    splits = {split: corpus.records(split, for_prediction=is_plain) for split in corpus.splits}
    return target.write(splits, (), corpus.relation_types, corpus.symmetric, check)


def _holds_only_texts(corpus: Corpus) -> bool:
    # A pipe can be read only once.
    if any(map(is_stream, corpus.paths)):
        return False
    unheard = Report(for_prediction=True, collect=True)
    return not any("entities" in r for split in corpus.splits for _, r in corpus.placed_records(split, unheard))


class _Output:
    """One file if PATH has the format's suffix, and else a folder."""

    def __init__(self, output: str | Path, splits: Sequence[str], overwrite: bool, inputs: Sequence[Path]) -> None:
        # A single letter before the colon is a Windows drive.
        named = re.fullmatch(r"([\w-]{2,}):(.*)", output) if isinstance(output, str) else None
        format, location = named.groups() if named else ("jsonl", str(output))
        if format not in ("jsonl", *TOOLS) or not location:
            raise InputError(f"the output {output!r} must be PATH, or FORMAT:PATH with one of {', '.join(TOOLS)}")
        self.tool, self._path = TOOLS.get(format), Spec(None, format, location).path
        self._overwrite, self._inputs = overwrite, inputs
        self._suffix = suffix = self.tool.suffix if self.tool else ".jsonl"
        self._is_file = bool(suffix) and self._path.suffix.lower() == suffix and not self._path.is_dir()
        if self._is_file and len(splits) > 1:
            raise InputError(f"the output {self._path} is one file, for the splits {', '.join(splits)}; name a folder")
        if not self._is_file and suffix_of(self._path) in (".json", ".jsonl", ".csv") and not self._path.is_dir():
            raise InputError(f"the output {self._path} must be a folder" + (suffix and f" or a {suffix} file"))
        if len({split.casefold() for split in splits}) < len(splits):
            raise InputError("two splits differ only in case, so macOS and Windows would keep one file; rename one")
        self._folder = self._path.parent if self._is_file else self._path
        is_whole = self._is_file or (not suffix and list(splits) == ["train"])
        self._places = {split: self._path if is_whole else self._path / f"{split}{suffix}" for split in splits}

    def write(
        self,
        splits: Mapping[str, Iterable[Record]],
        entity_types: Sequence[str],
        relation_types: Sequence[str],
        symmetric: Sequence[str],
        check: Callable[[list[Written]], None] = lambda written: None,
    ) -> list[Written]:
        written = {split: Written(place) for split, place in self._places.items()}
        counted = {tally.path: tally.counted(splits[split]) for split, tally in written.items()}
        known = self._settings(Types([], str, (), (), ()))
        self._refuse_unusable([*known, *(counted if self._suffix else ())])
        files: dict[Path, Iterable[str]] = {path: map(dump_record, records) for path, records in counted.items()}
        if self.tool:
            # A tool's names for the types depend on all of them.
            held = {path: list(records) for path, records in counted.items()}
            every = [record for records in held.values() for record in records]
            types = Types(every, self.tool.usable, entity_types, relation_types, symmetric)
            contents = self._settings(types)
            for path, records in held.items():
                contents |= self.tool.task_files(tasks_of(records, types), path)
            files = {path: [content] for path, content in contents.items()}
        with ExitStack() as stack:
            for folder in (folder for folder in (self._folder, *counted) if not folder.exists()):
                stack.callback(_remove_if_empty, folder)
            for path, pieces in files.items():
                with stack.enter_context(replacing(path)).open("w", encoding="utf-8", newline="") as file:
                    file.writelines(pieces)
            check(list(written.values()))
            # Another run may have filled the folder meanwhile.
            self._refuse_unusable(list(files))
        if not self._is_file:
            self._clear_up(set(files))
        return list(written.values())

    def _settings(self, types: Types) -> dict[Path, str]:
        prefix = f"{self._path.stem}." if self._is_file else ""
        settings = self.tool.settings(types) if self.tool else {}
        return {self._folder / f"{prefix}{name}": content for name, content in settings.items()}

    def _refuse_unusable(self, targets: list[Path]) -> None:
        present = [target for target in targets if target.exists() or target.is_symlink()]
        # Of brat's many files, one in each folder shows whether that folder is an input's.
        for output in (self._path, *(present if self._suffix else {file.parent: file for file in present}.values())):
            refuse_overwriting_input(output, self._inputs)
        if str(self._path) == "-" or (self._folder.exists() and not self._folder.is_dir()):
            raise InputError(f"the output {self._folder} is not a folder; a file is written for each split into one")
        if folders := [target for target in present if target.is_dir()]:
            raise InputError(f"{folders[0]} is a folder; choose another output")
        if present and not self._overwrite:
            names = listing(self._folder, present)
            raise InputError(f"{self._folder} already has {names}; pass --overwrite, or choose another output")

    def _clear_up(self, files: set[Path]) -> None:
        """Overwriting a brat split replaces all that was written for it before, as it does a file."""
        if self._overwrite and not self._suffix:
            for note in {note for folder in self._places.values() for note in folder.glob(f"*{NOTE_SUFFIX}")} - files:
                for suffix in (".txt", ".ann", NOTE_SUFFIX):
                    note.with_suffix(suffix).unlink(missing_ok=True)
        found = self._folder.iterdir() if self._suffix else self._folder.rglob("*")
        if others := sorted(path for path in set(found) - files if suffix_of(path) == (self._suffix or ".ann")):
            logger.warning("%s also holds %s, which will be read with it", self._folder, listing(self._folder, others))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
