"""A reading is a text as a model should see it, with a map to and from the text as it was written.

It sees through invisible characters, Unicode forms and widths, inline markup, quoting marks, footnote marks and hyphens
at line ends. Each rule leaves alone what may mean something, such as m², IL-6, snake_case, C*-algebra and [3H].
"""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html.entities import html5
from itertools import groupby, pairwise

import regex

from hf_relx.data.record import Record, Span, span_of
from hf_relx.text.sentences import WRAP

# A span of a text, and what takes its place.
Edit = tuple[int, int, str]

# An ASCII text with none of these is its own reading. Most are, and this search is all that they cost.
_MAY_CHANGE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f&<>*_`~\[\r\n]")
_ORDINARY_BYTES = bytes(range(ord(" "), ord("~") + 1)) + b"\n"
_NESTED_MARKUP = 3

_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_UNSEEN = regex.compile(r"[\p{DI}\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
# A joiner shapes the letters of scripts that have no case, such as Persian and Hindi, and joins emoji.
_INVISIBLE = regex.compile(
    r"\x1b\[[\d;]{0,20}m|"  # a terminal's colour
    rf"{_UNSEEN.pattern}(?<![\p{{Lo}}\p{{So}}\p{{Sk}}]\p{{M}}{{0,3}}[\u200c\u200d])(?<!\xad(?=\s*\n))"
)
_COMBINING = r"[\p{M}\u1160-\u11ff\uff9e\uff9f]"
_OTHER_FORM = regex.compile(rf"(?s).{_COMBINING}{{1,8}}|\p{{NFKC_QC=N}}")
# As opposed to <super>, <sub>, <fraction> and <circle>, which mean something.
_MERE_FORMS = ("<wide>", "<narrow>", "<font>", "<noBreak>", "<small>", "<initial>", "<medial>", "<final>", "<isolated>")
_TYPOGRAPHY = dict(zip("‘’“”„‐‑", '\'\'"""--', strict=True))
_TYPOGRAPHIC = re.compile(f"[{''.join(_TYPOGRAPHY)}]")
_WIDE_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")

_INLINE_TAGS = (
    "a|abbr|b|bdi|big|cite|code|del|dfn|em|font|i|img|ins|kbd|mark|q|s|small|span|strong|sub|sup|time|tt|u|var|wbr"
)
_BLOCK_TAGS = "article|blockquote|body|dd|div|dl|dt|h[1-6]|hr|html|li|o:p|ol|p|section|table|tbody|td|th|thead|tr|ul"
_ATTRIBUTES = r"(?:\s[^<>=]{0,40}=[^<>]{0,2000})?\s?/?>"
_ADDRESS = r"\((?:[^\s()]|\([^\s()]{0,200}\)){1,2000}+(?: \"[^\"\n]{0,200}\")?\)"
# Each keeps its `text`, if it has one, and drops the rest.
_MARKUP = regex.compile(
    "|".join(
        [
            r"<sup[^<>]{0,200}>(?:<a [^<>]{0,500}>)?(?P<raised>[\d,+−-]{1,12})(?:</a>)?</sup>",
            rf"</?(?:{_INLINE_TAGS}|(?P<block>{_BLOCK_TAGS})|(?P<line>br)){_ATTRIBUTES}",
            r"<!--[^<>]{0,2000}-->",
            rf"<(?P<block>script|style){_ATTRIBUTES}(?:[^<]++|<(?!/?(?:script|style)))*+</(?P=block)>",
            # An address has a slash, a dot or a hash, which the ligands of [Ru](bpy) lack.
            rf"!?\[(?P<text>[^\[\]]{{0,500}}+)\](?=\([^\s)]{{0,200}}?[/.#]){_ADDRESS}",
            r"\[(?P<text>\p{L}[^\[\]\n]{2,200}+)\]\[\d{1,3}\]",
            r"\[\[(?:[^\[\]|\n]{1,200}\|)?(?P<text>\p{L}[^\[\]|\n]{0,200}+)\]\]",
            r"(?<![\p{LC}\d*\\])(?P<mark>\*{1,3})(?P<text>[^\s*),][^*]{0,500}+)(?<!\s)(?P=mark)(?![\p{LC}\d*])",
            r"(?<!\w)(?P<mark>_{1,3})(?!(?-i:[a-z]+__))(?P<text>[^\s_][^_]{0,500}+)(?<!\s)(?P=mark)(?!\w)",
            r"(?<![\w`~])(?P<mark>`|~~)(?P<text>[^\s`~][^`~\n]{0,500}+)(?<!\s)(?P=mark)(?![\w`~])",
            # Before a number it means "more than", unless the line before or after quotes words.
            r"(?<=(?:^|[\r\n]) {0,3})(?:> ?){1,8}+"
            r"(?:(?![\d=.])|(?<=> ?[^\s\d][^\r\n]{0,200}[\r\n]+[ >]+)|(?=.{0,200}\n> ?+\D))",
        ]
    ),
    regex.IGNORECASE,
)
_MARKUP_START = re.compile(r"[<>*_`~\[!]")
_RAISED = str.maketrans("0123456789+−-abcdf", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻ᵃᵇᶜᵈᶠ")
# A raised e is more often the ending of a French ordinal.
_RAISED_MARKS = re.compile(r"(?:[\d,+−–\s*†‡-]|(?<![a-z])[a-df])+")

_POWERS_OF = "acre|cos|exp|feet|foot|inch|log|meter|metre|mile|min|mol|pixel|rad|sec|sin|tan|yard|[kMGT](?:eV|Hz|Pa|pc)"
_AMINO_ACIDS = "Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val"
_NOTE_NUMBER = "(?:[⁰¹²³⁴-⁹]{1,3}+|[ᵃᵇᶜᵈᶠ])"
# A name in a script without case may be one letter long, or end in a vowel sign.
_ENDS_WORD = r"\p{L}{3}|\p{Lo}\p{M}{0,3}|\b(?:1[5-9]|20)\d\d|[,;:\"'，、\p{STerm}]"
_FOOTNOTE = regex.compile(
    "|".join(
        [
            # Not after a symbol or a unit, and not before a charge or the element of an isotope.
            rf"(?:(?<={_ENDS_WORD}|\p{{Lu}}{{2}})|(?<=\p{{L}}{{2}})(?![²³ᵃᵇᶜᵈᶠ]))"
            rf"(?<!\b(?:(?:{_POWERS_OF})s?|{_AMINO_ACIDS}))(?!(?<=\d ?[\p{{Ll}}\p{{Lo}}]{{1,8}})[²³])"
            rf"(?:{_NOTE_NUMBER}(?:[,˒–⁻]{_NOTE_NUMBER}){{0,8}}(?:,?[*†‡])?|[†‡])(?![\p{{LC}}\d_⁺⁻⁰¹²³⁴-⁹])",
            r"(?<=[\w.)])[®™℠]",
            rf"(?:(?<={_ENDS_WORD}|\p{{Lu}}\p{{L}}|\)|\d\])"
            r"\[(?:[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,8}|(?<![\w)]\[)[a-z])\]"
            r"|(?<=[.,;:!?] )\[[1-9]\d{0,2}\]|\[(?:\^[\w-]{1,40}|(?:note|nb) \d{1,3}|citation needed)\])"
            r"(?![\p{Ll}\d]|-\w)",
        ]
    )
)
_FOOTNOTE_START = re.compile(r"[⁰¹²³⁴-⁹ᵃᵇᶜᵈᶠ†‡®™℠\[]")

_LINE_END_HYPHEN = regex.compile(
    r"(?P<hyphen>[-\xad])(?<=(?P<before>\w{1,40}).)(?P<gap>[ \t]{0,3}\r?\n[ \t\f]{0,40})"
    r"(?!(?:and|or|to|und|oder) )(?=(?P<after>\w{1,40})(?P<rest>\S{0,40})(?P<space> ?))"
)
_LINE_END_HYPHEN_START = re.compile(r"[-\xad](?=\s)")
# A word is broken only between syllables, which these are not.
_NO_SYLLABLE = regex.compile(r"\p{LC}|[B-DF-HJ-NP-TV-XZ]+|[IVX]+")
_OPENS_COMPOUND = {"all", "cross", "half", "high", "long", "low", "non", "self", "short", "so", "vice", "well"}
_ENDS_COMPOUND = {
    *("backed", "based", "born", "controlled", "dependent", "driven", "held", "induced", "known"),
    *("language", "made", "old", "owned", "related", "scale", "speaking", "specific", "style", "year"),
}


class Revision:
    """A text after some edits, which are in order and apart, and how spans move between the two."""

    def __init__(self, text: str, edits: Iterable[Edit]) -> None:
        self._old: tuple[list[int], list[int]] = ([], [])  # the edits' starts and ends
        self._new: tuple[list[int], list[int]] = ([], [])
        parts: list[str] = []
        position = length = 0
        for start, end, replacement in edits:
            parts += (text[position:start], replacement)
            length += start - position
            for (starts, ends), span in ((self._old, (start, end)), (self._new, (length, length + len(replacement)))):
                starts.append(span[0])
                ends.append(span[1])
            position, length = end, length + len(replacement)
        self.text = "".join(parts) + text[position:]

    def forward(self, span: Sequence[int]) -> Span:
        return _moved(span, self._old, self._new)

    def back(self, span: Sequence[int]) -> Span:
        """What was deleted at its edges stays outside it."""
        return _moved(span, self._new, self._old)

    def of(self, record: Record) -> Record:
        """A copy of a record of the old text, with the new text and its offsets moved."""
        moved: Record = {**record, "text": self.text, "entities": []}
        for entity in record.get("entities", ()):
            start, end = self.forward(span_of(entity))
            moved["entities"].append({**entity, "start": start, "end": end})
            if "head_span" in entity:
                moved["entities"][-1]["head_span"] = list(self.forward(entity["head_span"]))
        for name in ("sentences", "tokens"):
            if name in record:
                # Several tokens can lie in one edit, as &, amp and ; do.
                spans = pairwise([(0, 0), *map(self.forward, record[name])])
                moved[name] = [[max(start, done), end] for (_, done), (start, end) in spans if max(start, done) < end]
        return moved


class Reading:
    def __init__(self, record: Record) -> None:
        self.text = self._written = record["text"]
        self._revisions: list[Revision] = []
        if self.text.isascii() and not _MAY_CHANGE.search(self.text):
            return
        self._kept: list[Sequence[int]] = []
        self._revise_all()
        entities = record.get("entities", ()) if self._revisions else ()
        spans = (entity.get("head_span") or span_of(entity) for entity in entities)
        # A mark that is itself a mention is text.
        self._kept = [span for span in spans if not self.text[slice(*self.read(span))].strip()]
        if self._kept:
            self.text, self._revisions = self._written, []
            self._revise_all()

    def read(self, span: Sequence[int]) -> Span:
        """Where a span of the written text stands in the reading."""
        for revision in self._revisions:
            span = revision.forward(span)
        return span[0], span[1]

    def written(self, span: Sequence[int]) -> Span:
        """Where a span of the reading was written."""
        for revision in reversed(self._revisions):
            span = revision.back(span)
        return span[0], span[1]

    def name_at(self, span: Sequence[int]) -> str:
        """What a span of the written text says: as it is written, unless that has marks or a broken word."""
        written, read = self._written[slice(*span)], self.text[slice(*self.read(span))]
        return written if len(read) >= len(written) or not read.strip() else " ".join(read.split())

    def of(self, record: Record) -> Record:
        """The record as it is read."""
        for revision in self._revisions:
            record = revision.of(record)
        return record

    def _revise_all(self) -> None:
        """Each rule sees the text that the ones before it have left."""
        if "&" in self.text:
            self._revise(_entities(self.text))
        if unusual := self.text.encode(errors="replace").translate(None, _ORDINARY_BYTES).decode():
            if _UNSEEN.search(unusual):
                self._revise((found.start(), found.end(), "") for found in _INVISIBLE.finditer(self.text))
            self._revise(_forms(self.text))
            self._revise((*found.span(), _TYPOGRAPHY[found[0]]) for found in _TYPOGRAPHIC.finditer(self.text))
        for _ in range(_NESTED_MARKUP):
            if not self._revise(_markup(self.text)):
                break
        self._revise((found.start(), found.end(), "") for found in _matches(_FOOTNOTE, _FOOTNOTE_START, self.text))
        if "\n" in self.text:
            self._revise(_line_end_hyphens(self.text))

    def _revise(self, edits: Iterable[Edit]) -> bool:
        kept = {offset for span in self._kept for offset in range(*self.read(span))}
        if edits := [edit for edit in edits if not kept or kept.isdisjoint(range(edit[0], edit[1]))]:
            self._revisions.append(Revision(self.text, edits))
            self.text = self._revisions[-1].text
        return bool(edits)


def raised(text: str) -> str:
    """What a document sets as a superscript, in characters that show so if it is a number, a charge or a mark."""
    return "™" if text == "TM" else text.translate(_RAISED) if _RAISED_MARKS.fullmatch(text) else text


def with_marks_raised(pieces: Iterable[tuple[bool, str]]) -> str:
    """Pieces of text joined, each given with whether it is a superscript."""
    runs = ((is_raised, "".join(text for _, text in run)) for is_raised, run in groupby(pieces, lambda piece: piece[0]))
    return "".join(raised(text) if is_raised else text for is_raised, text in runs)


def _moved(span: Sequence[int], source: tuple[list[int], list[int]], target: tuple[list[int], list[int]]) -> Span:
    """An offset inside an edit goes to the outer edge of what the edit became."""
    (start, end), (starts, ends), (target_starts, target_ends) = span, source, target
    if (edit := bisect_right(starts, start) - 1) >= 0:
        start = target_starts[edit] if start < ends[edit] else target_ends[edit] + start - ends[edit]
    if (edit := bisect_left(starts, end) - 1) >= 0:
        end = target_ends[edit] + max(end - ends[edit], 0)
    return start, end


def _matches(pattern: regex.Pattern[str], first_character: re.Pattern[str], text: str) -> Iterator[regex.Match[str]]:
    """As `finditer`, but many times as fast for a pattern that starts by looking behind."""
    end = 0
    for start in map(re.Match.start, first_character.finditer(text)):
        if start >= end and (found := pattern.match(text, start)):
            end = found.end()
            yield found


def _entities(text: str) -> Iterator[Edit]:
    for found in _ENTITY.finditer(text):
        if found[0][1] == "#" or found[0][1:] in html5:
            yield *found.span(), html.unescape(found[0])


def _forms(text: str) -> Iterator[Edit]:
    if unicodedata.is_normalized("NFKC", text):
        return
    has_wide_script = bool(_WIDE_SCRIPT.search(text))
    for found in _OTHER_FORM.finditer(text):
        if (plain := _plain_form(found[0], has_wide_script)) != found[0]:
            yield found.start(), found.end(), plain


@lru_cache(4096)
def _plain_form(characters: str, has_wide_script: bool) -> str:
    kind, category = unicodedata.decomposition(characters[0]), unicodedata.category(characters[0])
    # Wide punctuation is the ordinary kind in Chinese and Japanese, and a lone accent or a Thai vowel is no form.
    is_ligature_or_space = kind.startswith("<compat>") and category not in ("Sk", "Lo")
    is_mere_form = kind.startswith(_MERE_FORMS) and not (has_wide_script and category.startswith("P"))
    return unicodedata.normalize("NFKC" if is_ligature_or_space or is_mere_form else "NFC", characters)


def _markup(text: str) -> Iterator[Edit]:
    for found in _matches(_MARKUP, _MARKUP_START, text):
        if found["text"] is not None:
            yield found.start(), found.start("text"), ""
            yield found.end("text"), found.end(), ""
        elif found["raised"]:
            yield found.start(), found.end(), found["raised"].translate(_RAISED)
        else:
            yield found.start(), found.end(), "\n\n" if found["block"] else "\n" if found["line"] else ""


def _line_end_hyphens(text: str) -> Iterator[Edit]:
    """The broken word is joined, and the line ends after it instead, so that lines keep their lengths."""
    words: set[str] = set()
    for found in _matches(_LINE_END_HYPHEN, _LINE_END_HYPHEN_START, text):
        words = words or {*re.findall(r"\w+", text.lower()), *re.findall(r"(?=\b(\w{1,40}-\w{1,40}))", text.lower())}
        has_other_hyphen = text.endswith("-", 0, found.start("before")) or found["rest"].startswith("-")
        stays = found["hyphen"] == "-" and _is_compound(found["before"], found["after"], has_other_hyphen, words)
        yield found.start("gap" if stays else "hyphen"), found.end("gap"), ""
        if found["space"]:
            yield found.start("space"), found.end("space"), WRAP


def _is_compound(before: str, after: str, has_other_hyphen: bool, words: set[str]) -> bool:
    """Whether a hyphen at a line's end belongs to the word. `words` are the text's own, and its compounds."""
    joined = before + after
    if not joined.isalpha() or f"{before}-{after}".lower() in words:
        return True
    if joined.lower() in words or before.lower() in ("mc", "mac"):
        return False
    # As in HTLV-III, Rolls-Royce, TNF-alpha and x-ray.
    is_apart = _NO_SYLLABLE.fullmatch(after) if joined.isupper() else before[-1].isupper() or after[0].isupper()
    if is_apart or _NO_SYLLABLE.fullmatch(before):
        return True
    return before.lower() in _OPENS_COMPOUND or after in _ENDS_COMPOUND or (has_other_hyphen and len(before) < 3)
