"""WordNet's lexicographer classes, which stand in for entity types in Yu et al.'s S setting."""

import os
from collections.abc import Mapping
from pathlib import Path

from hf_relx.data.errors import InputError

LEXICON_FILE = "noun_classes.json"
# Lexicographer files 3 to 28, as in lexnames(5WN).
NOUN_CLASSES = [
    *("Tops", "act", "animal", "artifact", "attribute", "body", "cognition", "communication", "event", "feeling"),
    *("food", "group", "location", "motive", "object", "person", "phenomenon", "plant", "possession", "process"),
    *("quantity", "relation", "shape", "state", "substance", "time"),
]
_FIRST_NOUN_FILE = 3
_PLURALS = (("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("men", "man"))


def read_noun_classes() -> dict[str, str]:
    """The class of each noun's commonest sense, from the WordNet database that WNSEARCHDIR names."""
    folder = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
    if not (folder / "index.noun").exists():
        raise InputError(
            f"{folder} has no index.noun. Install WordNet (Debian: wordnet-base) or set WNSEARCHDIR to its dict folder"
        )

    def entries(name: str) -> list[list[str]]:
        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        return [line.split() for line in lines if line[:1].strip()]  # the licence's lines are indented

    classes = {offset: NOUN_CLASSES[int(file) - _FIRST_NOUN_FILE] for offset, file, *_ in entries("data.noun")}
    nouns = {word: classes[rest[-int(senses)]] for word, _, senses, *rest in entries("index.noun") if "_" not in word}
    return {form: nouns[base] for form, base, *_ in entries("noun.exc") if base in nouns} | nouns


def noun_class(word: str, lexicon: Mapping[str, str]) -> str | None:
    word = word.lower()
    forms = (word.removesuffix(plural) + singular for plural, singular in _PLURALS if word.endswith(plural))
    return next((lexicon[form] for form in forms if form in lexicon), None)
