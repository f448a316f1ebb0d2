"""Dependency parses, tags and chunks from a trained spaCy pipeline."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import spacy
import torch
from spacy.attrs import DEP, HEAD, TAG
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from hf_relx.data.errors import InputError
from hf_relx.text.passage import Mention, Passage, Syntax
from hf_relx.text.segmentation import MAX_REMEMBERED_WORDS

_COMPONENTS = {"parse": {"parser"}, "tags": {"tagger"}, "entities": {"ner"}}
_OPTIONAL = {"attribute_ruler", "lemmatizer", "senter"}.union(*_COMPONENTS.values())
_BATCH_SIZE = 64
_NOUN_TAGS = {"NN", "NNS", "NNP", "NNPS", "PRP", "WP", "CD"}


def is_spacy_pipeline(name: str) -> bool:
    return name in spacy.util.get_installed_models()


def require_spacy_pipeline(name: str) -> None:
    # spacy.load imports any package it is given, and the name may come from a downloaded config.
    if not is_spacy_pipeline(name):
        raise InputError(f"{name!r} is not an installed spaCy pipeline. If it is one: python -m spacy download {name}")


def load_spacy(name: str, needs: frozenset[str]) -> spacy.Language:
    """The pipeline with only the components for `needs`, which are among "parse", "tags" and "entities"."""
    if len(_load(name, needs).vocab) > MAX_REMEMBERED_WORDS:
        _load.cache_clear()
    return _load(name, needs)


@cache
def _load(name: str, needs: frozenset[str]) -> spacy.Language:
    require_spacy_pipeline(name)
    nlp = spacy.load(name, exclude=_OPTIONAL.difference(*(_COMPONENTS[need] for need in needs)))
    for _, component in nlp.pipeline:
        for layer in component.model.walk() if isinstance(getattr(component, "model", None), Model) else ():
            if type(layer.ops) is NumpyOps and layer.name == "maxout":
                layer.ops = _TorchProducts()
    return nlp


class _TorchProducts(NumpyOps):
    """Half of a parse is these layers' matrix products, and torch's are faster than those that spaCy ships."""

    def gemm(self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False) -> np.ndarray:
        left, right = torch.from_numpy(x.T if trans1 else x), torch.from_numpy(y.T if trans2 else y)
        # Given `out`, the product also ignores any autocast that the caller has on.
        product = left.new_empty(len(left), right.shape[1]) if out is None else torch.from_numpy(out)
        return torch.mm(left, right, out=product).numpy()


def parse_passages(
    passages: Sequence[Passage], *, pipeline: str, needs: frozenset[str], has_head_span: Callable[[int, int], bool]
) -> list[Passage]:
    """Add syntax and move each mention's head to its syntactic head, unless the annotation gave one.

    With "entities" among the needs, mentions take spaCy's entity tags in place of their types.
    """
    nlp = load_spacy(pipeline, needs)
    docs = (_unparsed(nlp, passage) for passage in passages)
    parsed = []
    for passage, doc in zip(passages, nlp.pipe(docs, batch_size=_BATCH_SIZE), strict=True):
        syntax, mentions = _syntax(doc, with_tags="tags" in needs), passage.mentions
        if "parse" in needs:
            mentions = [m if has_head_span(passage.record, m.entity) else _with_head(m, syntax) for m in mentions]
        if "entities" in needs:
            mentions = [mention._replace(type=doc[mention.head].ent_type_ or None) for mention in mentions]
        parsed.append(passage._replace(mentions=mentions, syntax=syntax))
    return parsed


def _unparsed(nlp: spacy.Language, passage: Passage) -> Doc:
    # Fixed sentence starts make the parser join each sentence into one tree.
    starts = [False] * len(passage.words)
    for start in passage.sentence_starts:
        starts[start] = True
    return Doc(nlp.vocab, words=passage.words, sent_starts=starts)


def _syntax(doc: Doc, *, with_tags: bool) -> Syntax:
    heads, dependencies, tag_ids = doc.to_array([HEAD, DEP, TAG]).T
    parents = (heads.astype(np.int64) + np.arange(len(doc))).tolist()
    strings = doc.vocab.strings
    tags = [strings[tag] for tag in tag_ids.tolist()] if with_tags else []
    return Syntax(parents, [strings[name] for name in dependencies.tolist()], tags, _chunks(parents, tags))


def _chunks(parents: list[int], tags: list[str]) -> list[str]:
    """B/I/O tags for noun chunks (a noun and its dependants just before it), runs of verbs, and prepositions.

    spaCy's own noun chunks need its attribute ruler, which would add a third to the time of the parse.
    """
    chunks = ["O"] * len(tags)
    last = len(tags) - 1
    while last >= 0:
        first, kind = last, None
        if tags[last] in _NOUN_TAGS:
            kind = "NP"
            while first and first - 1 < parents[first - 1] <= last:
                first -= 1
        elif tags[last].startswith(("VB", "MD")):
            kind = "VP"
            while first and tags[first - 1].startswith(("VB", "MD")):
                first -= 1
        elif tags[last] in ("IN", "TO"):
            kind = "PP"
        if kind:
            chunks[first : last + 1] = [f"B-{kind}"] + [f"I-{kind}"] * (last - first)
        last = first - 1
    return chunks


def _with_head(mention: Mention, syntax: Syntax) -> Mention:
    inside = range(mention.start, mention.end)
    tops = [
        word
        for word in inside
        if (syntax.parents[word] not in inside or syntax.parents[word] == word) and syntax.dependencies[word] != "punct"
    ]
    return mention._replace(head=tops[-1]) if tops else mention
