"""Load spaCy pipelines, each with only the components that are needed. Import this only where spaCy is needed."""

from functools import cache
from typing import Literal

from hf_relx.data.errors import InputError
from hf_relx.text.spacy_names import require_installed

try:
    import spacy
    from thinc.api import Model, NumpyOps
except ImportError:
    raise InputError("this model or tagger needs spaCy: pip install spacy") from None

Need = Literal["parse", "tags", "entities"]

# spaCy remembers every distinct word; starting afresh past this many keeps memory flat.
MAX_REMEMBERED_WORDS = 100_000
_COMPONENTS: dict[Need, set[str]] = {"parse": {"parser"}, "tags": {"tagger", "morphologizer"}, "entities": {"ner"}}
_OPTIONAL = {"attribute_ruler", "lemmatizer", "senter"}.union(*_COMPONENTS.values())


def load_pipeline(name: str | None, needs: frozenset[Need] = frozenset()) -> spacy.Language:
    """An installed pipeline, or for None the English tokenizer alone, which needs no download."""
    if len(_load(name, needs).vocab) > MAX_REMEMBERED_WORDS:
        _load.cache_clear()
    return _load(name, needs)


def load_folder(path: str) -> spacy.Language:
    """Loading may run code that the folder names, so only a caller may name one, and never a saved model."""
    return spacy.load(path)


def unparsed(nlp: spacy.Language, words: list[str], sentence_starts: list[int] | None = None) -> spacy.tokens.Doc:
    """Fixed sentence starts make the parser join each sentence into one tree."""
    if sentence_starts is None:
        return spacy.tokens.Doc(nlp.vocab, words=words)
    opens_sentence = [False] * len(words)
    for start in sentence_starts:
        opens_sentence[start] = True
    return spacy.tokens.Doc(nlp.vocab, words=words, sent_starts=opens_sentence)


def versions(name: str) -> list[str]:
    """Of spaCy and of a pipeline."""
    return [spacy.__version__, spacy.util.get_package_version(name)]


@cache
def _load(name: str | None, needs: frozenset[Need]) -> spacy.Language:
    if name is None:
        return spacy.blank("en")
    require_installed(name)
    nlp = spacy.load(name, exclude=_OPTIONAL.difference(*(_COMPONENTS[need] for need in needs)))
    networks = [getattr(component, "model", None) for _, component in nlp.pipeline]
    for network in networks:
        for layer in network.walk() if isinstance(network, Model) else ():
            if type(layer.ops) is NumpyOps and layer.name == "maxout":
                # Half of a parse is these layers' matrix products, and NumPy's are faster than those spaCy ships.
                layer.ops = NumpyOps(use_blis=False)
    return nlp
