"""python benchmarks/peers.py PEER RECORDS.jsonl: what `predict` is timed against. Each imports only its own library."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

BERT_BASE = "google-bert/bert-base-cased"
_BATCH_SENTENCES = 16
_BATCH_CHARACTERS = 16_000


def parse(texts: list[str]) -> None:
    """The spaCy components that the default model needs."""
    _run_spacy(texts, exclude=["ner", "attribute_ruler", "lemmatizer", "senter"])


def find_mentions(texts: list[str]) -> None:
    """spaCy's entity recogniser, which has an encoder of its own, and nothing else."""
    _run_spacy(texts, exclude=["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer", "senter"])


def encode(texts: list[str]) -> None:
    """BERT-base with no head, in fp32, on batches of like length."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, encoder = AutoTokenizer.from_pretrained(BERT_BASE), AutoModel.from_pretrained(BERT_BASE)
    pieces = sorted(tokenizer(texts, truncation=True)["input_ids"], key=len)
    with torch.inference_mode():
        for first in range(0, len(pieces), _BATCH_SENTENCES):
            encoder(**tokenizer.pad({"input_ids": pieces[first : first + _BATCH_SENTENCES]}, return_tensors="pt"))


def _run_spacy(texts: list[str], exclude: list[str]) -> None:
    import spacy

    # Long texts are read faster in small batches.
    batch_size = min(max(_BATCH_CHARACTERS * len(texts) // sum(map(len, texts)), 1), 64)
    for _ in spacy.load("en_core_web_sm", exclude=exclude).pipe(texts, batch_size=batch_size):
        pass


PEERS: dict[str, Callable[[list[str]], None]] = {"parse": parse, "mentions": find_mentions, "encoder": encode}

if __name__ == "__main__":
    PEERS[sys.argv[1]]([json.loads(line)["text"] for line in Path(sys.argv[2]).read_bytes().splitlines()])
