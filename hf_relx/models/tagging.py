"""Find entity mentions in plain text with a Hub token-classification model or a spaCy pipeline."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from spacy.tokens import Doc
from transformers import AutoModelForTokenClassification, PreTrainedModel

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.text.parsing import is_spacy_pipeline, load_spacy
from hf_relx.text.segmentation import Span, sentence_edges, words_of

from .configuration import RelxConfig
from .hub_encoders import longest_input, open_encoder

# What a config names as its tagger when the tagger's files are inside the model's folder.
BUNDLED_TAGGER = "tagger"
_BATCH_SENTENCES = 16
_LONGEST_SENTENCE = 2000
_LONGEST_WINDOW = 512

Sentence = tuple[str, Sequence[Span]]  # a record's text, and one sentence's words in it


def _split_tag(tag: str) -> tuple[str, str]:
    """The position letter and type of a BIO, BIOES or BILOU tag. A bare type continues a mention."""
    return (tag[0], tag[2:]) if tag[:1] in "BIESLU" and tag[1:2] in ("-", "_") else ("I", tag)


class _SpacyLabeller:
    def __init__(self, name: str) -> None:
        self.name = name
        self.types = sorted(self._nlp().pipe_labels.get("ner", ()))

    def _nlp(self) -> Any:
        return load_spacy(self.name, frozenset({"entities"}))

    def tag(self, sentences: Sequence[Sentence]) -> Iterator[list[str]]:
        nlp = self._nlp()
        docs = (Doc(nlp.vocab, words=[text[start:end] for start, end in words]) for text, words in sentences)
        for doc in nlp.pipe(docs, batch_size=_BATCH_SENTENCES):
            yield [f"{word.ent_iob_}-{word.ent_type_}" if word.ent_type_ else "O" for word in doc]


class _HubLabeller:
    def __init__(self, name: str, device: torch.device, **hub_options: Any) -> None:
        if (Path(name) / "config.cfg").exists():
            raise InputError(f"{name} is a spaCy pipeline; install it (see `spacy package`) and give its name")
        problem = (
            f"the tagger {name!r} is not an installed spaCy pipeline (python -m spacy download {name}), "
            "and did not load as a token-classification model"
        )
        self.model, self.tokenizer, missing = open_encoder(
            AutoModelForTokenClassification, name, problem, **hub_options
        )
        if missing:
            raise InputError(f"the tagger {name!r} has no trained token-classification head")
        self.model.to(device)
        self.types = sorted({_split_tag(tag)[1] for tag in self.model.config.id2label.values()} - {"O"})
        self.limit = min(longest_input(self.model, self.tokenizer), _LONGEST_WINDOW)

    def tag(self, sentences: Sequence[Sentence]) -> Iterator[list[str]]:
        tags = [["O"] * len(words) for _, words in sentences]
        by_length = sorted(range(len(sentences)), key=lambda index: len(sentences[index][1]))
        for first in range(0, len(by_length), _BATCH_SENTENCES):
            chosen = by_length[first : first + _BATCH_SENTENCES]
            self._tag_batch([sentences[index] for index in chosen], [tags[index] for index in chosen])
        return iter(tags)

    @torch.inference_mode()
    def _tag_batch(self, sentences: list[Sentence], tags: list[list[str]]) -> None:
        """A word takes its first piece's tag, from the window in which it has the most context."""
        windows = self.tokenizer(
            [text[words[0][0] : words[-1][1]] for text, words in sentences],
            max_length=self.limit,
            stride=self.limit // 4,
            truncation=True,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        owners, offsets = windows.pop("overflow_to_sample_mapping").tolist(), windows.pop("offset_mapping").tolist()
        parts = zip(*(windows[name].split(_BATCH_SENTENCES) for name in ("input_ids", "attention_mask")), strict=True)
        device = self.model.device
        logits = torch.cat([self.model(ids.to(device), attention_mask=mask.to(device)).logits for ids, mask in parts])
        best: dict[tuple[int, int], tuple[int, int]] = {}
        for owner, pieces, labels in zip(owners, offsets, logits.argmax(2).tolist(), strict=True):
            words = sentences[owner][1]
            origin, real = words[0][0], [index for index, (start, end) in enumerate(pieces) if end > start]
            for index in real:
                start, end = pieces[index][0] + origin, pieces[index][1] + origin
                word = bisect_right(words, start, key=lambda span: span[1])
                rank = -end, min(index - real[0], real[-1] - index)
                while word < len(words) and words[word][0] < end:
                    if rank > best.setdefault((owner, word), (-end, -1)):
                        best[owner, word], tags[owner][word] = rank, self.model.config.id2label[labels[index]]
                    word += 1


class Tagger:
    """Replaces records' entities with those that it finds, under the relation model's type names."""

    def __init__(
        self, name: str, mapping: Mapping[str, str] | None, config: RelxConfig, device: torch.device | str = "cpu"
    ) -> None:
        if not isinstance(mapping or {}, Mapping):
            raise InputError(f"entity_types must map the tagger's types to the model's, not be {mapping!r}")
        self.labeller: _SpacyLabeller | _HubLabeller
        if is_spacy_pipeline(name):
            self.labeller = _SpacyLabeller(name)
        elif name == BUNDLED_TAGGER and config.tagger == BUNDLED_TAGGER:
            self.labeller = _HubLabeller(config.name_or_path, torch.device(device), subfolder=BUNDLED_TAGGER)
        else:
            self.labeller = _HubLabeller(name, torch.device(device))
        theirs = self.labeller.types
        ours = config.entity_types if config.entity_tags == "gold" else []
        self.mapping = dict(mapping) if mapping else {kind: kind for kind in theirs}
        both = f"The tagger's types: {', '.join(theirs) or 'none'}. The model's: {', '.join(ours) or 'none'}."
        if not theirs:
            raise InputError(f"the tagger {name!r} finds no entities")
        if strangers := [kind for kind in self.mapping if kind not in theirs]:
            raise InputError(f"the tagger has no type {', '.join(strangers)}. {both}")
        if ours and (strangers := [kind for kind in self.mapping.values() if kind not in ours]):
            raise InputError(
                f"the model does not know the entity types {', '.join(strangers)}. {both} "
                "Map them with --entity_types THEIRS=OURS ... (entity_types= in Python); unnamed types are dropped."
            )

    @classmethod
    def for_model(cls, model: PreTrainedModel, name: str | None, mapping: Mapping[str, str] | None) -> "Tagger":
        """The named tagger, or else the one saved with the model. The saved mapping goes with the saved tagger."""
        config = model.config
        if not (name := name or config.tagger):
            raise InputError(
                "plain text needs a tagger to find its mentions, and none was saved with this model. Pass tagger= "
                "(--tagger on the command line), such as dslim/bert-base-NER or en_core_web_sm"
            )
        return cls(name, mapping or (config.entity_type_map if name == config.tagger else None), config, model.device)

    def save_pretrained(self, folder: Path) -> None:
        assert isinstance(self.labeller, _HubLabeller), "a spaCy pipeline is installed, not copied"
        self.labeller.model.save_pretrained(folder)
        self.labeller.tokenizer.save_pretrained(folder)

    def __call__(self, records: Sequence[Record]) -> list[Record]:
        # Relations and pairs point at the entities that are being replaced.
        tagged = [{**record, "entities": [], "relations": []} for record in records]
        owners, sentences = [], []
        for record in tagged:
            record.pop("pairs", None)
            words = words_of(record)
            for first, after in pairwise(sentence_edges(record, words)):
                for start in range(first, after, _LONGEST_SENTENCE):
                    owners.append(record)
                    sentences.append((record["text"], words[start : min(start + _LONGEST_SENTENCE, after)]))
        for record, (text, words), tags in zip(owners, sentences, self.labeller.tag(sentences), strict=True):
            record["entities"] += [
                {"start": start, "end": end, "type": self.mapping[kind], "text": text[start:end]}
                for start, end, kind in mentions_in(words, tags)
                if kind in self.mapping
            ]
        return tagged


def mentions_in(words: Sequence[Span], tags: list[str]) -> list[tuple[int, int, str]]:
    mentions: list[tuple[int, int, str]] = []
    open_type = None
    for (start, end), tag in zip(words, tags, strict=True):
        position, kind = _split_tag(tag)
        if kind == open_type and position in "IEL":
            mentions[-1] = mentions[-1][0], end, kind
        elif kind != "O":
            mentions.append((start, end, kind))
        open_type = kind if kind != "O" and position in "BI" else None
    return mentions
