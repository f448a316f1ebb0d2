"""Word pieces, looked up one word at a time so that no word can shift another."""

from functools import lru_cache

from tokenizers import Tokenizer

_CACHED_WORDS = 100_000


class WordPieces:
    def __init__(self, definition: str) -> None:
        """`definition` is a `tokenizers` tokenizer as JSON."""
        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # "[SEP]" in a user's text is text.
        self._tokenizer.encode_special_tokens = True
        self._unknown = self._tokenizer.token_to_id(getattr(self._tokenizer.model, "unk_token", None) or "<unk>")
        framed = self._tokenizer.encode("a")
        inner = [index for index, special in enumerate(framed.special_tokens_mask) if not special]
        self.opening, self.closing = framed.ids[: inner[0]], framed.ids[inner[-1] + 1 :]
        self.every = lru_cache(_CACHED_WORDS)(self._every)
        self.known = lru_cache(_CACHED_WORDS)(self._known)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.definition,)

    def _split(self, word: str) -> list[int]:
        # Byte-level vocabularies spell a word's start with the space before it.
        return self._tokenizer.encode(" " + word, add_special_tokens=False).ids

    def _every(self, word: str) -> list[int]:
        """At least one piece, so that every word has a state."""
        return self._split(word) or [self._unknown or 0]

    def _known(self, word: str) -> list[int]:
        """The pieces that have a vector, trying lower case next."""
        for spelling in (word, word.lower()):
            if pieces := [piece for piece in self._split(spelling) if piece != self._unknown]:
                return pieces
        return []
