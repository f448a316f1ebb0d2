"""Rebuild text from the tokens of a pre-tokenised corpus."""

import re
import reprlib

from hf_relx.corpora.fields import Fields
from hf_relx.corpora.report import Fault
from hf_relx.data.record import MAX_CHARACTERS, Entity

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET = re.compile("|".join(_BRACKETS))


class TokenizedText:
    """Sentences of tokens joined by single spaces."""

    def __init__(self, sentences: list[object]) -> None:
        # The numbers of each sentence's tokens, counted over the whole text.
        self.sentence_tokens: list[range] = []
        self._spans: list[list[int]] = []
        self._sentence_spans: list[list[int]] = []
        words: list[str] = []
        position = 0
        for sentence in sentences:
            if not isinstance(sentence, list) or not all(isinstance(token, str) for token in sentence):
                raise Fault(f"a sentence must be a list of strings, not {reprlib.repr(sentence)}")
            self.sentence_tokens.append(range(len(words), len(words) + len(sentence)))
            start = position
            for token in sentence:
                words.append(with_brackets(token))
                self._spans.append([position, position + len(words[-1])])
                position += len(words[-1]) + 1
                if position - 1 > MAX_CHARACTERS:
                    raise Fault(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters; split it")
            if any(sentence):
                self._sentence_spans.append([start, position - 1])
        self.text = " ".join(words)

    def fields(self) -> Fields:
        tokens = [[start, end] for start, end in self._spans if start < end]
        return {"text": self.text, "sentences": self._sentence_spans, "tokens": tokens}

    def mention(self, first: int, last: int, *, of: object) -> Entity:
        """The characters from token `first` to token `last`, both included. `of` is what a fault quotes."""
        if not 0 <= first <= last < len(self._spans):
            raise Fault(f"{reprlib.repr(of)} is not a span of one or more of the {len(self._spans)} tokens")
        return {"start": self._spans[first][0], "end": self._spans[last][1]}


def with_brackets(token: str) -> str:
    """The token with brackets where the Penn Treebank writes -LRB- and its kin."""
    return _BRACKET.sub(lambda match: _BRACKETS[match[0]], token) if "B-" in token else token
