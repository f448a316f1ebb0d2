"""Dependency parses, tags and chunks from a trained spaCy pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_relx.text.passage import Example, Mention, Syntax
from hf_relx.text.spacy_pipelines import Need, load_pipeline, unparsed

_BATCH_SIZE = 64
# The Penn Treebank's tags for English, and the universal ones for other languages.
_NOUN_TAGS = {"NN", "NNS", "NNP", "NNPS", "PRP", "WP", "CD", "NOUN", "PROPN", "PRON", "NUM"}
_VERB_TAGS = ("VB", "MD", "VERB", "AUX")
_PREPOSITION_TAGS = {"IN", "TO", "ADP"}


def parse_examples(examples: Sequence[Example], pipeline: str, needs: frozenset[Need]) -> list[Example]:
    """Add syntax and move each mention's head to its syntactic head, unless the annotation gave one.

    With "entities" among the needs, mentions take spaCy's entity tags in place of their types.
    """
    nlp = load_pipeline(pipeline, needs)
    docs = (unparsed(nlp, passage.words, passage.sentence_starts) for passage, _ in examples)
    parsed = []
    for (passage, targets), doc in zip(examples, nlp.pipe(docs, batch_size=_BATCH_SIZE), strict=True):
        syntax, mentions = _syntax(doc, with_tags="tags" in needs), targets.mentions
        if "parse" in needs:
            mentions = [mention if mention.has_head_span else _with_head(mention, syntax) for mention in mentions]
        if "entities" in needs:
            mentions = [mention._replace(type=doc[mention.head].ent_type_ or None) for mention in mentions]
        parsed.append(Example(passage._replace(syntax=syntax), targets._replace(mentions=mentions)))
    return parsed


def _syntax(doc: Any, *, with_tags: bool) -> Syntax:
    heads, dependencies, fine_tags, universal_tags = doc.to_array(["HEAD", "DEP", "TAG", "POS"]).T
    parents = (heads.astype(np.int64) + np.arange(len(doc))).tolist()
    strings = doc.vocab.strings
    tag_ids = np.where(universal_tags, universal_tags, fine_tags)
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
        elif tags[last].startswith(_VERB_TAGS):
            kind = "VP"
            while first and tags[first - 1].startswith(_VERB_TAGS):
                first -= 1
        elif tags[last] in _PREPOSITION_TAGS:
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
