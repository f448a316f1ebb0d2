"""Write the base encoder's training corpus: Re-DocRED's sentences, each as a record.

    python scripts/base_corpus.py OUTPUT [--source FOLDER_OR_URL]

Re-DocRED is by Tan et al. (2022), after Yao et al. (2019), under the MIT licence. Its relation types are Wikidata's
ids, which get the names in recipes/base-labels.yaml.
"""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import yaml

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.data.atomic import replacing
from hf_relx.data.errors import InputError
from hf_relx.data.record import Entity, Record, Relation

PINNED = "https://raw.githubusercontent.com/tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data"
SHA256 = {
    "dev_revised.json": "051ee1d057204a5d08ef5502beacdadf191245b5eaf0e29ec2c607cf002c016f",
    "test_revised.json": "ea673b7ef91e16510d7eb88863d3903e47318dc5653ef361266f27ae3b84723c",
}
LABELS_FILE = Path(__file__).resolve().parent.parent / "recipes" / "base-labels.yaml"
# A sentence with more than this is mostly a list, which costs much and teaches little.
MOST_MENTIONS, MOST_WORDS = 12, 70


def main() -> None:
    parser = argparse.ArgumentParser(description="Write Re-DocRED's sentences as a JSON Lines corpus.")
    parser.add_argument("output", type=Path, help="the folder to write train.jsonl in")
    parser.add_argument("--source", default=PINNED, help=f"a folder or an address that has {' and '.join(SHA256)}")
    arguments = parser.parse_args()

    folder = Path(arguments.source)
    if "://" in arguments.source:
        folder = arguments.output.with_name("redocred")
        for name in SHA256:
            download(f"{arguments.source}/{name}", folder / name)
    names = relation_names()
    sentences = [sentence for name in SHA256 for sentence in read_sentences(folder / name, names)]
    with replacing(arguments.output / "train.jsonl") as scratch:
        scratch.write_text("".join(map(dump_record, sentences)), encoding="utf-8")
    print(f"Wrote {len(sentences):,} sentences to {arguments.output}")


def download(address: str, path: Path) -> None:
    if path.exists():
        return
    try:
        with urlopen(address, timeout=60) as answer:
            content = answer.read()
    except OSError as error:
        raise InputError(f"could not download {address}: {error}. Name a folder that has it with --source") from None
    if hashlib.sha256(content).hexdigest() != SHA256[path.name]:
        raise InputError(f"{address} is not the pinned file: its checksum differs")
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def relation_names() -> dict[str, str]:
    labels = yaml.safe_load(LABELS_FILE.read_bytes())
    return {wikidata_id: entry["name"] for wikidata_id, entry in labels.items() if isinstance(entry, dict)}


def read_sentences(path: Path, names: dict[str, str]) -> Iterator[Record]:
    corpus = open_corpus(f"docred:{path}", {})
    documents = (document for split in corpus.splits for document in corpus.records(split))
    for number, document in enumerate(documents):
        document["id"] = f"{path.stem}-{number}"
        for sentence in sentences_of(document, names):
            if 2 <= len(sentence["entities"]) <= MOST_MENTIONS and len(sentence["text"].split()) < MOST_WORDS:
                yield sentence


def sentences_of(document: Record, names: dict[str, str]) -> Iterator[Record]:
    """Each sentence with its mentions, and with the relations that lie inside it."""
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
            ],
        )


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
