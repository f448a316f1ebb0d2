"""Find mentions with an outside tagger, under the relation model's names for their types."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.data.record import Entity, Record, Span
from hf_relx.extraction.backend import pause
from hf_relx.features.settings import ModelSettings
from hf_relx.text.layout import Layout
from hf_relx.text.parsing import is_installed, load_folder, load_pipeline, spacy_words, unparsed
from hf_relx.text.sentences import WRAP
from hf_relx.text.words import given_tokens, plain_words

# The name of a Hub model or an installed spaCy pipeline, the folder of either, a loaded pipeline, or a function.
TaggerSource = str | Path | Callable[[str], object]

_LONGEST_SENTENCE = 2000
_OUTSIDE_TAGS = ("O", "0")


class Sentence(NamedTuple):
    text: str  # the whole record's reading
    words: Sequence[Span]


class Tagged(NamedTuple):
    start: int
    end: int
    type: str  # "" if the tagger has no types


class Labeller(Protocol):
    """One kind of tagger."""

    # None if they cannot be known before it runs.
    types: list[str] | None

    def words(self, record: Record) -> list[Span]: ...

    def find(self, sentences: Sequence[Sentence]) -> Iterable[Iterable[Tagged]]:
        """Each sentence's mentions, with offsets into its record."""


class Tagger:
    def __init__(
        self,
        open_labeller: Callable[[], Labeller],
        mapping: Mapping[str, str] | None,
        settings: ModelSettings,
        *,
        name: str,
        was_asked_for: bool,
        is_saved_with_model: bool,
    ) -> None:
        """`mapping` renames the tagger's types and drops those that it does not name."""
        if not isinstance(mapping or {}, Mapping):
            raise InputError(f"entity_types must map the tagger's types to the model's, not be {mapping!r}")
        self._open_labeller, self.mapping, self.language = open_labeller, dict(mapping or {}), settings.language
        self.was_asked_for, self.is_saved_with_model = was_asked_for, is_saved_with_model
        ours = settings.entity_types_of(*settings.heads) if settings.entity_tags == "gold" else []
        self._ours = {spelling_key(name): name for name in ours}
        self.name = name
        self._theirs: list[str] | None = None

    @cached_property
    def labeller(self) -> Labeller:
        """Opened and checked on first use, so that records with mentions never wait for it."""
        labeller = self._open_labeller()
        self._theirs = labeller.types
        if self._theirs == []:
            raise InputError("the tagger finds no entities")
        if unknown := [kind for kind in self.mapping if self._theirs and kind not in self._theirs]:
            raise InputError(f"the tagger has no type {', '.join(unknown)}. {self._both_inventories()}")
        self._refuse_unknown(self.mapping.values() or self._theirs or ())
        return labeller

    def __call__(self, records: Sequence[Record]) -> list[list[Entity]]:
        found: list[list[Entity]] = [[] for _ in records]
        owners, sentences = [], []
        layouts = [Layout(record, self.labeller.words, language=self.language) for record in records]
        for number, layout in enumerate(layouts):
            for sentence in self._sentences(layout):
                owners.append(number)
                sentences.append(sentence)
        for number, mentions in zip(owners, self.labeller.find(sentences), strict=True):
            pause()
            kept = [mention for mention in mentions if not self.mapping or mention.type in self.mapping]
            found[number] += (self._entity(layouts[number], mention) for mention in kept)
        return found

    def _sentences(self, layout: Layout) -> Iterator[Sentence]:
        text = layout.reading.text.replace(WRAP, " ")
        for (first, after), _ in layout.blocks:
            for start in range(first, after, _LONGEST_SENTENCE):
                yield Sentence(text, layout.offsets[start : min(start + _LONGEST_SENTENCE, after)])

    def _entity(self, layout: Layout, mention: Tagged) -> Entity:
        start, end = layout.reading.written((mention.start, mention.end))
        entity = Entity(start=start, end=end)
        if kind := self.mapping.get(mention.type, mention.type):
            self._refuse_unknown([kind])
            entity["type"] = self._ours.get(spelling_key(kind), kind)
        entity["text"] = layout.record["text"][start:end]
        return entity

    def _refuse_unknown(self, types: Iterable[str]) -> None:
        if unknown := [kind for kind in types if kind and self._ours and spelling_key(kind) not in self._ours]:
            raise InputError(
                f"the model does not know the entity types {', '.join(unknown)}. {self._both_inventories()} "
                "Map them with --entity_types THEIRS=OURS ... (entity_types= in Python); unnamed types are dropped."
            )

    def _both_inventories(self) -> str:
        ours = f"The model's types: {', '.join(self._ours.values()) or 'none'}."
        if self._theirs is None:
            return ours
        return f"The tagger's types: {', '.join(filter(None, self._theirs)) or 'none'}. {ours}"


def choose_tagger(
    given: TaggerSource | None,
    mapping: Mapping[str, str] | None,
    settings: ModelSettings,
    bundled_folder: Path | None,
    open_hub_model: Callable[[str], Labeller],
) -> Tagger | None:
    """The caller's tagger, or else the one saved with the model, which brings its mapping. None if there is neither."""
    if not given and not settings.tagger:
        if mapping:
            raise InputError("entity_types maps a tagger's types, so it needs a tagger (--tagger on the command line)")
        return None
    is_saved = not given or given == settings.tagger

    def open_labeller() -> Labeller:
        if callable(given):
            return FunctionLabeller(given)
        if is_saved and bundled_folder:
            return open_hub_model(str(bundled_folder))
        name = str(given or settings.tagger)
        if not is_saved and (Path(name) / "config.cfg").exists():
            return FunctionLabeller(load_folder(name))
        return SpacyLabeller(name) if is_installed(name) else open_hub_model(name)

    if is_saved:
        mapping = mapping or settings.entity_type_map
    name = "a function" if callable(given) else Path(str(given or settings.tagger)).name
    return Tagger(open_labeller, mapping, settings, name=name, was_asked_for=bool(given), is_saved_with_model=is_saved)


class PlainWordLabeller:
    def words(self, record: Record) -> list[Span]:
        return given_tokens(record) or plain_words(record)


class FunctionLabeller(PlainWordLabeller):
    """A function from a sentence's text to its mentions, such as a loaded spaCy or token-classification pipeline.

    It returns a spaCy `Doc`, or (start, end, type) tuples, or mappings with `start`, `end` and a type.
    """

    types: list[str] | None = None

    def __init__(self, function: Callable[[str], object]) -> None:
        self.function = function

    def find(self, sentences: Sequence[Sentence]) -> Iterator[list[Tagged]]:
        for text, words in sentences:
            origin, sentence = words[0][0], text[words[0][0] : words[-1][1]]
            answer = self.function(sentence)
            try:
                mentions = _mentions_in_answer(answer)
                trimmed = [_trimmed(sentence, *mention) for mention in mentions]
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(
                    f"the tagger must return the (start, end, type) of each mention in the text that it is given. "
                    f"For {reprlib.repr(sentence)} it returned {reprlib.repr(answer)}: {error}"
                ) from None
            yield [Tagged(origin + start, origin + end, kind) for start, end, kind in trimmed]


class SpacyLabeller:
    """An installed pipeline, of which only the entity recogniser is loaded."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.types: list[str] | None = sorted(self._pipeline().pipe_labels.get("ner", ()))

    def words(self, record: Record) -> list[Span]:
        return spacy_words(record, None if self._pipeline().lang == "en" else self.name)

    def find(self, sentences: Sequence[Sentence]) -> Iterator[list[Tagged]]:
        nlp = self._pipeline()
        docs = (unparsed(nlp, [text[start:end] for start, end in words]) for text, words in sentences)
        for (_, words), doc in zip(sentences, nlp.pipe(docs, batch_size=64), strict=True):
            yield [Tagged(words[span.start][0], words[span.end - 1][1], span.label_) for span in doc.ents]

    def _pipeline(self) -> Any:
        return load_pipeline(self.name, frozenset({"entities"}))


def split_tag(tag: str) -> tuple[str, str | None]:
    """The position letter and type of a BIO, BIOES or BILOU tag. Outside a mention the type is None.

    "B-PER" gives ("B", "PER"), a bare "B" gives ("B", ""), and a bare "PER" continues a mention: ("I", "PER").
    """
    if tag in _OUTSIDE_TAGS:
        return "O", None
    if tag[:1] in tuple("BIESLU") and tag[1:2] in ("-", "_", ""):
        return tag[0], tag[2:]
    return "I", tag


def mentions_in(words: Sequence[Span], tags: Iterable[str]) -> list[Tagged]:
    mentions: list[Tagged] = []
    open_type = None
    for (start, end), tag in zip(words, tags, strict=True):
        position, kind = split_tag(tag)
        if kind is not None and kind == open_type and position in "IEL":
            mentions[-1] = mentions[-1]._replace(end=end)
        elif kind is not None:
            mentions.append(Tagged(start, end, kind))
        open_type = kind if position in "BI" else None
    return mentions


def _mentions_in_answer(answer: Any) -> list[Tagged]:
    if hasattr(answer, "ents"):
        return [Tagged(span.start_char, span.end_char, span.label_) for span in answer.ents]
    items = list(answer)
    if not items or not isinstance(items[0], Mapping):
        return [Tagged(*item) for item in items]
    if {"entity", "index"} <= items[0].keys():
        # A token-classification pipeline that does not aggregate lists the tagged pieces, with gaps for the others.
        spans, tags, previous = [], [], 0
        for item in items:
            if item["index"] != previous + 1:
                spans.append((0, 0))
                tags.append("O")
            spans.append((item["start"], item["end"]))
            tags.append(item["entity"])
            previous = item["index"]
        return mentions_in(spans, tags)
    names = ("type", "entity_group", "label")
    return [Tagged(item["start"], item["end"], next((item[n] for n in names if n in item), "")) for item in items]


def _trimmed(text: str, start: int, end: int, kind: str) -> Tagged:
    start, end = int(start), int(end)
    if not 0 <= start < end <= len(text) or text[start:end].isspace():
        raise ValueError(f"{start}..{end} holds no word of it")
    mention = text[start:end]
    return Tagged(end - len(mention.lstrip()), start + len(mention.rstrip()), str(kind or ""))
