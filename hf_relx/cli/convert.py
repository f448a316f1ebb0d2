"""hf-relx convert: write a corpus as one JSON Lines file a split."""

import argparse
import logging
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from hf_relx.cli.corpus_arguments import add_corpus, add_symmetric, reader_options
from hf_relx.corpora.checked import refuse_unknown_symmetric
from hf_relx.corpora.corpus import Corpus, open_corpus
from hf_relx.corpora.jsonl import dump_record
from hf_relx.corpora.outputs import refuse_overwriting_input
from hf_relx.data.atomic import replacing
from hf_relx.data.errors import InputError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder for <split>.jsonl")
    add_symmetric(parser)


def run(arguments: argparse.Namespace) -> None:
    corpus = open_corpus(arguments.corpus, reader_options(arguments))
    corpus.symmetric = [*corpus.symmetric, *arguments.symmetric]
    targets = {split: arguments.output / f"{split}.jsonl" for split in corpus.splits}
    for output in (arguments.output, *targets.values()):
        refuse_overwriting_input(output, corpus.paths)
    if arguments.output.is_file():
        raise InputError(f"the output {arguments.output} is a file; --output takes a folder")
    # No file takes its place until every split has been read.
    with ExitStack() as stack:
        counts = {split: _write(corpus, split, stack.enter_context(replacing(path))) for split, path in targets.items()}
        if not any(records for records, _ in counts.values()):
            raise InputError(f"{arguments.corpus} holds no record")
        types = {name for _, relations in counts.values() for name in relations}
        refuse_unknown_symmetric(arguments.symmetric, types.union(corpus.relation_types))
    for split, (records, relations) in counts.items():
        logger.info("%s: %s records, %s relations", targets[split], f"{records:,}", f"{relations.total():,}")
    if strays := sorted(path.name for path in set(arguments.output.glob("*.jsonl")) - set(targets.values())):
        logger.warning("%s also holds %s, which will be read with it", arguments.output, ", ".join(strays))


def _write(corpus: Corpus, split: str, path: Path) -> tuple[int, Counter[str]]:
    records = 0
    relations: Counter[str] = Counter()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in corpus.records(split):
            file.write(dump_record(record))
            records += 1
            relations.update(relation["type"] for relation in record["relations"])
    return records, relations
