"""Rebuild text from the tokens of a pre-tokenised corpus."""

import re
import reprlib
from typing import Any

from hf_relx.data.record import MAX_CHARACTERS

from .reader import Fault

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET = re.compile("|".join(_BRACKETS))


class TokenizedText:
    """Sentences of tokens joined by single spaces."""

    def __init__(self, sentences: list[Any]) -> None:
        self._words: list[str] = []
        self._spans: list[list[int]] = []
        self._sentences: list[list[int]] = []
        position = 0
        for sentence in sentences:
            if not isinstance(sentence, list) or not all(isinstance(token, str) for token in sentence):
                raise Fault(f"a sentence must be a list of strings, not {reprlib.repr(sentence)}")
            start = position
            for token in sentence:
                word = _BRACKET.sub(lambda match: _BRACKETS[match[0]], token)
                self._words.append(word)
                self._spans.append([position, position + len(word)])
                position += len(word) + 1
                if position - 1 > MAX_CHARACTERS:
                    raise Fault(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters; split it")
            if any(sentence):
                self._sentences.append([start, position - 1])

    def fields(self) -> dict[str, Any]:
        tokens = [span for span in self._spans if span[0] < span[1]]
        return {"text": " ".join(self._words), "sentences": self._sentences, "tokens": tokens}

    def offsets(self, first: int, last: int, *, of: Any) -> dict[str, int]:
        """The characters from token `first` to token `last`, both included."""
        if not 0 <= first <= last < len(self._spans):
            raise Fault(f"{reprlib.repr(of)} is not a span of one or more of the {len(self._spans)} tokens")
        return {"start": self._spans[first][0], "end": self._spans[last][1]}
