"""Write the bases' corpus: Re-DocRED's sentences, each as a record with the facts that it states.

    python scripts/base_corpus.py OUTPUT [--source FOLDER_OR_URL] [--train FILE]

Re-DocRED is by Tan et al. (2022), after Yao et al. (2019), under the MIT licence. Its relation types are Wikidata's
ids, which get the names in recipes/base-labels.yaml.
"""

import argparse
import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import fsspec
import yaml

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.corpora.splitting.leaks import records_sharing_text
from hf_relx.data.atomic import replacing
from hf_relx.data.errors import InputError
from hf_relx.data.record import Entity, Record, Relation, document_of

PINNED = "https://raw.githubusercontent.com/tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data"
# Each file's id in that commit, as `git hash-object` gives it.
BLOB_IDS = {
    "train_revised.json": "1ba485adf8e4cb789c441de2f6fe41de95690caa",
    "dev_revised.json": "56c7700aaa9a6f9b1c99f0cdf0b576890fddcadc",
    "test_revised.json": "f59191a3f954ee623ed67cb5740a6e1aedd13a0b",
}
LABELS_FILE = Path(__file__).resolve().parent.parent / "recipes" / "base-labels.yaml"
# A sentence with more than this is mostly a list, which costs much and teaches little.
MOST_MENTIONS, MOST_WORDS = 12, 70


def main() -> None:
    parser = argparse.ArgumentParser(description="Write Re-DocRED's sentences as a JSON Lines corpus.")
    parser.add_argument("output", type=Path, help="the folder to write train.jsonl and test.jsonl in")
    parser.add_argument("--source", default=PINNED, help=f"a folder or an address that has {', '.join(BLOB_IDS)}")
    parser.add_argument("--train", type=Path, help="a file to read in place of train_revised.json, such as DocRED's")
    arguments = parser.parse_args()

    folder = Path(arguments.source)
    if "://" in arguments.source:
        folder = arguments.output.with_name("redocred")
        for name in list(BLOB_IDS)[1:] if arguments.train else BLOB_IDS:
            download(f"{arguments.source}/{name}", folder / name)
    train, development, test = (folder / name for name in BLOB_IDS)
    files = [development, arguments.train or train]
    if not (arguments.train or train.exists()):
        print(f"{folder} has no {files.pop().name}, so the base will be a seventh of its full size", file=sys.stderr)

    held_out = list(read_sentences(test))
    sentences = [sentence for path in files for sentence in read_sentences(path)]
    leaks = set(map(document_of, records_sharing_text(sentences, held_out)))
    kept = [sentence for sentence in sentences if document_of(sentence) not in leaks and teaches_pairs(sentence)]
    for split, records in {"train": kept, "test": held_out}.items():
        with replacing(arguments.output / f"{split}.jsonl") as scratch:
            scratch.write_text("".join(map(dump_record, records)), encoding="utf-8")
    print(f"Wrote {len(kept):,} sentences to {arguments.output}; left out {len(leaks)} documents that share test text")


def download(address: str, path: Path) -> None:
    if path.exists():
        return
    try:
        with urlopen(address, timeout=60) as answer:
            content = answer.read()
    except OSError as error:
        raise InputError(f"could not download {address}: {error}. Name a folder that has it with --source") from None
    if hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() != BLOB_IDS[path.name]:
        raise InputError(f"{address} is not the pinned file: its checksum differs")
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def teaches_pairs(sentence: Record) -> bool:
    return 2 <= len(sentence["entities"]) <= MOST_MENTIONS and len(sentence["text"].split()) < MOST_WORDS


def read_sentences(path: Path) -> Iterator[Record]:
    labels = yaml.safe_load(LABELS_FILE.read_bytes())
    names = {wikidata_id: entry["name"] for wikidata_id, entry in labels.items() if isinstance(entry, dict)}
    corpus = open_corpus(f"docred:{path}", {})
    documents = [document for split in corpus.splits for document in corpus.records(split)]
    with fsspec.open(path, compression="infer") as file:
        originals = json.load(file)
    for number, (document, original) in enumerate(zip(documents, originals, strict=True)):
        document["id"] = f"{path.name.partition('.')[0]}-{number}"
        yield from sentences_of(document, stating_sentences(original), names)


def stating_sentences(document: dict) -> dict[frozenset[int], set[int]]:
    """For each two related entities, the sentences that state it. Elsewhere a fact is true, but would teach guessing.

    They are the evidence of any fact of the two. Re-DocRED's own facts have none, and count if only one sentence could.
    """
    stating: dict[frozenset[int], set[int]] = defaultdict(set)
    for fact in document["labels"]:
        stating[frozenset((fact["h"], fact["t"]))].update(fact["evidence"])
    for pair, sentences in stating.items():
        shared = set.intersection(*({each["sent_id"] for each in document["vertexSet"][entity]} for entity in pair))
        if not sentences and len(shared) == 1:
            sentences |= shared
    return stating


def sentences_of(document: Record, stating: dict[frozenset, set[int]], names: dict[str, str]) -> Iterator[Record]:
    """Each sentence with its mentions, and with the relations that it states."""
    for number, (start, end) in enumerate(document["sentences"]):
        inside = {index: e for index, e in enumerate(document["entities"]) if start <= e["start"] and e["end"] <= end}
        position = {index: new for new, index in enumerate(inside)}
        yield Record(
            id=f"{document['id']}-{number}",
            document=document["id"],
            text=document["text"][start:end],
            sentences=[[0, end - start]],
            entities=[Entity(start=e["start"] - start, end=e["end"] - start, type=e["type"]) for e in inside.values()],
            relations=[
                Relation(head=position[r["head"]], tail=position[r["tail"]], type=names.get(r["type"], r["type"]))
                for r in document["relations"]
                if r["head"] in inside and r["tail"] in inside
                if number in stating[frozenset((inside[r["head"]]["entity"], inside[r["tail"]]["entity"]))]
            ],
        )


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
