"""TACRED (Zhang et al. 2017) and its revisions: one judged pair an item, with inclusive token offsets."""

from pathlib import Path

from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.fields import Fields, listed, optional, other_fields, required
from hf_relx.corpora.kit.marked_pairs import judged_pair, label_of
from hf_relx.corpora.kit.offsets import TokenizedText
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_json, item_by_item

Options = ReaderOptions

_SIDES = ("subj", "obj")
_MENTION_FIELDS = [f"{side}_{part}" for side in _SIDES for part in ("start", "end", "type")]


def open_source(path: Path, options: Options) -> Source:
    return file_source(find_json(path), "tacred", item_by_item(_to_record), one_label_an_item=True)


def _to_record(item: object, place: str, report: Report) -> Fields:
    # Several copies of the corpus say `tokens`.
    words = "tokens" if not listed(item, "token") and listed(item, "tokens") else "token"
    text = TokenizedText([required(item, words, list)])
    mentions = []
    for side in _SIDES:
        first, last = required(item, f"{side}_start", int), required(item, f"{side}_end", int)
        span = text.mention(first, last, of={f"{side}_start": first, f"{side}_end": last})
        mentions.append({**span, "type": optional(item, f"{side}_type", str)})
    fields = other_fields(item, words, "relation", *_MENTION_FIELDS)
    if (document := fields.pop("docid", None)) is not None:
        fields.setdefault("document", document)
    return fields | text.fields() | judged_pair(mentions, label_of(item, report))
