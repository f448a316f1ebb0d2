"""A PDF's pages as lines of text with their places, in the order in which they are drawn."""

import math
import mmap
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from itertools import pairwise
from pathlib import Path
from statistics import median_low, mode
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from hf_relx.corpora.documents.page_layout import LIST_MARKER, Line, Page, running_text
from hf_relx.corpora.findings import Fault, Report, refuse_past
from hf_relx.data.record import MAX_CHARACTERS
from hf_relx.text.reading import with_marks_raised

# Without images, which are never unpacked.
MAX_UNPACKED_BYTES = 200_000_000
MAX_PAGES = 20_000

_STREAM = re.compile(rb"stream(?<!endstream)\r?\n")
_IMAGE = re.compile(rb"/Subtype\s*/Image\b")
_BLOCK_BYTES = 4096
_ZLIB_OPENING = 0x78
# PDFium gives a hyphen at a line's end as one of these, with no line break after it.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_CLOSING = ".,;:!?)]\"'”’\x02\ufffe"
# As before a footnote or an author's address, and not before the element of an isotope.
_LEADING_MARK = re.compile(r"^[⁰¹²³⁴-⁹ᵃᵇᶜᵈᶠ]+(?=[A-Z][a-z]{2})")
# A font with no table of its letters gives their numbers, among which a space is a control character.
_UNREADABLE = re.compile(r"[\x00\x01\x03-\x08\x0e-\x1b\ue000-\uf8ff\ufffd]")
_MOST_UNREADABLE = 0.1
_WIDE_GAP = 0.7


class _Word(NamedTuple):
    text: str
    start: int  # of its first character in the page
    left: float
    right: float
    middle: float
    height: float


def read_pdf(path: Path, report: Report) -> tuple[str, list[list[int]]]:
    """The text, and the record's `page_starts`."""
    _check_streams(path, report)
    pages, scanned, characters = [], [], 0
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            refuse_past(len(document), MAX_PAGES, "pages")
            for number, page in enumerate(document, start=1):
                with closing(page), closing(page.get_textpage()) as text_page:
                    refuse_past(characters := characters + text_page.count_chars(), MAX_CHARACTERS, "characters")
                    pages.append(_TextPage(text_page).read(number, page.get_bbox()))
                    # A scan may have been stamped with its number or a header.
                    if len(pages[-1].lines) < 3 and _is_covered_by_an_image(page):
                        scanned.append(f"{path}, page {number}")
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Fault("it is encrypted; save a copy with no password") from None
        raise Fault(f"it is damaged, or is no PDF: {str(error).rstrip('.')}") from None
    text, page_starts = running_text(pages)
    if not text:
        raise Fault("it has no text, and may be scanned; run OCR on it first")
    if len(_UNREADABLE.findall(text)) > _MOST_UNREADABLE * len(text):
        raise Fault("its fonts do not say which letters they draw; run OCR on it first")
    report.left_out.name("pages that are scanned or are pictures", *scanned)
    return text, page_starts


def _check_streams(path: Path, report: Report) -> None:
    """PDFium unpacks a page with no limit that can be set, and says nothing of one that breaks off."""
    if not path.stat().st_size:
        raise Fault("it is damaged: the file is empty")
    unpacked = end = broken = 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while stream := _STREAM.search(data, end):
            unpacker, end = zlib.decompressobj(), stream.end()
            if _IMAGE.search(data[max(end - _BLOCK_BYTES, 0) : end].rpartition(b"endstream")[2]):
                continue
            try:
                while not unpacker.eof and (block := data[end : end + _BLOCK_BYTES]):
                    unpacked += len(unpacker.decompress(block))
                    end += len(block) - len(unpacker.unused_data)
                    refuse_past(unpacked, MAX_UNPACKED_BYTES, "bytes unpacked")
            except zlib.error:
                # Any other stream is not packed with zlib.
                broken += data[stream.end()] == _ZLIB_OPENING
        if broken and data.find(b"/Encrypt", 0) < 0:
            report.adjusted.name("PDFs are damaged in part, so some of their text may be missing", str(path))


def _is_covered_by_an_image(page: pypdfium2.PdfPage) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    return sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) > math.prod(page.get_size()) / 3


class _TextPage:
    """Places are complex numbers, turned so that most of the page's text runs from left to right."""

    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page, self._box = text_page.raw, pdfium.FS_RECTF()
        count = text_page.count_chars()
        self._text = text_page.get_text_range(errors="surrogatepass")
        # It leaves out some characters and joins the halves of others, and then no longer counts as their places do.
        if len(self._text) != count:
            self._text = "".join(chr(min(pdfium.FPDFText_GetUnicode(self._page, i), 0x10FFFF)) for i in range(count))
        samples = (self._matrix_at(index) for index in range(0, count, count // 15 + 1) if self._text[index].strip())
        self._turn = (-1j) ** mode([round(2 * math.atan2(each.b, each.a) / math.pi) % 4 for each in samples] or [0])

    def read(self, number: int, box: tuple[float, float, float, float]) -> Page:
        corners = complex(*box[:2]) * self._turn, complex(*box[2:]) * self._turn
        bottom, top = sorted(corner.imag for corner in corners)
        lines = [self._line(cell) for cell in _cells(list(map(_in_reading_order, self._rows())))]
        return Page(number, abs(corners[0].real - corners[1].real), bottom, top, lines)

    def _rows(self) -> Iterator[list[_Word]]:
        row: list[_Word] = []
        for word in map(self._word, _WORD.finditer(self._text)):
            if row and abs(word.middle - row[-1].middle) > 0.6 * max(word.height, row[-1].height):
                yield row
                row = []
            row.append(word)
        if row:
            yield row

    def _word(self, found: re.Match[str]) -> _Word:
        (low, high), (last_low, last_high) = self._corners(found.start()), self._corners(found.end() - 1)
        edges, text = (low.real, high.real, last_low.real, last_high.real), found[0]
        origin, size = self._origin_and_size(found.start())
        last = found.start() + max(len(text.rstrip(_CLOSING)) - 1, 0)
        if size / 5 < abs((self._origin(last) - origin).imag) < size:
            text = self._with_marks_raised(found)
        middle, height = (low + high).imag / 2, abs((high - low).imag)
        # In a font that does not state its height, a box holds only the ink, which for a quotation mark is little.
        if height < size:
            middle, height = origin.imag + size / 3, size
        return _Word(text, found.start(), min(edges), max(edges), middle, height)

    def _with_marks_raised(self, word: re.Match[str]) -> str:
        """A footnote's mark or a power is plain characters that stand higher than the word's largest."""
        places = [self._origin_and_size(index) for index in range(*word.span())]
        base, size = max(places, key=lambda place: (place[1], -place[0].imag))
        are_raised = ((origin - base).imag > size / 5 for origin, _ in places)
        return _LEADING_MARK.sub(r"\g<0> ", with_marks_raised(zip(are_raised, word[0], strict=True)))

    def _line(self, words: list[_Word]) -> Line:
        # Code and marks are smaller than the rest of their line, and a first letter may be far larger.
        samples = {word.start for word in words[len(words) > 1 :: len(words) // 3 + 1]}
        origin, size = max(map(self._origin_and_size, sorted(samples)), key=lambda sample: sample[1])
        text = re.sub(r"[\x02\ufffe]", "-", " ".join(word.text for word in words))
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        left, right = min(word.left for word in words), max(word.right for word in words)
        # A script without spaces can be wrapped after any letter.
        first_word = size if unicodedata.east_asian_width(text[0]) in "WF" else words[0].right - words[0].left
        return Line(text, left, right, origin.imag, size, first_word)

    def _corners(self, index: int) -> tuple[complex, complex]:
        pdfium.FPDFText_GetLooseCharBox(self._page, index, box := self._box)
        return complex(box.left, box.bottom) * self._turn, complex(box.right, box.top) * self._turn

    def _matrix_at(self, index: int) -> pdfium.FS_MATRIX:
        pdfium.FPDFText_GetMatrix(self._page, index, matrix := pdfium.FS_MATRIX())
        return matrix

    def _origin(self, index: int) -> complex:
        pdfium.FPDFText_GetCharOrigin(self._page, index, x := c_double(), y := c_double())
        return complex(x.value, y.value) * self._turn

    def _origin_and_size(self, index: int) -> tuple[complex, float]:
        matrix, size = self._matrix_at(index), pdfium.FPDFText_GetFontSize(self._page, index)
        return self._origin(index), abs(size) * math.hypot(matrix.c, matrix.d)


def _in_reading_order(row: list[_Word]) -> list[_Word]:
    """Characters that a font lacks may be drawn after the rest of their line."""
    is_right_to_left = any(unicodedata.bidirectional(word.text[0]) in ("R", "AL") for word in row)
    return row if is_right_to_left else sorted(row, key=lambda word: word.left)


def _cells(rows: list[list[_Word]]) -> Iterator[list[_Word]]:
    """A wide gap parts cells or columns, unless the row has been stretched to reach the margin."""
    gaps = list(map(_wide_gaps, rows))
    margins = {
        round(row[-1].right) + step for row, wide in zip(rows, gaps, strict=True) if not wide for step in (-1, 0, 1)
    }
    for row, wide in zip(rows, gaps, strict=True):
        # Stretching widens most gaps alike, though not a no-break space.
        if wide and 2 * len(wide) >= len(row) - 1 and (widest := max(wide.values())) < 1.2 * min(wide.values()):
            reaches_margin = round(row[-1].right) in margins
            is_stretched = (widest < 6 or len(wide) > 1) if reaches_margin else (widest < 1.5 and len(wide) > 2)
            wide = {} if is_stretched else wide
        yield from (row[start:end] for start, end in pairwise([0, *wide, len(row)]))


def _wide_gaps(row: list[_Word]) -> dict[int, float]:
    """In the words' heights, by the word that follows. One after a list's marker does not count."""
    height = median_low(word.height for word in row) or 1
    gaps = [max(after.left - word.right, word.left - after.right) / height for word, after in pairwise(row)]
    usual = median_low(gaps or [0])
    wide = {
        end: gap for end, gap in enumerate(gaps, start=1) if gap > _WIDE_GAP and (gap > 2 * usual or usual > _WIDE_GAP)
    }
    if 0 < wide.get(1, 0) < 3 and LIST_MARKER.fullmatch(f"{row[0].text} "):
        del wide[1]
    return wide
