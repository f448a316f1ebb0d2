"""INCEpTION's exports: documents as UIMA CAS JSON or XMI, and whole projects, zipped or not."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from hf_relx.corpora.files.decoding import DEFAULT_ENCODING, ZIP_DAMAGE, read_text
from hf_relx.corpora.files.paths import document_id, is_hidden, stem_of, suffix_of
from hf_relx.corpora.findings import Fault, Harmless, Report, blaming, refuse_past, stopping_at
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.format_signs import refuse_other_format
from hf_relx.corpora.kit.round_trip import ReviewOptions, unannotated
from hf_relx.corpora.kit.source import Found, Source, document_source, find_files
from hf_relx.data.errors import InputError
from hf_relx.data.options import option

MAX_UNPACKED_BYTES = 200_000_000
TYPE_SYSTEM = "TypeSystem.xml"
_REMEDY = "unpack it and give its folder"
_SUFFIXES = (".json", ".xmi", ".zip")


@dataclass(frozen=True)
class Options(ReviewOptions):
    layers: list[str] | None = option(None, "the layers to read; by default NamedEntity and the project's own")
    features: list[str] | None = option(None, "the features that hold the labels")


def open_source(path: Path, options: Options) -> Source:
    if not find_spec("cassis"):
        raise InputError("reading `inception:` needs dkpro-cassis: pip install 'hf_relx[inception]'")
    from hf_relx.corpora.formats.uima_cas import cas_fields

    found = find_files(path, _SUFFIXES)
    nearby = found.others or [path.parent / TYPE_SYSTEM]
    beside = [file for file in nearby if file.name == TYPE_SYSTEM and file.is_file()]
    # How to get each file's text. A path may lead through archives: project.zip/curation/a.txt/ida.zip/ida.xmi.
    texts: dict[Path, Callable[[], str]] = {file: partial(read_text, file) for file in (*found.files, *beside)}
    for file in found.files:
        with stopping_at(file):
            if file.suffix.lower() == ".zip":
                texts.update(_unpacked(file, file))
            elif not path.is_dir():
                refuse_other_format(file, "inception")
    documents = _documents([file for file in texts if file.suffix.lower() != ".zip" and file.name != TYPE_SYSTEM], path)
    if not documents:
        raise InputError(f"{path}: it holds no document; export a project with UIMA CAS JSON as its secondary format")

    def read(document: Path, report: Report) -> Fields | None:
        file = _gold_version(documents[document])
        refuse_other_format(file, "inception")
        nearest = next((near for folder in file.parents if (near := folder / TYPE_SYSTEM) in texts), None)
        type_system = texts[nearest]() if nearest else None
        fields = cas_fields(texts[file](), type_system, options.layers, options.features, str(file), report)
        fields["id"] = document_id(path, document)
        return fields if fields["entities"] or options.reviewed else unannotated(fields, report)

    return document_source(Found(path, list(documents), found.others).without(beside), read, other_paths=beside)


def _unpacked(path: Path, source: Path | io.BytesIO) -> Iterator[tuple[Path, Callable[[], str]]]:
    """An XMI document is zipped with its type system, and so a project's archive holds archives."""
    with blaming(f"{path.name} cannot be unpacked", *ZIP_DAMAGE):
        if isinstance(source, Path):
            refuse_past(source.stat().st_size, MAX_UNPACKED_BYTES, "bytes", _REMEDY)
        # It is held in memory, since a project's folder may have more archives than files can be open.
        archive = zipfile.ZipFile(io.BytesIO(source.read_bytes()) if isinstance(source, Path) else source)
        members = {Path(member.filename.lstrip("/")): member for member in archive.infolist()}
        wanted = [name for name in members if name.suffix.lower() in _SUFFIXES or name.name == TYPE_SYSTEM]
        refuse_past(sum(members[name].file_size for name in wanted), MAX_UNPACKED_BYTES, "bytes unpacked", _REMEDY)
        for name in wanted:
            if members[name].is_dir() or any(map(is_hidden, name.parts)):
                continue
            if name.suffix.lower() != ".zip":
                yield path / name, partial(_member_text, archive, members[name])
            elif isinstance(source, Path):
                yield from _unpacked(path / name, io.BytesIO(archive.read(members[name])))


def _member_text(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> str:
    with blaming(f"{member.filename} cannot be unpacked", *ZIP_DAMAGE):
        return archive.read(member).decode(DEFAULT_ENCODING)


def _documents(files: Collection[Path], root: Path) -> dict[Path, list[Path]]:
    """Each document's versions. A project keeps them in annotation/DOCUMENT/ and curation/DOCUMENT/."""
    projects = {file.parent for file in files if file.name.startswith("exportedproject")}
    documents = defaultdict(list)
    for file in files:
        folder = file.parent.parent if suffix_of(file.parent) == ".zip" else file.parent
        project = folder.parent.parent
        is_version = folder.parent.name in ("annotation", "curation") and (project in projects or folder.suffix)
        if is_version and project.is_relative_to(root):
            documents[project / folder.name].append(file)
        elif projects.isdisjoint(file.parents):
            documents[file].append(file)
    return documents


def _gold_version(versions: list[Path]) -> Path:
    # Some releases add digits to the user's name.
    curated = [file for file in versions if file.name.startswith("CURATION_USER")]
    annotated = curated or [file for file in versions if not file.name.startswith("INITIAL_CAS")]
    if not annotated:
        raise Harmless("documents that nobody has opened")
    if len(annotated) > 1:
        raise Fault(f"it has the annotations of {', '.join(map(stem_of, annotated))}; curate it, or keep one of them")
    return annotated[0]
