"""Tell which format a file seems to be in, so that a wrong FORMAT is named and not met with a parse error."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hf_relx.corpora.files.decoding import read_opening
from hf_relx.corpora.files.json_items import json_items, parse_json_or_literal
from hf_relx.corpora.files.paths import partner, suffix_of
from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields
from hf_relx.data.errors import InputError
from hf_relx.data.normalize import describe_fields

FORMAT_OF_SUFFIX = {
    **dict.fromkeys([".csv", ".tsv", ".xlsx"], "csv"),
    **dict.fromkeys([".ann", ".a1", ".a2"], "brat"),
    ".pubtator": "pubtator",
    ".xmi": "inception",
}
DOCUMENT_KINDS = {
    **dict.fromkeys([".md", ".markdown"], "Markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "HTML"),
    ".docx": "Word",
    ".pdf": "PDF",
}
_ALSO_TELLING = {".parquet": "jsonl", ".sgm": "ace2005"}
_NOT_READ = {
    ".spacy": "a spaCy DocBin, which has no standard place for relations; give the annotations that it was made "
    "from, such as `prodigy:`",
    **dict.fromkeys([".xls", ".ods", ".numbers"], "a spreadsheet of a kind that is not read; save it as .xlsx or .csv"),
    **dict.fromkeys(
        [".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".zst"], "an archive; unpack it and give its folder"
    ),
    **dict.fromkeys(
        ".doc .docm .dot .dotx .rtf .odt .fodt .pages .wpd .wps .ppt .pptx .odp .epub .mobi .djvu .ps .xps "  # noqa: SIM905
        ".mht .mhtml .eml .msg .mbox .ipynb".split(),
        "a document of a kind that is not read; save it as .docx, .pdf, .html or .txt and give it as `text:`",
    ),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".tif", ".tiff"], "an image; run OCR on it first"),
}
_NO_PLAIN_TEXT = {".json", ".jsonl", ".ndjson", ".xml", *DOCUMENT_KINDS, *FORMAT_OF_SUFFIX, *_ALSO_TELLING, *_NOT_READ}
_WRITE_RECORDS = "which is not read; write its annotations as records, as docs/corpora.md shows"
_EXPORT_AGAIN = "which is not read; export it from INCEpTION as UIMA CAS JSON 0.4.0, and give it as `inception:`"
# By what their first lines hold. The first that fits names the file.
_NOT_READ_OPENINGS = {
    r"#FORMAT=WebAnno": f"WebAnno TSV, {_EXPORT_AGAIN}",
    r'\{\s*"_(context|views)"\s*:': f"the legacy UIMA CAS JSON, {_EXPORT_AGAIN}",
    r"<[^\0]*<entity\s[^<>]*charOffset=": f"interaction XML, as of the DDI and PPI corpora, {_WRITE_RECORDS}",
    r"(#.*\n)*# ?global\.columns ?=": f"CoNLL-U Plus, as Flair writes it, {_WRITE_RECORDS}",
    # Numbered words with a head's number, or words with BIO tags.
    r"-DOCSTART-|(#.*\n)*1(\t[^\t\n]+){5}\t\d+(\t\S+){3}\n2\t|(?=[^\0]*\sB-)(#.*\n)*((\S+[ \t])+(O|[BI]-\S+)\n){3}": (
        f"a CoNLL file of one token a line, {_WRITE_RECORDS}"
    ),
}
TEXT_FIELDS = ("text", "sent", "sentence", "passage", "content")
TRIPLE_LISTS = ("triples", "triple_list", "triplets", "extracted_triples")
# An item is in a format's layout if it has all the fields of one of these groups.
_TELLING_FIELDS = {
    "docred": [{"sents", "vertexSet"}],
    "bioc": [{"source", "documents"}, {"infons", "documents"}, {"infons", "passages"}, {"PubTator3"}],
    "tacred": [{"subj_start", "obj_start"}],
    "opennre": [{"token", "h", "t"}, {"text", "h", "t"}],
    "triples": [{text, triples} for text in TEXT_FIELDS for triples in TRIPLE_LISTS],
    "prodigy": [{"text", "spans"}, {"text", "_input_hash"}, {"text", "answer"}],
    "label-studio": [{"data", "annotations"}, {"data", "completions"}, {"annotation_id", "annotator"}],
}
_TELLING_OPENINGS = {
    "pubtator": re.compile(r"[^\s|{\[]+\|t\|"),
    "bioc": re.compile(r"(<[?!][^>]*>\s*)*<collection[\s>]"),
    "inception": re.compile(r'\{\s*"%(HEADER|TYPES|FEATURE_STRUCTURES|VIEWS)"|(<[?!][^>]*>\s*)*<xmi:XMI\b'),
}
_MARKED_SENTENCE = re.compile(r'\s*\d+\s+".*<e1>')


def likely_formats(path: Path, *, for_prediction: bool = False) -> list[str]:
    """The formats that a file could be in, likeliest first. None is ruled out if the list is empty."""
    # A pipe can be read only once.
    if not path.is_file():
        return []
    suffix = suffix_of(path)
    if suffix in DOCUMENT_KINDS:
        return ["text"]
    # Faults are reported when the file is read.
    with suppress(Fault):
        opening = read_opening(path).lstrip()
        if by_opening := [format for format, sign in _TELLING_OPENINGS.items() if sign.match(opening)]:
            return by_opening
        if opening.startswith(("{", "[")):
            return _formats_of_item(_first_item(path), for_prediction)
        if by_suffix := FORMAT_OF_SUFFIX.get(suffix) or _ALSO_TELLING.get(suffix):
            return [by_suffix, "semeval2010"] if _MARKED_SENTENCE.match(opening) else [by_suffix]
        if _MARKED_SENTENCE.match(opening):
            return ["semeval2010"]
        if suffix == ".txt" and opening and "\0" not in opening and '{"' not in opening:
            annotated = partner(path, ".ann") or partner(path, ".a1")
            return ["brat"] if annotated else ["text", "csv", "semeval2010"]
    return []


def refuse_other_format(path: Path, format: str, *, for_prediction: bool = False) -> None:
    if kind := _NOT_READ.get(suffix_of(path)) or _foreign_format(path, format):
        raise Fault(f"this is {kind}")
    likely = likely_formats(path, for_prediction=for_prediction)
    if likely and format not in likely:
        item = _first_item(path)
        evidence = f" ({describe_fields(item)})" if item else ""
        raise Fault(f"this looks like `{likely[0]}:`, not `{format}:`{evidence}; give the corpus as {likely[0]}:PATH")


def refuse_as_plain_text(path: Path, format: str) -> None:
    """A file that is given by name may have any suffix but another format's."""
    if suffix_of(path) in _NO_PLAIN_TEXT:
        refuse_other_format(path, format, for_prediction=True)
        raise Fault(f"a {suffix_of(path)} file is no plain text; to read it as if it were, rename it to .txt")


def advice_on_format(files: Iterable[Path]) -> str:
    """What to say of a folder that has these files and none of the format that was asked for."""
    one_of_each = {suffix_of(file): file for file in files}
    foreign = {file: kind for file in one_of_each.values() if (kind := _foreign_format(file))}
    likely = [formats[0] for file in one_of_each.values() if file not in foreign and (formats := likely_formats(file))]
    # Any folder may have a README.txt.
    best = min(likely, key=lambda format: format == "text", default=None)
    if best and not (best == "text" and foreign):
        return f"This looks like `{best}:`; give the corpus as {best}:PATH"
    unread = foreign or {file: _NOT_READ[suffix] for suffix, file in one_of_each.items() if suffix in _NOT_READ}
    return next((f"{file.name} is {kind}" for file, kind in unread.items()), "Name another format as FORMAT:PATH")


def _foreign_format(path: Path, asked: str = "") -> str | None:
    """What to say of annotations in a format that no reader takes."""
    # Anything may be plain text.
    if asked == "text" or not path.is_file():
        return None
    with suppress(Fault):
        opening = read_opening(path).lstrip().replace("\r\n", "\n")
        if kind := next((kind for sign, kind in _NOT_READ_OPENINGS.items() if re.match(sign, opening)), None):
            return kind
        item = _first_item(path) if '"passages"' in opening else {}
        if "document_id" in item and "passages" in item and "text" not in item:
            return f"BigBio's schema, {_WRITE_RECORDS}"
        if suffix_of(path) == ".xml" and asked != "bioc" and not likely_formats(path):
            return f"XML of an unknown kind, {_WRITE_RECORDS}"
    return None


def _first_item(path: Path) -> Fields:
    """Empty if the file does not begin with a JSON object."""
    with suppress(InputError):
        _, item = next(json_items(path, Report(), parse_json_or_literal), ("", None))
        if isinstance(item, dict):
            return item
    return {}


def _formats_of_item(item: Fields, for_prediction: bool) -> list[str]:
    names = {name for name, value in item.items() if value is not None}
    formats = [format for format, groups in _TELLING_FIELDS.items() if any(group <= names for group in groups)]
    entity, token = _first(item, "entities"), _first(item, "tokens")
    if isinstance(token, str) and ("entities" in names or "text" not in names):
        formats.append("spert")
    if isinstance(sentence := _first(item, "sentences"), list) and not any(type(word) is int for word in sentence):
        formats.append("dygie")
    if isinstance(entity, dict) and "start_offset" in entity:
        formats.insert(0, "doccano")
    elif {"text", "entities"} <= names and not isinstance(token, str):
        # Entities that are given by name, beside triples, are no record's.
        by_name = entity is not None and not (isinstance(entity, dict) and "start" in entity)
        if not (by_name and "triples" in formats):
            formats.insert(0, "jsonl")
        relation = _first(item, "relations")
        if by_name or not (isinstance(relation, dict) and type(relation.get("head")) is int):
            formats.append("triples")
    if "text" in names and entity is None and ("entities" in names or isinstance(_first(item, "label"), list)):
        formats.append("doccano")
    # Text to predict on may come with any other fields.
    if for_prediction and "text" in names and not (entity or item.get("relations") or isinstance(token, str | dict)):
        formats += ["jsonl", "prodigy", "triples"]
    return formats


def _first(item: Fields, name: str) -> object:
    values = item.get(name)
    return values[0] if isinstance(values, list) and values else None
