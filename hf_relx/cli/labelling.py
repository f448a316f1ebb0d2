"""The commands that get labels: label and select. Each imports what it alone needs."""

import argparse

import hf_relx
from hf_relx.cli.arguments import add_corpus, add_list_argument, parse_yaml_assignments, reader_options, values_of
from hf_relx.data.processes import use_one_thread
from hf_relx.labelling.passages import PASSAGE_CHARACTERS


def _add_passage_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--passage_size",
        type=int,
        default=PASSAGE_CHARACTERS,
        metavar="N",
        help="cut longer texts into whole sentences of up to this many characters (default: %(default)s)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an output that exists")


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    from hf_relx.labelling.label import CONCURRENCY, TIMEOUT

    parser.add_argument("labels", metavar="LABELS.yaml", help="the entity and relation types, with descriptions")
    add_corpus(parser)
    parser.add_argument(
        "--endpoint",
        required=True,
        metavar="URL",
        help="an OpenAI-compatible server, such as http://localhost:8080/v1; any key is read from HF_RELX_LLM_TOKEN",
    )
    parser.add_argument("--llm", required=True, metavar="NAME", help="the model, as the server names it")
    parser.add_argument("--output", required=True, metavar="FILE.jsonl", help="the model-labelled records")
    parser.add_argument("--limit", type=int, metavar="N", help="label this many passages, from across the corpus")
    parser.add_argument(
        "--examples", metavar="CORPUS", help="labelled text, five passages of which are shown each time"
    )
    parser.add_argument("--dry_run", action="store_true", help="say how much would be sent, and send nothing")
    parser.add_argument("--split", help="default: the only split, else train")
    _add_passage_arguments(parser)
    parser.add_argument("--concurrency", type=int, default=CONCURRENCY, help="requests at once (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, help="seconds for an answer (default: %(default)s)")
    add_list_argument(
        parser,
        "--request_options",
        "KEY=VALUE",
        "fields of each request, with values as in YAML: max_tokens=8000 response_format=null",
    )


def run_label(arguments: argparse.Namespace) -> None:
    names = ("endpoint", "llm", "output", "limit", "examples", "dry_run", "split", "passage_size", "overwrite")
    hf_relx.label(
        arguments.labels,
        arguments.corpus,
        reader_options=reader_options(arguments),
        request_options=parse_yaml_assignments("request_options", arguments.request_options),
        **values_of(arguments, *names, "concurrency", "timeout"),
    )


def add_select_arguments(parser: argparse.ArgumentParser) -> None:
    from hf_relx.cli.models import add_corpus_run_arguments, add_model_arguments
    from hf_relx.corpora.conversion import TOOLS

    add_model_arguments(parser)
    add_corpus_run_arguments(parser, default_split="train")
    parser.add_argument("--count", type=int, required=True, metavar="N", help="how many passages to pick")
    what = f"FORMAT is one of {', '.join(TOOLS)}, and without it records are written"
    parser.add_argument("--output", required=True, metavar="[FORMAT:]PATH", help=what)
    add_list_argument(parser, "--leave_out", "CORPUS", "text that is already labelled or held out")
    _add_passage_arguments(parser)


def run_select(arguments: argparse.Namespace) -> None:
    from hf_relx.cli.models import corpus_run_options, model_options

    use_one_thread()
    own = values_of(arguments, "count", "output", "leave_out", "passage_size", "overwrite", "num_workers")
    hf_relx.select(
        arguments.model, arguments.corpus, **own, **model_options(arguments), **corpus_run_options(arguments)
    )
