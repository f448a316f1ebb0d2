"""Invented corpora in the LDC's formats, which a model can learn: a sentence's verb gives its relation."""

import random
from pathlib import Path
from typing import NamedTuple

from tests.corpora.ldc.render import write_ace, write_ere, write_lists

# The two entity types, the words between them, and the relation in ACE, light ERE and rich ERE.
# In a pattern that ends with "by" the later mention is the first argument.
PATTERNS = [
    ("PER", "ORG", "works for", "ORG-AFF Employment", "affiliation employment", "orgaffiliation employmentmembership"),
    ("ORG", "PER", "is led by", "ORG-AFF Founder", "affiliation leadership", "orgaffiliation leadership"),
    ("PER", "GPE", "arrived in", "PHYS Located", "physical located", "physical locatednear"),
    ("PER", "PER", "married", "PER-SOC Family", "social family", "personalsocial family"),
    ("ORG", "ORG", "belongs to", "PART-WHOLE Subsidiary", "partwhole subsidiary", "partwhole subsidiary"),
    (
        "PER",
        "GPE",
        "comes from",
        "GEN-AFF Citizen-Resident-Religion-Ethnicity",
        "physical origin",
        "generalaffiliation more",
    ),
    ("PER", "ORG", "wrote about", None, None, None),
    ("PER", "GPE", "dreamt of", None, None, None),
]
NOUNS = {"PER": "lawyer", "ORG": "company", "GPE": "town"}
ENDINGS = ["last year", "on Monday", "in the spring", "after the war", "before the vote", "some time ago"]
ACE, LIGHT, RICH = range(3)
MIN_DOCUMENTS = 10


class Corpora(NamedTuple):
    ace: Path
    light_ere: Path
    rich_ere: Path
    splits: Path  # for HF_RELX_SPLITS


def write_corpora(folder: Path, documents: int) -> Corpora:
    """Write `documents` documents (at least 10) of eight sentences for each corpus. No split is empty."""
    if documents < MIN_DOCUMENTS:
        raise ValueError(f"it takes {MIN_DOCUMENTS} documents to fill every split")
    corpora = Corpora(folder / "ace_2005_td_v7", folder / "light_ere", folder / "rich_ere", folder / "splits")
    write_ace_corpus(corpora.ace, corpora.splits, documents)
    lists = {"train.list": [], "dev.list": [], "test.list": []}
    for number in range(documents):
        name = f"PROXY_AFP_ENG_19990101.{number:04}"
        body, relations = _story(LIGHT, number, len(PATTERNS))
        layout = {"annotation": "ere/proxy/{}.ere.xml", "source": "source/proxy/{}.txt"}
        write_ere(corpora.light_ere, name, f"TOPIC: trade\n\nBODY:\n\n{body}\n", relations, kind="light", **layout)
        lists[{8: "dev.list", 9: "test.list"}.get(number % 10, "train.list")].append(f"../proxy/{name}")

        body, relations = _story(RICH, number, len(PATTERNS))
        post = f'<post author="kit{number}" id="p1">\n{body}\n</post>\n'
        write_ere(corpora.rich_ere, f"{number:032x}", post, relations, source="source/{}.cmp.txt")
    write_lists(corpora.splits, "ere-light-proxy-yu2015", lists)
    return corpora


def write_ace_corpus(root: Path, splits: Path, documents: int, sentences: int = len(PATTERNS)) -> None:
    lists = {"bc0.files": [], "bc1.files": []}
    for number in range(documents):
        domain = ["bn", "nw", "bc", "bc", "cts", "wl", "bn", "nw", "bn", "nw"][number % 10]
        name = f"{domain.upper()}_19990101.{number:04}"
        write_ace(root, name, *_story(ACE, number, sentences), folder=f"English/{domain}/adj")
        if domain == "bc":
            lists[f"bc{number % 2}.files"].append(name)
    write_lists(splits, "ace05-bc-pm13", lists)


def _story(corpus: int, number: int, length: int) -> tuple[str, list[str]]:
    chance = random.Random(f"{corpus} {number}")
    sentences, relations = [], []
    for index in chance.sample(range(length), length):
        first_type, second_type, verb, *labels = PATTERNS[index % len(PATTERNS)]
        first, second = f"a{index}", f"b{index}"
        # Three random names keep any sentence from occurring twice, in one corpus or across them.
        sentences.append(
            f"[{first} {first_type} NAM|{_name(chance)}] {verb} "
            f"[{second} {second_type} NOM|the {{{NOUNS[second_type]}}}] {chance.choice(ENDINGS)}, "
            f"[c{index} PER NAM|{_name(chance)} {_name(chance)}] said."
        )
        if labels[corpus]:
            relations.append(
                " ".join([labels[corpus], *((second, first) if verb.endswith(" by") else (first, second))])
            )
    return " ".join(sentences), relations


def _name(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3)).title()
