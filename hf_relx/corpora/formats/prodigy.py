"""Prodigy's `db-out` of the `rel.manual` recipe. Only an accepted task is gold."""

import reprlib
from collections import defaultdict
from pathlib import Path

from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields, listed, optional, other_fields, required
from hf_relx.corpora.kit.linking import Annotations, QuotedMention
from hf_relx.corpora.kit.offsets import Quote, best_ruler
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_json, item_by_item
from hf_relx.data.record import Span

Options = ReaderOptions

_INTERFACE_FIELDS = ("_view_id", "_is_binary", "config")


def open_source(path: Path, options: Options) -> Source:
    return file_source(find_json(path), "prodigy", item_by_item(_to_record))


def _to_record(task: object, place: str, report: Report) -> Fields | None:
    text = required(task, "text", str)
    fields = other_fields(task, "text", "tokens", "spans", "relations", *_INTERFACE_FIELDS) | {"text": text}
    # `db-in` accepts a task that has no answer.
    answer = optional(task, "answer", str) or "accept"
    if report.for_prediction and (answer != "accept" or optional(task, "spans", list) is None):
        return fields
    if answer != "accept":
        report.left_out.count(f"tasks whose answer is {reprlib.repr(answer)}")
        return None

    mentions = _Mentions(task, text, place, report)
    for number, relation in enumerate(listed(task, "relations")):
        with report.at(f"{place}, relations[{number}]", "relation"):
            label = required(relation, "label", str)
            mentions.found.relate(mentions.argument(relation, "head"), mentions.argument(relation, "child"), label)
    return fields | {"text": mentions.ruler.text} | mentions.found.fields()


class _Mentions:
    """A task's mentions, named by their offsets. A relation may also join a plain token, or a span of its own."""

    def __init__(self, task: object, text: str, place: str, report: Report) -> None:
        self.found = Annotations(report)
        self._tokens = listed(task, "tokens")
        # A relation's `head` and `child` are the last tokens of spans.
        self._by_last_token: dict[int | None, set[Span]] = defaultdict(set)
        self._by_end: dict[int, set[Span]] = defaultdict(set)
        for number, span in enumerate(listed(task, "spans")):
            with report.at(where := f"{place}, spans[{number}]", "mention"):
                offsets = _offsets(span)
                self._by_last_token[optional(span, "token_end", int)].add(offsets)
                self._by_end[offsets[1]].add(offsets)
                # Of two mentions with one span, relations get the first.
                self.found.declare(name := number if offsets in self.found else offsets)
                quote = Quote(*offsets, optional(span, "text", str))
                self.found.quoted.append(QuotedMention(name, where, optional(span, "label", str), [quote]))
        self.ruler = best_ruler([text], self.found.quotes)
        self.found.add_quoted_mentions(self.ruler)

    def argument(self, relation: object, side: str) -> Span:
        span = optional(relation, f"{side}_span", dict) or {}
        offsets = self._ending_at(required(relation, side, int)) if span.get("start") is None else _offsets(span)
        if offsets not in self.found:
            start, end = self.ruler.span(Quote(*offsets))
            self.found.add_mention(offsets, {"start": start, "end": end, "type": optional(span, "label", str)})
        return offsets

    def _ending_at(self, token: int) -> Span:
        spans = self._by_last_token.get(token)
        if not spans:
            if not 0 <= token < len(self._tokens):
                raise Fault(
                    f"it refers to token {token}, at which no span ends, and there are {len(self._tokens)} tokens"
                )
            offsets = _offsets(self._tokens[token])
            spans = self._by_end.get(offsets[1], {offsets})
        if len(spans) > 1:
            raise Fault(f"several spans end at token {token}, and it has no head_span or child_span to say which")
        return next(iter(spans))


def _offsets(span: object) -> Span:
    return required(span, "start", int), required(span, "end", int)
