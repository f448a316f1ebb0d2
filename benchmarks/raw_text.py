"""From raw text to relations, with fully trained models: how many mentions a model finds decides its cost."""

import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from transformers import pipeline

import hf_relx
from hf_relx.data.record import span_of

from .commands import HF_RELX, compare, measure, peer_command, predict_command
from .workload import Workload

TRAINING_OPTIONS = {
    "lrfcm+loglinear": ["--model", "lrfcm+loglinear"],
    "cnn": ["--model", "cnn"],
    "transformer": ["--model", "transformer"],
    "transformer-base": ["--model", "transformer", "--backbone", "FacebookAI/roberta-base"],
}
EXPORT_OPTIONS = {"onnx": [], "int8": ["--int8"]}
# About as many as take the torch model ten seconds.
SENTENCES_FOR = {"lrfcm+loglinear": 4000, "cnn": 20_000, "transformer": 2000, "transformer-base": 300}


def model(workload: Workload, name: str, export: str | None = None) -> Path:
    """The model's folder among the workload's. It is trained and exported if it is not there."""
    trained = workload.models / name
    if not (trained / "config.json").exists():
        symmetric = ["--symmetric", *workload.symmetric] if workload.symmetric else []
        measure(HF_RELX, "train", "--data", workload.spec, "--output_dir", trained, *TRAINING_OPTIONS[name], *symmetric)
    if export is None:
        return trained
    if not (exported := workload.models / f"{name}-{export}").exists():
        measure(HF_RELX, "export", trained, "--output", exported, *EXPORT_OPTIONS[export])
    return exported


@contextmanager
def as_file(texts: Iterable[str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "texts.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")
        yield path


def run_cnn(workload: Workload) -> None:
    """On the text's records as they are, each read once."""
    in_torch, exported, int8 = (model(workload, "cnn", export) for export in (None, *EXPORT_OPTIONS))
    with as_file(record["text"] for record in workload.raw_records) as texts:
        commands = {
            "spaCy's mentions alone": peer_command("mentions", texts),
            "cnn, exported": predict_command(exported, texts),
            "cnn, int8": predict_command(int8, texts),
        }
        compare(f"{len(workload.raw_records):,} texts", commands, workload.repeats)
    with as_file(workload.raw_sentences[:1]) as sentence:
        models = {"cnn, torch": in_torch, "cnn, exported": exported, "cnn, int8": int8}
        compare("First answer", {name: predict_command(path, sentence) for name, path in models.items()}, 5)


def run_growth(workload: Workload) -> None:
    int8, texts = model(workload, "cnn", "int8"), [record["text"] for record in workload.raw_records]
    with as_file(texts[::10]) as few, as_file(texts) as many:
        commands = {
            "a tenth": predict_command(int8, few),
            f"{len(texts):,} texts": predict_command(int8, many),
            "the same, two workers": predict_command(int8, many, 2),
        }
        compare("cnn, int8", commands, workload.repeats)


def run_encoders(workload: Workload) -> None:
    with as_file(islice(cycle(workload.raw_sentences), 1500)) as sentences:
        commands = {"BERT-base's encoder alone": peer_command("encoder", sentences)}
        for name in ("transformer", "transformer-base"):
            for export in EXPORT_OPTIONS:
                commands[f"{name}, {export}"] = predict_command(model(workload, name, export), sentences)
        compare("1,500 sentences", commands, workload.repeats)


def run_choice(workload: Workload) -> None:
    """Each model's strict test F1 from raw text, and its speed once it is loaded."""
    for name, count in SENTENCES_FOR.items():
        texts = list(islice(cycle(workload.raw_sentences), count))
        for export in (None,) if name == "lrfcm+loglinear" else (None, *EXPORT_OPTIONS):
            folder = model(workload, name, export)
            f1 = hf_relx.evaluate(folder, workload.spec, replace_mentions=True)["micro_f1"]
            predict = hf_relx.Extractor.from_pretrained(folder).predict
            predict(texts[0])
            speed = count / _seconds(partial(predict, texts), workload.repeats)
            print(
                f"| choice | {name}, {export or 'torch'} | {speed:,.0f} sentences/s | F1 {100 * f1:.1f} |", flush=True
            )


def run_interfaces(workload: Workload) -> None:
    """The same text as one call a sentence, as one document and as one list."""
    for name, export in (("cnn", "int8"), ("cnn", None), ("transformer", "int8"), ("lrfcm+loglinear", None)):
        folder, texts = model(workload, name, export), workload.raw_sentences[: SENTENCES_FOR[name] // 4]
        interfaces = {"Extractor": hf_relx.Extractor.from_pretrained(folder).predict}
        if export is None:
            interfaces["pipeline"] = pipeline("relation-extraction", model=str(folder))
        for interface, predict in interfaces.items():
            predict(texts)
            shapes: dict[str, list] = {
                "one a call": texts[:200],
                "one document": ["\n\n".join(texts)],
                "one list": [texts],
            }
            for shape, calls in shapes.items():
                seconds = _seconds(partial(_call_each, predict, calls), workload.repeats)
                each = 1000 * seconds / (len(calls) if len(calls) > 1 else len(texts))
                print(
                    f"| {name}, {export or 'torch'} | {interface}, {shape} | {each:.2f} ms a sentence | |", flush=True
                )


def run_names(workload: Workload) -> None:
    """A megabyte of the corpus's own names, in three shapes, against a megabyte of prose."""
    mentions = (record["text"][slice(*span_of(each))] for record in workload.train for each in record["entities"])
    names = list(dict.fromkeys(mentions))
    sixteens = (", ".join(names[start : start + 16]) for start in range(0, len(names), 16))
    shapes = {
        "prose": " ".join(workload.raw_sentences) + " ",
        "one list": ", ".join(names) + ", ",
        "a name a line": "\n".join(names) + "\n",
        "sixteen a sentence": ". ".join(sixteens) + ". ",
    }
    with tempfile.TemporaryDirectory() as scratch:
        paths = {shape: Path(scratch, f"{shape}.txt") for shape in shapes}
        for shape, text in shapes.items():
            paths[shape].write_text("".join(islice(cycle(text), 1_000_000)), encoding="utf-8")
        for name, export in (("cnn", "int8"), ("transformer", "int8"), ("lrfcm+loglinear", None)):
            predict = [HF_RELX, "predict", model(workload, name, export), "--output", Path(scratch, "out.csv")]
            commands = {
                shape: [*predict, "--overwrite", "--num_workers", 1, f"text:{path}"] for shape, path in paths.items()
            }
            compare(f"{name}, {export or 'torch'}", commands, workload.repeats)


def _call_each(predict: Callable, calls: list) -> None:
    for inputs in calls:
        predict(inputs)


def _seconds(run: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return median(times)
