"""From records to the examples that a model's families read: its words, its blocks, its parse and its entity types."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from hf_relx.data.labels import spelling_key
from hf_relx.data.record import Record, Span
from hf_relx.features.settings import ModelSettings
from hf_relx.text.candidates import Candidates
from hf_relx.text.layout import Budget, Layout
from hf_relx.text.parsing import parse_examples, spacy_words
from hf_relx.text.passage import Example, Mention, Passage
from hf_relx.text.wordnet import noun_class
from hf_relx.text.words import plain_words

logger = logging.getLogger(__name__)

_MOST_OF_A_KIND = 20


class Notices:
    def __init__(self) -> None:
        self._given: dict[str, set[str]] = defaultdict(set)
        self.are_shown = True

    def of_candidates(self, candidates: Candidates) -> None:
        record = f"record {candidates.layout.record['id']!r}"
        if candidates.too_long:
            self._give("windows", f"{record}: {candidates.too_long:,} pairs do not fit in a window and are skipped")
        if candidates.in_lists:
            self._give(
                "lists",
                f"{record}: {candidates.in_lists:,} pairs are skipped, since in a long list of names each is paired "
                "only with its neighbours",
            )
        if candidates.abridged:
            self._give(
                "windows",
                f"{record}: {candidates.abridged:,} judged pairs do not fit in a window, "
                "so the words midway between their mentions are not read",
            )

    def of_unknown_type(self, name: str, known: Sequence[str], read_as: str = "untyped") -> None:
        knows = f"it knows {', '.join(known)}" if known else "it knows no types"
        self._give("types", f"the model never saw the entity type {name!r}, and reads it as {read_as}; {knows}")

    def _give(self, kind: str, message: str) -> None:
        given = self._given[kind]
        if not self.are_shown or message in given or len(given) == _MOST_OF_A_KIND:
            return
        given.add(message)
        if len(given) == _MOST_OF_A_KIND:
            message += " (further warnings of this kind are not shown)"
        logger.warning(message)


_PARSED_AT_ONCE = 256


class Analyser:
    def __init__(self, settings: ModelSettings, budget: Budget, needs: Iterable[str], lexicon: str = "{}") -> None:
        """`needs` is what spaCy must supply, and `lexicon` is WordNet's noun classes as JSON."""
        self.settings, self.budget, self.needs = settings, budget, frozenset(needs)
        self.notices = Notices()
        self._lay_out = partial(Layout, language=settings.language, lowers_capitals=settings.reads_any_case)
        self._find_words: Callable[[Record], list[Span]] = plain_words
        if settings.words == "spacy":
            self._find_words = partial(
                spacy_words, pipeline=None if settings.language_code == "en" else settings.parser
            )
        self._lexicon = json.loads(lexicon)
        self.entity_types = [settings.entity_types_of(head) for head in settings.heads]
        self._types_by_key = [{spelling_key(name): name for name in names} for names in self.entity_types]

    def layout(self, record: Record, head_index: int, number: int = 0) -> Layout:
        """`number` is the record's position among those being processed; its passages carry it."""
        head = self.settings.heads[head_index]
        reach: dict[str, Any] = {"gap": head.max_sentence_gap, "relates_entities": head.relates_entities}
        return self._lay_out(record, self._find_words, budget=self.budget, number=number, **reach)

    def mention_layout(self, record: Record, head_index: int, number: int = 0) -> Layout:
        """The layout in which mentions are found. A separate finder reads plain words, a sentence at a time."""
        return self._lay_out(record, number=number) if self.settings.finder else self.layout(record, head_index, number)

    def examples(self, records: Sequence[Record], head_index: int, *, were_found: bool = False) -> Iterator[Example]:
        """The passages of the records' candidate pairs. Text that holds none is never parsed."""
        return self.completed(self._unparsed_examples(records, head_index, were_found))

    def completed(self, examples: Iterable[Example]) -> Iterator[Example]:
        """The examples with their parse, and with the entity types that the model goes by."""
        examples = iter(examples)
        while some := list(islice(examples, _PARSED_AT_ONCE)):
            if self.needs:
                some = parse_examples(some, self.settings.parser, self.needs)  # type: ignore[arg-type]
            if self.settings.entity_tags in ("wordnet", "none"):
                some = [self._with_noun_classes(example) for example in some]
            yield from some

    def known_type(self, name: str | None, head_index: int) -> str | None:
        """The head's own spelling of an entity type, or None if it was trained on no such type."""
        if name is None or name in self.entity_types[head_index]:
            return name
        return self._types_by_key[head_index].get(spelling_key(name))

    def _unparsed_examples(self, records: Sequence[Record], head_index: int, were_found: bool) -> Iterator[Example]:
        for number, record in enumerate(records):
            if len(record["entities"]) > 1 and record.get("pairs") != []:
                candidates = Candidates(self.layout(record, head_index, number), were_found=were_found)
                yield from candidates.examples()
                self.notices.of_candidates(candidates)

    def _with_noun_classes(self, example: Example) -> Example:
        passage, targets = example
        mentions = [self._with_noun_class(passage, mention) for mention in targets.mentions]
        return Example(passage, targets._replace(mentions=mentions))

    def _with_noun_class(self, passage: Passage, mention: Mention) -> Mention:
        return mention._replace(type=noun_class(passage.words[mention.head_word], self._lexicon))
