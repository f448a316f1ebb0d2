"""OpenNRE's lines (Han et al. 2019): one judged pair each, with `pos` in tokens or characters and its end exclusive."""

import reprlib
from pathlib import Path

from hf_relx.corpora.files.json_items import parse_json_or_literal
from hf_relx.corpora.findings import Fault, Report, blaming
from hf_relx.corpora.kit.fields import Fields, optional, other_fields, required
from hf_relx.corpora.kit.marked_pairs import judged_pair, label_of
from hf_relx.corpora.kit.offsets import Quote, Ruler, TokenizedText, with_brackets
from hf_relx.corpora.kit.source import JSON_SUFFIXES, ReaderOptions, Source, file_source, find_json, item_by_item
from hf_relx.corpora.splitting.leaks import text_key
from hf_relx.data.normalize import is_integer_pair, quote_mismatch

Options = ReaderOptions


def open_source(path: Path, options: Options) -> Source:
    read = item_by_item(_to_record, parse_json_or_literal)
    return file_source(find_json(path, [".txt", *JSON_SUFFIXES]), "opennre", read, one_label_an_item=True)


def _to_record(item: object, place: str, report: Report) -> Fields:
    # As in OpenNRE's own encoders, `pos` counts characters whenever there is a `text`.
    if (given_text := optional(item, "text", str)) is not None:
        tokens, text = None, given_text
    else:
        tokens = TokenizedText([required(item, "token", list)])
        text = tokens.text
    mentions = [_mention(side, required(item, side, dict), text, tokens) for side in ("h", "t")]
    fields = other_fields(item, "text", "token", "h", "t", "relation") | (tokens.fields() if tokens else {"text": text})
    return fields | judged_pair(mentions, label_of(item, report))


def _mention(side: str, argument: Fields, text: str, tokens: TokenizedText | None) -> Fields:
    with blaming(f"in '{side}'", Fault):
        if not is_integer_pair(position := required(argument, "pos", list)):
            raise Fault(f"'pos' must be a start and an end, not {reprlib.repr(position)}")
        first, after = position
        if tokens:
            mention = tokens.mention(first, after - 1, of=position)
            start, end = mention["start"], mention["end"]
        else:
            start, end = Ruler(text).span(Quote(first, after))
        name = optional(argument, "name", str)
        if name and _stands_elsewhere(name, text, text[start:end]):
            raise Fault(f"{quote_mismatch(name, text[start:end], first, after)} (the end is exclusive)")
        return {"start": start, "end": end, "type": optional(argument, "type", str), "entity": argument.get("id")}


def _stands_elsewhere(name: str, text: str, found: str) -> bool:
    """A `name` may be the entity's own and not the mention's words, so only one that the text has can show a slip."""
    key = text_key(with_brackets(name.upper()))
    return key != text_key(found.upper()) and key in text_key(text.upper())
