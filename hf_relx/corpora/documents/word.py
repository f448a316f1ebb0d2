"""The text of a Word document as it would stand with its changes accepted, followed by its notes."""

import re
from collections import defaultdict
from pathlib import Path
from zipfile import ZipFile

from lxml import etree

from hf_relx.corpora.files.decoding import ZIP_DAMAGE
from hf_relx.corpora.findings import Fault, blaming, refuse_past
from hf_relx.text.reading import with_marks_raised

# Of its text, without images. Parsed, it takes ten times as much.
MAX_UNPACKED_BYTES = 50_000_000

# Headers, footers and comments are other parts. Word for the web calls the first document2.xml.
_PARTS = ("word/document.xml", "word/document2.xml", "word/footnotes.xml", "word/endnotes.xml")
# A text box is there twice, once as a `Fallback`. `rt` is the reading above a character.
_NOT_TEXT = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}pPr", "{*}rt")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DAMAGE = (*ZIP_DAMAGE, OSError, etree.XMLSyntaxError)
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"


def read_word(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(len(_OLD_CONTAINER)) == _OLD_CONTAINER:
            raise Fault("it is encrypted, or is an old .doc file; save it as .docx with no password")
        with blaming("it is damaged, or is no Word document", *_DAMAGE), ZipFile(file) as archive:
            if not (names := [name for name in _PARTS if name in archive.namelist()]):
                raise Fault("it is an archive with no Word document in it")
            refuse_past(sum(archive.getinfo(name).file_size for name in names), MAX_UNPACKED_BYTES, "bytes unpacked")
            parser = etree.XMLParser(resolve_entities=False)
            # Asking for a size keeps an archive that understates it from unpacking more.
            roots = [etree.fromstring(archive.open(name).read(MAX_UNPACKED_BYTES), parser) for name in names]
    return "\n\n".join(paragraph for root in roots for paragraph in _paragraphs(root) if paragraph)


def _paragraphs(root: etree._Element) -> list[str]:
    """Those of a text box follow the one that it stands in."""
    if root.find(".//{*}altChunk") is not None:
        raise Fault("part of its text is another file inside it; open it in Word and save it again")
    for hidden in root.findall(".//{*}r/{*}rPr/{*}vanish"):
        if _value(hidden) not in ("0", "false", "off"):
            next(hidden.iterancestors("{*}r"), hidden).clear()
    for gallery in root.findall(".//{*}docPartGallery"):
        if _value(gallery) == "Table of Contents":
            next(gallery.iterancestors("{*}sdt"), gallery).clear()
    for style in root.findall(".//{*}p/{*}pPr/{*}pStyle"):
        if re.fullmatch(r"TOC\d", _value(style)):
            next(style.iterancestors("{*}p"), style).clear()
    for symbol in root.findall(".//{*}sym"):
        code = _value(symbol, "char")
        if _value(symbol, "font") == "Symbol" and re.fullmatch("(?i)F0[0-9A-F]{2}", code):
            symbol.text = chr(int(code, 16))
    etree.strip_elements(root, *_NOT_TEXT)
    pieces: dict[etree._Element | None, list[tuple[bool, str]]] = defaultdict(list)
    for element in root.iter("{*}t", "{*}sym", *(f"{{*}}{name}" for name in _CHARACTERS)):
        # A run's properties are its first child.
        run = element.getparent()
        is_raised = run is not None and _value(run[0].find("{*}vertAlign")) == "superscript"
        text = _CHARACTERS.get(element.tag.rpartition("}")[2], element.text or "")
        pieces[next(element.iterancestors("{*}p"), None)].append((is_raised, text))
    return [with_marks_raised(some).strip() for some in pieces.values()]


def _value(element: etree._Element | None, name: str = "val") -> str:
    return "" if element is None else element.get(f"{element.tag.rpartition('}')[0]}}}{name}", "")
