"""ACE 2005 (LDC2006T06), English, under the protocol of Yu et al. 2015 and Fu et al. 2018."""

import logging
import re
from pathlib import Path
from typing import Any

from hf_relx.corpora.ldc.annotation import Copy, parse_xml
from hf_relx.corpora.ldc.apf import ROOT, read_apf
from hf_relx.corpora.ldc.builder import LdcBuilder
from hf_relx.corpora.ldc.files import File, find_files
from hf_relx.corpora.ldc.labels import ACE
from hf_relx.corpora.ldc.plan import SHARED_CHOICES, SHARED_DEFAULTS, Plan, checked_options
from hf_relx.corpora.ldc.report import Report
from hf_relx.corpora.ldc.splits import ACE_BC, read_lists
from hf_relx.data.errors import InputError

logger = logging.getLogger(__name__)

OPTIONS = SHARED_DEFAULTS | {"split": "published", "annotation_pass": None, "max_intervening": None}

ANNOTATION, SOURCE = ".apf.xml", ".sgm"
PASSES = ("adj", "timex2norm", "fp1", "fp2")
LAYOUT = "ace_2005_td_v7/data/English/{bc,bn,cts,nw,un,wl}/{adj,timex2norm,fp1,fp2}/<id>.apf.xml, beside <id>.sgm"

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


class Ace2005(LdcBuilder):
    """`Ace2005(data_dir="ace_2005_td_v7", labels="fine")`, then `download_and_prepare()` and `as_dataset()`."""

    def make_plan(self, root: Path, given: dict[str, Any]) -> Plan:
        options = checked_options(given, OPTIONS, SHARED_CHOICES | {"annotation_pass": PASSES})
        files = find_files(root, (ANNOTATION, SOURCE), re.compile("ace.?(20)?05|LDC2006T06", re.IGNORECASE))
        files = [file for file in files if not _is_foreign(file)]
        if not any(_is_annotation(file) for file in files):
            raise InputError(f"{root}: no English ACE 2005 document was found. The layout of LDC2006T06 is {LAYOUT}")
        chosen = options["annotation_pass"] = _choose_pass(root, files, options["annotation_pass"])
        report = Report()
        copies = _copies([file for file in files if _pass_of(file) in (chosen, None)], report)
        elsewhere = {_id_of(file) for file in files if _is_annotation(file)} - {copy.id for copy in copies}
        report.leave_out(f"documents that are only in other passes than {chosen}", *sorted(elsewhere))
        phrases = [f"ACE 2005, {chosen} pass" if chosen else "ACE 2005"]
        split_of = _published_split(copies, phrases) if options["split"] == "published" else None
        return Plan(copies, read_apf, False, ACE, options, split_of, phrases, report)


open_source = Ace2005.open_source


def _is_annotation(file: File) -> bool:
    return file.path.name.endswith(ANNOTATION)


def _id_of(file: File) -> str:
    return file.path.name.removesuffix(ANNOTATION if _is_annotation(file) else SOURCE)


def _is_foreign(file: File) -> bool:
    return any(folder.lower() in ("arabic", "chinese") for folder in file.path.parts[-4:-1])


def _pass_of(file: File) -> str | None:
    return name if (name := file.path.parent.name.lower()) in PASSES else None


def _choose_pass(root: Path, files: list[File], requested: str | None) -> str | None:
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
    report.leave_out(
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
    for sign in (copy.id, parse_xml(copy.file, ROOT).get("SOURCE", "").lower()):
        for domain, pattern in _DOMAIN_SIGNS.items():
            if re.match(pattern, sign):
                return domain
    return None
