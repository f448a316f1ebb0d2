"""Every source of word vectors as one thing: a table, and a tokenizer that finds a word's rows in it."""

import gzip
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel

from hf_relx.data.errors import InputError
from hf_relx.models.hub_encoders import open_encoder
from hf_relx.text.spacy_names import is_installed

_UNKNOWN = "[no vector]"


def load_word_vectors(source: str, max_vectors: int) -> tuple[torch.Tensor, str]:
    """The centred table, and the tokenizer as JSON."""
    if Path(source).is_file():
        table, tokenizer = _whole_words(*_read_file(Path(source), max_vectors))
    elif is_installed(source):
        table, tokenizer = _whole_words(*_read_spacy(source, max_vectors))
    else:
        problem = f"{source!r} is not a vector file or an installed spaCy pipeline, and did not load as a Hub encoder"
        encoder, encoder_tokenizer, _ = open_encoder(AutoModel, source, problem, dtype=torch.float32)
        table, tokenizer = encoder.get_input_embeddings().weight.detach(), encoder_tokenizer.backend_tokenizer
    return table - table.mean(0), tokenizer.to_str()


def _whole_words(words: list[str], vectors: np.ndarray) -> tuple[torch.Tensor, Tokenizer]:
    vocabulary = {word: row for row, word in enumerate([*words, _UNKNOWN])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=_UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return torch.tensor(vectors, dtype=torch.float32), tokenizer


def _read_file(path: Path, limit: int) -> tuple[list[str], np.ndarray]:
    """word2vec's binary format (named .bin) or text format, or GloVe's, which has no header; any may be gzipped."""
    try:
        from gensim.models import KeyedVectors
    except ImportError:
        raise InputError(f"reading {path} needs gensim: pip install gensim") from None
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            header = file.readline().split()
        has_header = len(header) == 2 and all(part.isdigit() for part in header)
        vectors = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=".bin" in path.suffixes, no_header=not has_header, limit=limit
        )
    except (ValueError, EOFError, TypeError) as error:
        raise InputError(f"{path} is not a word2vec or GloVe file (name a binary one .bin): {error}") from None
    words = list(vectors.key_to_index)
    if not words or not vectors.vector_size or not np.isfinite(vectors.vectors).all():
        raise InputError(f"{path} has no vectors, or has values that are not finite numbers")
    return words, vectors[words]


def _read_spacy(name: str, limit: int) -> tuple[list[str], np.ndarray]:
    from hf_relx.text.spacy_pipelines import load_pipeline

    vocabulary = load_pipeline(name).vocab
    rows = sorted(vocabulary.vectors.key2row.items(), key=lambda entry: entry[1])[:limit]
    if not rows:
        raise InputError(f"the spaCy pipeline {name} has no word vectors; en_core_web_md and en_core_web_lg do")
    return [vocabulary.strings[key] for key, _ in rows], vocabulary.vectors.data[[row for _, row in rows]]
