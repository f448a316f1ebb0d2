"""The floor under `predict`: read the same records and parse them with the same spaCy components."""

import json
import sys
from pathlib import Path

import spacy

if __name__ == "__main__":
    nlp = spacy.load("en_core_web_sm", exclude=["ner", "attribute_ruler", "lemmatizer", "senter"])
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        for _ in nlp.pipe((json.loads(line)["text"] for line in lines), batch_size=64):
            pass
