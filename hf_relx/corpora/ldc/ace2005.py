"""ACE 2005 (LDC2006T06), English, under the protocol of Yu et al. 2015 and Fu et al. 2018."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.offsets import Quote
from hf_relx.corpora.kit.source import ReaderOptions
from hf_relx.corpora.ldc.builder import LdcBuilder
from hf_relx.corpora.ldc.id_lists import ACE_BC, read_lists
from hf_relx.corpora.ldc.plan import AnnotatedMention, AnnotatedRelation, Annotation, Copy, Inventory, LdcOptions, Plan
from hf_relx.corpora.ldc.release import File, Node, release_files
from hf_relx.data.errors import InputError
from hf_relx.data.options import option

logger = logging.getLogger(__name__)

Pass = Literal["adj", "timex2norm", "fp1", "fp2"]

ROOT = "source_file"
ANNOTATION, SOURCE = ".apf.xml", ".sgm"
PASSES: tuple[Pass, ...] = get_args(Pass)
LAYOUT = "ace_2005_td_v7/data/English/{bc,bn,cts,nw,un,wl}/{adj,timex2norm,fp1,fp2}/<id>.apf.xml, beside <id>.sgm"

# Yu et al. 2015 and Fu et al. 2018: 11 coarse labels and 32 fine ones, counting directions and "no relation".
INVENTORY = Inventory(
    {
        "ART": "User-Owner-Inventor-Manufacturer",
        "GEN-AFF": "Citizen-Resident-Religion-Ethnicity Org-Location",
        "ORG-AFF": "Employment Founder Investor-Shareholder Membership Ownership Sports-Affiliation Student-Alum",
        "PART-WHOLE": "Artifact Geographical Subsidiary",
        "PER-SOC": "Business Family Lasting-Personal",
        "PHYS": "Located Near",
    },
    "PER-SOC PER-SOC.Business PER-SOC.Family PER-SOC.Lasting-Personal PHYS PHYS.Located PHYS.Near",
)
_SPLIT_OF_DOMAIN = {"bn": "train", "nw": "train", "cts": "test_cts", "wl": "test_wl"}
# For files outside the release's folders: the domain by the shape of the id, else by the file's SOURCE attribute.
_DOMAIN_SIGNS = {
    "bc": "CNN_(CF|IP|LE)_|broadcast conversation",
    "bn": "CNN(HL)?_ENG_|broadcast news",
    "cts": "fsh_[0-9]|.*telephone",
    "nw": "(AFP|APW|NYT|XIN)_ENG_|newswire",
    "un": "usenet",
    "wl": "weblog",
}


@dataclass(frozen=True)
class AceOptions(LdcOptions):
    annotation_pass: Pass | None = option(None, "by default the first of these that the copy has")
    max_intervening: int | None = option(None, "the most mentions between an unrelated candidate pair", ge=0)


@dataclass(frozen=True)
class Options(AceOptions, ReaderOptions):
    """What `ace2005:` takes."""


class Ace2005(LdcBuilder[AceOptions]):
    """`Ace2005(data_dir="ace_2005_td_v7", labels="fine")`, then `download_and_prepare()` and `as_dataset()`."""

    OPTIONS = AceOptions

    def make_plan(self, root: Path, options: AceOptions) -> Plan:
        files = release_files(root, (ANNOTATION, SOURCE), re.compile("ace.?(20)?05|LDC2006T06", re.IGNORECASE))
        files = [file for file in files if not _is_foreign(file)]
        if not any(_is_annotation(file) for file in files):
            raise InputError(f"{root}: no English ACE 2005 document was found. The layout of LDC2006T06 is {LAYOUT}")
        chosen = _choose_pass(root, files, options.annotation_pass)
        options = replace(options, annotation_pass=chosen, split=options.split or "published")
        report = Report()
        copies = _copies([file for file in files if _pass_of(file) in (chosen, None)], report)
        elsewhere = {_id_of(file) for file in files if _is_annotation(file)} - {copy.id for copy in copies}
        report.left_out.name(f"documents that are only in other passes than {chosen}", *sorted(elsewhere))
        phrases = [f"ACE 2005, {chosen} pass" if chosen else "ACE 2005"]
        split_of = _published_split(copies, phrases) if options.split == "published" else None
        return Plan(copies, _read_apf, INVENTORY, options, split_of, phrases, report, options.max_intervening)


open_source = Ace2005.open_source


def _is_annotation(file: File) -> bool:
    return file.path.name.endswith(ANNOTATION)


def _id_of(file: File) -> str:
    return file.path.name.removesuffix(ANNOTATION if _is_annotation(file) else SOURCE)


def _is_foreign(file: File) -> bool:
    return any(folder.lower() in ("arabic", "chinese") for folder in file.path.parts[-4:-1])


def _pass_of(file: File) -> str | None:
    return name if (name := file.path.parent.name.lower()) in PASSES else None


def _choose_pass(root: Path, files: list[File], requested: Pass | None) -> Pass | None:
    found = {_pass_of(file) for file in files if _is_annotation(file)}
    present = [name for name in PASSES if name in found]
    if requested and present and requested not in present:
        raise InputError(f"{root}: it has no {requested} folder; annotation_pass can be {', '.join(present)}")
    if not requested and present and present[0] != "adj":
        logger.warning("This copy of ACE 2005 lacks the papers' adj pass, so %s is read", present[0])
    return (requested or present[0]) if present else None


def _copies(files: list[File], report: Report) -> list[Copy]:
    sources = {file.path: file for file in files if not _is_annotation(file)}
    copies = []
    for file in filter(_is_annotation, files):
        name = _id_of(file)
        source = sources.get(file.path.with_name(name + SOURCE))
        copies.append(Copy(name, name, file, [source] if source else []))
    used = {source.path for copy in copies for source in copy.sources}
    report.left_out.name(
        "source files with no annotation file", *(sources[path].name for path in sources if path not in used)
    )
    return copies


def _published_split(copies: list[Copy], phrases: list[str]) -> dict[str, str]:
    domains = {copy.document: _domain(copy) for copy in copies}
    split_of = {name: _SPLIT_OF_DOMAIN[domain] for name, domain in domains.items() if domain in _SPLIT_OF_DOMAIN}
    phrases.append("split by domain (train: bn and nw)")
    if "bc" in domains.values():
        listed, whose = read_lists(ACE_BC)
        split_of |= listed
        phrases.append(f"bc halved by {whose}")
    return split_of


def _domain(copy: Copy) -> str | None:
    for folder in reversed(copy.file.path.parts[-3:-1]):
        if folder.lower() in _DOMAIN_SIGNS:
            return folder.lower()
    for sign in (copy.id, Node.root_of(copy.file, ROOT).get("SOURCE").lower()):
        for domain, pattern in _DOMAIN_SIGNS.items():
            if re.match(pattern, sign):
                return domain
    return None


def _read_apf(file: File) -> Annotation:
    root, found = Node.root_of(file, ROOT), Annotation()
    for entity in root.below(".//entity"):
        for mention in entity.below("entity_mention"):
            if (extent := _quote(mention, "extent")) is None:
                raise mention.fault("has no <extent> with a <charseq>")
            name, kind = mention.required("ID"), entity.required("TYPE")
            found.mentions.append(AnnotatedMention(name, kind, mention.get("TYPE"), extent, _quote(mention, "head")))
    for relation in root.below(".//relation"):
        if not (mentions := relation.below("relation_mention")):
            found.unmentioned.append(relation.required("ID"))
        for mention in mentions:
            # Arguments come in any order, and those with other roles are times.
            by_role = {part.get("ROLE"): part.get("REFID") for part in mention.below(".//relation_mention_argument")}
            name, arguments = mention.required("ID"), [by_role.get(role, "") for role in ("Arg-1", "Arg-2")]
            kind, subtype = relation.required("TYPE"), relation.get("SUBTYPE")
            found.relations.append(AnnotatedRelation(name, kind, subtype, arguments))
    return found


def _quote(mention: Node, part: str) -> Quote | None:
    # END is the last character.
    nodes = mention.below(f"{part}/charseq")
    return Quote(nodes[0].offset("START"), nodes[0].offset("END") + 1, nodes[0].text) if nodes else None
