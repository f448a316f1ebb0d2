"""`hf_relx.label`: a language model labels passages, and no answer is paid for twice."""

import json
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.files.paths import refuse_overwriting_input
from hf_relx.corpora.findings import Tally
from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.data.atomic import claiming, is_stream, replacing
from hf_relx.data.digest import digest
from hf_relx.data.errors import InputError
from hf_relx.data.label_file import LabelFile, read_label_file
from hf_relx.data.labels import means_no_relation
from hf_relx.data.options import merged_reader_options
from hf_relx.data.record import Record
from hf_relx.data.rendering import printable
from hf_relx.labelling.endpoint import Answer, Endpoint, NoAnswer, Rejected
from hf_relx.labelling.passages import PASSAGE_CHARACTERS, passages_of, split_to_label
from hf_relx.labelling.prompt import Prompt, Unusable

logger = logging.getLogger(__name__)

CONCURRENCY, TIMEOUT = 4, 300.0

_REQUEST_OPTIONS = {"temperature": 0, "max_tokens": 4096}
_EXAMPLES_READ = 1_000
_FAILURES_IN_A_ROW = 8
_CHARACTERS_A_TOKEN = 4


def label(
    labels: str | Path,
    corpus: str | Path,
    *,
    endpoint: str,
    llm: str,
    output: str | Path,
    limit: int | None = None,
    examples: str | Path | None = None,
    split: str | None = None,
    reader_options: Mapping[str, object] | None = None,
    negative_labels: Sequence[str] | None = None,
    skip_invalid: bool = False,
    passage_size: int = PASSAGE_CHARACTERS,
    request_options: Mapping[str, object] | None = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    dry_run: bool = False,
    overwrite: bool = False,
) -> list[Record]:
    """Label a corpus's passages by a labels file, write them to `output` as model-labelled records, and return them.

    >>> label("labels.yaml", "text:articles/", endpoint="http://localhost:8080/v1", llm="mine", output="train.jsonl")
    """
    for name, value in (("limit", limit), ("concurrency", concurrency), ("timeout", timeout)):
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be above 0, not {value}")
    try:
        json.dumps(dict(request_options or {}), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"request_options must be JSON, so put quotes round a date: {error}") from None
    label_file, output = _usable_labels(labels), Path(output)
    with closing(Endpoint(endpoint, timeout)) as server:
        opened = open_corpus(str(corpus), merged_reader_options(reader_options, negative_labels, skip_invalid))
        # A table of pairs has a row for each of a text's relations, and an example must show them all.
        reading = merged_reader_options({"unlisted_pairs": "unrelated"}, opened.negative_labels, opened.skip_invalid)
        shown = open_corpus(str(examples), reading) if examples else None
        refuse_overwriting_input(output, [Path(labels), *opened.paths, *(shown.paths if shown else ())])
        _refuse_unusable(output, overwrite or dry_run)
        offered = islice(passages_of(shown.records(split_to_label(shown, None))), _EXAMPLES_READ) if shown else None
        prompt = Prompt(label_file, offered)
        every = passages_of(opened.records(split_to_label(opened, split), for_prediction=True), passage_size)
        if not (passages := _sample(every, limit) if limit else list(every)):
            raise InputError(f"{opened.name} holds no text")

        with claiming(output):
            options = _REQUEST_OPTIONS | {"response_format": prompt.response_format(), **(request_options or {})}
            answers = _Answers(output.with_name(f".{output.name}.answers"), prompt, llm, options)
            wanted = list({passage["text"]: None for passage in passages if answers.lacks(passage)})
            characters = sum(len(message["content"]) for text in wanted for message in prompt.messages(text))
            logger.info(
                f"{'Would send' if dry_run else 'Sending'} {len(wanted):,} passages to "
                f"{server.name}: {characters:,} characters with the instructions, or about "
                f"{characters // _CHARACTERS_A_TOKEN:,} tokens"
            )
            if spared := len(passages) - len(wanted):
                logger.info(f"{spared:,} more repeat one of those, or were answered in an earlier run")
            if dry_run:
                return []
            failures = _ask_all(server, wanted, answers, concurrency)
            records = _checked(passages, prompt, answers, failures)
            # The run may have taken hours.
            _refuse_unusable(output, overwrite)
            with replacing(output) as scratch:
                scratch.write_text("".join(map(dump_record, records)), encoding="utf-8", newline="\n")
    relations = sum(len(record["relations"]) for record in records)
    logger.info(f"Wrote {len(records):,} model-labelled records with {relations:,} relations to {output}")
    # A few rejected passages are a filter's doing, and many are more likely a spent budget's.
    lost = list(failures.values())
    if len(lost) >= _FAILURES_IN_A_ROW or not all(isinstance(failure, Rejected) for failure in lost):
        raise InputError(
            f"{len(lost):,} passages got no answer ({lost[0]}); a rerun with --overwrite asks only for those"
        )
    return records


class _Answers:
    """Every answer so far, kept in a file that gains a line as each arrives."""

    def __init__(self, path: Path, prompt: Prompt, llm: str, options: Mapping[str, object]) -> None:
        self._path, self._prompt, self._llm, self._lock = path, prompt, llm, threading.Lock()
        self._options = {name: value for name, value in options.items() if value is not None}
        self._question, self._settings = digest([llm, prompt.messages("")]), digest([self._options])
        self._saved: dict[str, tuple[str, Answer]] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            try:
                key, settings, *answer = json.loads(line)
                self._saved[key] = settings, Answer(*answer)
            except (ValueError, TypeError):
                continue  # blank, or cut off by a kill

    @property
    def has_any(self) -> bool:
        return bool(self._saved)

    def to(self, text: str) -> Answer | None:
        return self._saved.get(digest([self._question, text]), ("", None))[1]

    def lacks(self, passage: Record) -> bool:
        """An unusable answer is asked for again only under other request options, such as more tokens."""
        settings, answer = self._saved.get(digest([self._question, passage["text"]]), ("", None))
        if answer and settings != self._settings:
            try:
                self._prompt.labelled(passage, answer, Counter())
            except Unusable:
                return True
        return answer is None

    def fetch(self, server: Endpoint, text: str) -> Answer:
        answer = server.ask({**self._options, "model": self._llm, "messages": self._prompt.messages(text)})
        key = digest([self._question, text])
        with self._lock, self._path.open("a", encoding="ascii") as file:
            # The line break comes first, since a kill may have left a line unfinished.
            file.write("\n" + json.dumps([key, self._settings, *answer]))
            self._saved[key] = self._settings, answer
        return answer


def _ask_all(server: Endpoint, texts: list[str], answers: _Answers, concurrency: int) -> dict[str, NoAnswer]:
    """Returns why each text that got no answer did not."""
    failures: dict[str, NoAnswer] = {}
    tokens_in = tokens_out = in_a_row = 0
    pool = ThreadPoolExecutor(concurrency)
    asked = _as_finished(pool, partial(answers.fetch, server), texts, concurrency)
    try:
        with tqdm(asked, desc="Labelling", total=len(texts), unit=" passages", disable=None) as progress:
            for text, future in progress:
                try:
                    answer = future.result()
                except NoAnswer as failure:
                    failures[text] = failure
                    # A filter may stop many passages of one document, so a server that has answered is trusted.
                    in_a_row += not (isinstance(failure, Rejected) and answers.has_any)
                    if in_a_row == _FAILURES_IN_A_ROW:
                        raise InputError(f"{server.name} failed {in_a_row} times in a row: {failure}") from None
                    continue
                tokens_in, tokens_out, in_a_row = tokens_in + answer.tokens_in, tokens_out + answer.tokens_out, 0
                progress.set_postfix_str(f"{tokens_in + tokens_out:,} tokens", refresh=False)
    except KeyboardInterrupt:
        logger.warning("Stopping when the requests under way have been answered")
        raise
    finally:
        server.stop()
        # The requests under way are paid for, so their answers are awaited and saved.
        pool.shutdown()
        if tokens_in or tokens_out:
            logger.info(f"The endpoint counted {tokens_in:,} tokens in and {tokens_out:,} out")
    return failures


def _as_finished(pool: Executor, ask: Callable, texts: list[str], at_once: int) -> Iterator[tuple[str, Future[Answer]]]:
    """No request is queued, so none is sent after one whose failure ends the run."""
    waiting, running = iter(texts), dict[Future[Answer], str]()
    while running := running | {pool.submit(ask, text): text for text in islice(waiting, at_once - len(running))}:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future


def _checked(passages: list[Record], prompt: Prompt, answers: _Answers, failures: dict[str, NoAnswer]) -> list[Record]:
    records, dropped, left_out = [], Counter[str](), Tally()
    for passage in passages:
        if not (answer := answers.to(passage["text"])):
            left_out.name("passages that got no answer", f"{passage['id']}: {failures[passage['text']]}")
            continue
        try:
            records.append(prompt.labelled(passage, answer, dropped))
        except Unusable as how:
            left_out.name(f"passages whose answer was {how}", str(passage["id"]))
    for line in (*Tally(+dropped).lines(), *left_out.lines()):
        logger.warning("Left out %s", printable(line))
    if not records:
        raise InputError("no passage got a usable answer, so nothing was written")
    return records


def _usable_labels(path: str | Path) -> LabelFile:
    labels = read_label_file(path)
    if not labels.relations:
        raise InputError(
            f"{path} must list the relation types under `relations:`, and any entity types under `entities:`"
        )
    if negative := [label.type for label in labels.relations.values() if means_no_relation(label.type, ())]:
        raise InputError(f"{path}: {negative[0]} means no relation, which needs no label; take it out")
    return labels


def _refuse_unusable(output: Path, overwrite: bool) -> None:
    if output.suffix.lower() not in (".jsonl", ".ndjson") or output.is_dir() or is_stream(output):
        raise InputError(f"the output must be a .jsonl file, not {output}; convert writes it for an annotation tool")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists; pass --overwrite, which asks again for no answer that it already has")


def _sample(passages: Iterable[Record], limit: int) -> list[Record]:
    """The distinct texts with the lowest digests, in their order. So a higher limit takes in a lower one's."""
    kept: dict[str, tuple[int, Record]] = {}
    for position, passage in enumerate(passages):
        kept.setdefault(digest([passage["text"]]), (position, passage))
        if len(kept) > 2 * limit:
            kept = dict(sorted(kept.items())[:limit])
    return [passage for _, passage in sorted(kept[key] for key in sorted(kept)[:limit])]
