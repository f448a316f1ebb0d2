"""Light ERE as in Yu et al. 2015 and rich ERE as in Fu et al. 2018, from any number of English releases."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Literal

from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.offsets import Quote
from hf_relx.corpora.kit.source import ReaderOptions
from hf_relx.corpora.ldc.builder import LdcBuilder
from hf_relx.corpora.ldc.id_lists import ERE_PROXY, read_lists
from hf_relx.corpora.ldc.plan import AnnotatedMention, AnnotatedRelation, Annotation, Copy, Inventory, LdcOptions, Plan
from hf_relx.corpora.ldc.release import File, Node, release_files
from hf_relx.data.errors import InputError
from hf_relx.data.options import option

Kind = Literal["light", "rich"]

ROOT = "deft_ere"

# Yu et al. 2015: 9 and 18. Coarse `social` is directed, because it includes `role`.
LIGHT_ERE = Inventory(
    {
        "affiliation": "employmentmembership leadership",
        "partwhole": "membership subsidiary",
        "physical": "located origin",
        "social": "business family role unspecified",
    },
    "social.business social.family social.unspecified",
)

# Fu et al. 2018: 9. Neither paper has fine labels here; those whose two roles are alike are symmetric.
RICH_ERE = Inventory(
    {
        "generalaffiliation": "more opra orgwebsite personage",
        "orgaffiliation": "employmentmembership founder investorshareholder leadership ownership studentalum",
        "partwhole": "membership subsidiary",
        "personalsocial": "business family role unspecified",
        "physical": "locatednear orgheadquarter orglocationorigin resident",
    },
    "personalsocial physical personalsocial.business personalsocial.family personalsocial.unspecified",
)

_KIND_OF_TYPE: dict[str, Kind] = {
    "affiliation": "light",
    "social": "light",
    "orgaffiliation": "rich",
    "generalaffiliation": "rich",
    "personalsocial": "rich",
}
_RICH_MARKS = "hoppers | fillers | .//nom_head | .//entity[@specificity] | .//relation_mention[@realis]"
_LIGHT_MARKS = "events | .//relation_mention/arg | @docid"
LAYOUT = (
    "data/ere/[<genre>/]<id>.ere.xml or <id>.rich_ere.xml, with data/source/[<genre>/]<id>.txt, .cmp.txt or .xml. "
    "The LDC's catalogue has ERE as LDC2023T04 (data/rich_ere/<genre>/) and LDC2026T04; LDC2013E64, LDC2015E29 and the "
    "other E and R numbers were programme releases"
)

_ARCHIVE_NAME = re.compile(
    "deft|(?<![a-z])ere(?![a-z])|LDC(2013E64|2014E(31|114)|2015(E29|E68|E78|R26)|2016E(31|73)|202[36]T04)",
    re.IGNORECASE,
)
_ANNOTATION_SUFFIX = re.compile(r"\.(rich_|light_)?ere\.xml$")
_SOURCE_SUFFIX = re.compile(r"(\.(cmp|mp|mpdf))?\.(txt|xml)$")
_FRAGMENT = re.compile(r"(.+)_([0-9]{1,12})-([0-9]{1,12})")
# Ids are opaque, so nothing says that a filler's differs from every mention's.
_FILLER = "filler "
_FILLER_PHRASES = {"all": "fillers are mentions", "title": "title fillers are mentions", "none": "no fillers"}


@dataclass(frozen=True)
class EreOptions(LdcOptions):
    kind: Kind | None = option(None, "needed only if the copy has both")
    fillers: Literal["all", "title", "none"] = option("all", "which of rich ERE's fillers become mentions")


@dataclass(frozen=True)
class Options(EreOptions, ReaderOptions):
    """What `ere:` takes."""


class Ere(LdcBuilder[EreOptions]):
    """`Ere(data_dir="releases", kind="rich")`, then `download_and_prepare()` and `as_dataset()`."""

    OPTIONS = EreOptions

    def make_plan(self, root: Path, options: EreOptions) -> Plan:
        report = Report()
        by_kind = _english_copies(release_files(root, (".xml", ".txt"), _ARCHIVE_NAME), report)
        kind = _choose_kind(root, by_kind, options.kind)
        copies = by_kind.pop(kind)
        for other, unread in by_kind.items():
            report.left_out.name(f"annotation files of {other} ERE", *(copy.file.name for copy in unread))

        phrases = [f"{kind} ERE", _FILLER_PHRASES[options.fillers]] if kind == "rich" else ["light ERE"]
        has_lists = kind == "light" and any(copy.document.startswith("PROXY_") for copy in copies)
        options = replace(options, kind=kind, split=options.split or ("published" if has_lists else "random"))
        split_of = None
        if options.split == "published":
            if not has_lists:
                raise InputError(f"{root}: only light ERE's proxy reports have a published split; use split: random")
            split_of, whose = read_lists(ERE_PROXY)
            phrases.append(f"proxy reports split by {whose}")
        read, inventory = partial(_read_ere, fillers=options.fillers), RICH_ERE if kind == "rich" else LIGHT_ERE
        return Plan(copies, read, inventory, options, split_of, phrases, report, tags_count=True)


open_source = Ere.open_source


def _choose_kind(root: Path, by_kind: dict[Kind, list[Copy]], requested: Kind | None) -> Kind:
    present = " and ".join(f"{len(copies):,} {kind}" for kind, copies in sorted(by_kind.items()))
    if not by_kind:
        raise InputError(f"{root}: no English ERE annotation file was found. The layout is {LAYOUT}")
    if requested and requested not in by_kind:
        raise InputError(f"{root}: it has no {requested} ERE, only {present} annotation files")
    if not requested and len(by_kind) > 1:
        raise InputError(
            f"{root}: it has {present} ERE annotation files, whose labels differ; "
            "set the reader option kind to light or rich"
        )
    return requested or next(iter(by_kind))


def _english_copies(files: list[File], report: Report) -> dict[Kind, list[Copy]]:
    annotations, sources = [], defaultdict(list)
    for file in files:
        if _is_foreign(file):
            continue
        if _is_annotation(file):
            annotations.append(file)
        else:
            sources[_SOURCE_SUFFIX.sub("", file.path.name)].append(file)
    by_kind, annotated = defaultdict(list), set()
    for file in annotations:
        root, copy = Node.root_of(file, ROOT), _copy(file, sources)
        annotated |= {source.name for source in copy.sources}
        if _is_chinese(root):
            report.left_out.name("annotation files of Chinese text", file.name)
        else:
            by_kind[_kind_of(root)].append(copy)
    unannotated = (file for same in sources.values() for file in same if file.name not in annotated)
    report.left_out.name(
        "source files with no ERE annotation file",
        *(file.name for file in unannotated if {"source", "translation"} & set(PurePosixPath(file.name).parts)),
    )
    return by_kind


def _is_foreign(file: File) -> bool:
    folders = {folder.lower() for folder in PurePosixPath(file.name).parent.parts}
    return bool(folders & {"cmn", "spa"}) or file.path.name.startswith(("CMN_", "SPA_"))


def _is_annotation(file: File) -> bool:
    if _ANNOTATION_SUFFIX.search(file.path.name):
        return True
    return file.path.suffix == ".xml" and bool(re.search(rb"<deft_ere[\s>]", file.opening(1000)))


def _copy(file: File, sources: dict[str, list[File]]) -> Copy:
    name = _ANNOTATION_SUFFIX.sub(".xml", file.path.name)
    name = _SOURCE_SUFFIX.sub("", name)
    record_id = document = name.removesuffix("-kbp")
    candidates, fragment = sources.get(name) or sources.get(record_id), None
    if match := _FRAGMENT.fullmatch(record_id):
        document = match[1].removesuffix("-kbp")
        if not candidates:
            candidates, fragment = sources.get(match[1]) or sources.get(document), (int(match[2]), int(match[3]))

    def closeness(source: File) -> tuple[int, int]:
        """The same release first; within it, the same genre or form (E29 has each document in two)."""
        mine, theirs = file.path, source.path
        return len(set(mine.parents) & set(theirs.parents)), len(set(mine.parts) & set(theirs.parts))

    return Copy(record_id, document, file, sorted(candidates or [], key=closeness, reverse=True), fragment)


def _kind_of(root: Node) -> Kind:
    """Whether a file is light or rich ERE: by its relation types, else by its elements, else by its name."""
    for relation in root.below(".//relation"):
        if kind := _KIND_OF_TYPE.get(_plain(relation.get("type"))):
            return kind
    is_named_rich = root.file.path.name.endswith("rich_ere.xml") and not root.element.xpath(_LIGHT_MARKS)
    return "rich" if is_named_rich or root.element.xpath(_RICH_MARKS) else "light"


def _is_chinese(root: Node) -> bool:
    """The parallel releases give a document and its translation one id, and not every layout is known."""
    quoted = "".join(mention.text for mention in root.below(".//entity_mention"))
    return len(re.findall("[\u4e00-\u9fff]", quoted)) > len(re.findall("[A-Za-z]", quoted))


def _read_ere(file: File, fillers: str) -> Annotation:
    """`fillers` says which of rich ERE's titles, times, ages and the like become mentions: all, title or none."""
    root, found = Node.root_of(file, ROOT), Annotation()
    for entity in root.below(".//entity"):
        for mention in entity.below("entity_mention"):
            name, kind = mention.required("id"), entity.required("type").upper()
            level = level if (level := mention.get("noun_type").upper()) in ("NAM", "NOM", "PRO") else ""
            quoted = next((node.text for node in mention.below("mention_text")), mention.element.text or "")
            head = next((_quote(node, node.text) for node in mention.below("nom_head")), None)
            found.mentions.append(AnnotatedMention(name, kind, level, _quote(mention, quoted), head))
    for filler in root.below(".//filler"):
        if fillers in ("all", (kind := filler.required("type")).lower()):
            name = _FILLER + filler.required("id")
            found.mentions.append(AnnotatedMention(name, kind.upper(), "", _quote(filler, filler.text), None))
    for relation in root.below(".//relation"):
        if not (mentions := relation.below("relation_mention")):
            found.unmentioned.append(relation.required("id"))
        subtype = _plain(relation.get("subtype"))
        subtype = "employmentmembership" if subtype == "employment" else subtype
        for mention in mentions:
            name, kind = mention.required("id"), _plain(relation.required("type"))
            found.relations.append(AnnotatedRelation(name, kind, subtype, _arguments(mention)))
    return found


def _plain(name: str) -> str:
    return re.sub(r"(?<=\w)[-_ ]+(?=\w)", "", name.lower())


def _quote(node: Node, text: str) -> Quote:
    return Quote(node.offset("offset"), node.offset("offset") + node.offset("length"), text)


def _arguments(mention: Node) -> list[str]:
    if len(nodes := mention.below("arg")) != 2:
        nodes = mention.below("rel_arg1")[:1] + mention.below("rel_arg2")[:1]
    return [node.get("entity_mention_id") or _FILLER + node.get("filler_id") for node in nodes]
