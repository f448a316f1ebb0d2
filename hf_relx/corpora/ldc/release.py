"""Find and read a release's files in a folder or an archive. Nothing is unpacked onto the disk."""

import gzip
import io
import logging
import lzma
import re
import reprlib
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from lxml import etree

from hf_relx.corpora.files.decoding import GZIP_DAMAGE
from hf_relx.corpora.files.paths import is_hidden, walk
from hf_relx.data.errors import InputError

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 20_000_000

_ARCHIVE = re.compile(r"\.(tgz|zip|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, *GZIP_DAMAGE)


@dataclass(frozen=True)
class File:
    # From the folder or archive that the user named, so that reports hold no local path.
    name: str
    # In full and without ".gz": the folders above say which domain, pass or language it is.
    path: PurePosixPath
    # An archive's member is held in memory.
    source: Path | bytes

    def opening(self, size: int) -> bytes:
        try:
            with self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source) as stream:
                return (gzip.GzipFile(fileobj=stream) if self.name.endswith(".gz") else stream).read(size)
        except _DAMAGE as error:
            raise InputError(f"{self.name}: the compressed data is damaged ({error})") from error

    def content(self) -> bytes:
        if len(content := self.opening(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise InputError(f"{self.name}: the file is over the limit of {MAX_FILE_BYTES:,} bytes")
        return content


def release_files(root: Path, suffixes: tuple[str, ...], archive_name: re.Pattern[str]) -> list[File]:
    """The files at any depth whose names end in one of `suffixes`, gzipped or not, in name order.

    Archives inside a folder are opened if `archive_name` matches them and they do not lie beside an unpacked copy.
    """
    if not root.exists():
        raise InputError(f"{root}: no such folder or archive")
    root = root.resolve()

    def wanted(name: str) -> bool:
        path = PurePosixPath(name)
        return path.name.removesuffix(".gz").endswith(suffixes) and not any(map(is_hidden, path.parts))

    if root.is_file():
        if not _ARCHIVE.search(root.name):
            raise InputError(f"{root}: give the release's folder or its .tgz or .zip archive, not a single file")
        return sorted(_in_archive(root, root.name, wanted), key=lambda file: file.name)
    files, archives = [], []
    # A file that several links lead to is found once.
    distinct = {(path.parent.resolve(), path.name): path for path in reversed(list(walk(root))) if path.is_file()}
    for path in distinct.values():
        name = path.relative_to(root).as_posix()
        if wanted(name):
            files.append(File(name, PurePosixPath(path.as_posix().removesuffix(".gz")), path))
        elif _ARCHIVE.search(name) and archive_name.search(path.name):
            archives.append((path, name))
    unpacked = {folder for file in files for folder in PurePosixPath(file.name).parent.parts}
    for path, name in archives:
        # The unpacked copy may have been edited or cut down on purpose.
        top_folder = (member.parts[0] for member, _ in _members(path, wanted))
        if _ARCHIVE.sub("", path.name) in unpacked or next(top_folder, None) in unpacked - {"data"}:
            logger.info("%s was not opened, because it is unpacked here too", name)
        else:
            files += _in_archive(path, name, wanted)
    return sorted(files, key=lambda file: file.name)


def _members(archive: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[PurePosixPath, bytes]]:
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                for entry in zipped.infolist():
                    if wanted(entry.filename) and not entry.is_dir():
                        with zipped.open(entry) as stream:
                            yield PurePosixPath(entry.filename.lstrip("/")), stream.read(MAX_FILE_BYTES + 1)
        else:
            with tarfile.open(archive) as tar:
                for member in tar:
                    is_file = member.isfile() or member.islnk()
                    if is_file and wanted(member.name) and (data := tar.extractfile(member)):
                        yield PurePosixPath(member.name.lstrip("/")), data.read(MAX_FILE_BYTES + 1)
                # tarfile takes a damaged header for the end, and stops short of the checksum. Only padding may remain.
                rest = tar.fileobj.read(MAX_FILE_BYTES) if tar.fileobj else b""
                if not rest or rest.strip(b"\0"):
                    raise tarfile.ReadError("it is damaged or cut short")
    # zipfile raises RuntimeError for a password or an unknown method, and tarfile KeyError for a broken link.
    except (*_DAMAGE, RuntimeError, KeyError, ValueError, OSError) as error:
        raise InputError(f"{archive}: the archive cannot be read: {' '.join(str(error).split())}") from error


def _in_archive(archive: Path, name: str, wanted: Callable[[str], bool]) -> Iterator[File]:
    for member, content in _members(archive, wanted):
        yield File(f"{name}/{member}", PurePosixPath(archive.as_posix(), str(member).removesuffix(".gz")), content)


class Node(NamedTuple):
    """An element of an annotation file, which names its own place in a fault."""

    file: File
    element: Any

    @classmethod
    def root_of(cls, file: File, tag: str) -> "Node":
        """Parse without a DTD, an entity definition or the network."""
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            root = cls(file, etree.fromstring(file.content(), parser))
        except etree.XMLSyntaxError as error:
            raise InputError(f"{file.name}: not well-formed XML: {error.msg}") from error
        if (declarations := root.element.getroottree().docinfo.internalDTD) is not None and declarations.entities():
            raise InputError(f"{file.name}: it defines XML entities, which are never loaded; no LDC file does so")
        if root.element.tag != tag:
            raise root.fault(f"is the root, where <{tag}> was expected")
        return root

    @property
    def text(self) -> str:
        return "".join(self.element.itertext())

    def below(self, path: str) -> list["Node"]:
        return [Node(self.file, element) for element in self.element.iterfind(path)]

    def get(self, name: str) -> str:
        return self.element.get(name, "").strip()

    def required(self, name: str) -> str:
        if not (value := self.get(name)):
            raise self.fault(f"has no {name} attribute")
        return value

    def offset(self, name: str) -> int:
        if not re.fullmatch(r"-?[0-9]{1,12}", value := self.required(name)):
            raise self.fault(f"has {name}={reprlib.repr(value)}, which is not an offset")
        return int(value)

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.file.name}, line {self.element.sourceline}: <{self.element.tag}> {cause}")
