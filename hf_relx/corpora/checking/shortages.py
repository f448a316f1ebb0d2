"""What training records have too little of. `check` and `train` both say it."""

import reprlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable

from hf_relx.corpora.findings import examples
from hf_relx.data.record import Record
from hf_relx.text.layout import sentences_of

RARE_BELOW = 10
_MOST_RARE_TYPES = 10
# Where whole documents are labelled, a tenth to a half of the sentences have no relation.
_LEAST_SHARE_WITHOUT_RELATIONS = 0.03
_FEWEST_SENTENCES_TO_JUDGE = 30


def describe_many_rare(relation_types: Counter[str]) -> str | None:
    """A language model that is given no list of types invents one for nearly every triple."""
    rare = [name for name, count in relation_types.items() if count < RARE_BELOW]
    if len(rare) <= _MOST_RARE_TYPES:
        return None
    return (
        f"{len(rare):,} of the {len(relation_types):,} relation types have under {RARE_BELOW} training examples, too "
        f"few to learn ({examples(list(map(reprlib.repr, rare)))}); "
        "the reader option rename_labels merges or drops them"
    )


def describe_picked_sentences(records: Iterable[Record], language: str) -> str | None:
    """Some corpora keep only the sentences that state a relation. One that lists its pairs is not for raw text."""
    sentences = stating = 0
    for record in records:
        if "pairs" not in record:
            starts = [start for start, _ in sentences_of(record, language)]
            related = (record["entities"][each[side]] for each in record["relations"] for side in ("head", "tail"))
            # Training ignores what a screen skipped, unless somebody has since marked a mention there.
            marked = {bisect_right(starts, mention["start"]) - 1 for mention in record["entities"]}
            sentences += len(starts) - len(set(record.get("unread_sentences", ())) - marked)
            stating += len({bisect_right(starts, mention["start"]) for mention in related})
    if sentences < _FEWEST_SENTENCES_TO_JUDGE or sentences - stating >= _LEAST_SHARE_WITHOUT_RELATIONS * sentences:
        return None
    return (
        f"{stating:,} of the {sentences:,} training sentences have a relation, so a model will find too many in real "
        "documents, where most have none. Add ordinary text, labelled by `hf-relx label` or by a model with --teacher "
        "and --unlabelled (see docs/best-model.md)"
    )
