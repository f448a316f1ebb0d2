"""`predict` and `evaluate`."""

import datetime
import gzip
import json
import os
import shutil
import sys
import time

import pandas
import psutil
import pytest
from transformers import pipeline

import hf_relx
from hf_relx.bulk.output import ResumableOutput
from hf_relx.bulk.workers import Workers
from tests import toy
from tests.corpora import printed
from tests.processes import HF_RELX, ROOT, finish, launch_two, start


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Enough records for several chunks."""
    return toy.write_jsonl(tmp_path_factory.mktemp("many") / "many.jsonl", toy.records(2600, 3))


@pytest.mark.parametrize("command", [[], ["score"], ["compare"], ["convert"], ["train"], ["predict"]])
def test_help_and_the_commands_that_need_no_model_do_not_import_torch(command):
    process = start(sys.executable, "-X", "importtime", HF_RELX, *command, "--help")
    output, imports = process.communicate()
    assert "usage" in output and "argparse" in imports and " torch" not in imports


def test_a_prediction_is_the_input_with_its_relations_replaced(trained, command, tmp_path):
    rows = [row | {"source": {"page": number}, "id": number} for number, row in enumerate(toy.records(12, 4))]
    for row in rows:
        row["entities"].reverse()
        row["relations"] = []
    path = toy.write_jsonl(tmp_path / "in.jsonl", rows)
    assert command("predict", trained("lrfcm"), path, "--output", tmp_path / "out.jsonl")[:2] == (0, "")
    found = toy.read_jsonl(tmp_path / "out.jsonl")
    assert list(map(toy.as_given, found)) == rows
    assert found == pipeline("relation-extraction", model=str(trained("lrfcm")))(rows)
    (married,), (runs,) = found[3]["relations"], found[6]["relations"]
    assert (married["symmetric"], runs["head"], runs["tail"], 0.3 < runs["score"] <= 1) == (True, 1, 0, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_scoring_the_predictions_equals_evaluating(trained, parts, command, tmp_path):
    command("predict", trained("gru"), parts / "news", "--output", tmp_path / "out.jsonl")
    scored = json.loads(command("score", parts / "news" / "test.jsonl", tmp_path / "out.jsonl", "--json")[1])
    evaluated = json.loads(command("evaluate", trained("gru"), parts / "news", "--json")[1])
    assert scored["per_type"] == evaluated["per_type"]
    assert evaluated["intervals"]["micro_f1"][0] <= evaluated["micro_f1"] <= evaluated["intervals"]["micro_f1"][1]


def test_a_model_with_several_schemas_needs_one_named(trained, parts, command):
    model = trained("gru", "news", "trade")
    status, _, errors = command("evaluate", model, parts / "trade")
    assert status == 1 and "--schema" in errors and "news, trade" in errors
    assert json.loads(command("evaluate", model, parts / "trade", "--schema", "trade", "--json")[1])["micro_f1"] > 0.8


def test_a_label_or_type_that_training_never_saw_is_named_and_missed(trained, command, tmp_path):
    strange = toy.record(("Mei", "PER"), " found ", ("Ceres", "PLANET"), relations=[(0, 1, "discovers")])
    path = toy.write_jsonl(tmp_path / "test.jsonl", [*toy.records(6), strange])
    _, output, errors = command("evaluate", trained("lrfcm"), path, "--json")
    assert json.loads(output)["per_type"]["discovers"]["recall"] == 0
    assert "'discovers'" in errors and "'PLANET'" in errors


def test_several_test_splits_are_reported_each_and_as_a_mean(trained, command, tmp_path):
    toy.write_jsonl(tmp_path / "test_news.jsonl", toy.records(12))
    toy.write_jsonl(tmp_path / "test_trade.jsonl", toy.records(6, 0, toy.TRADE))
    scores = json.loads(command("evaluate", trained("lrfcm"), tmp_path, "--json")[1])
    assert scores["splits"]["test_trade"]["micro_f1"] == 0
    assert scores["micro_f1"] == scores["splits"]["test_news"]["micro_f1"] / 2 > 0


def test_min_precision_applies_the_validated_threshold_or_says_there_is_none(trained, parts, command, tmp_path):
    model, output = shutil.copytree(trained("lrfcm"), tmp_path / "model"), tmp_path / "out.jsonl"

    def scores(*options):
        status, _, errors = command("predict", model, parts / "news", "--output", output, "--overwrite", *options)
        return status, errors, sorted(found["score"] for row in toy.read_jsonl(output) for found in row["relations"])

    every = scores()[2]
    config = json.loads((model / "config.json").read_text())
    config["heads"][0]["calibration"]["operating_points"] = [[0, 0.7, 0.8], [every[10], 0.92, 0.5]]
    (model / "config.json").write_text(json.dumps(config))
    _, errors, kept = scores("--min_precision", 0.9)
    assert kept == every[10:] and "recall 0.500 instead of 0.800" in errors
    status, errors, _ = scores("--min_precision", 0.95)
    assert status == 1 and "no threshold reached a precision of 0.95" in errors and "0.920" in errors


def test_the_report_shows_the_words_that_carried_a_decision(trained, command, tmp_path):
    wrong = toy.record(("Mei", "PER"), " runs ", ("Norvik", "ORG"), " <b>today</b>.")
    path = toy.write_jsonl(tmp_path / "test.jsonl", [*toy.records(6), wrong])
    pages = []
    for name in ("lrfcm+loglinear", "loglinear"):
        assert command("evaluate", trained(name), path, "--report", tmp_path / "report.html")[0] == 0
        pages.append((tmp_path / "report.html").read_text())
    assert "<b>today" not in pages[0]
    assert [">runs</span>" in page for page in pages] == [True, False]


@pytest.mark.parametrize("workers", [1, 2])
def test_bad_input_gives_one_message_and_leaves_the_old_output(workers, trained, many, command, tmp_path):
    (tmp_path / "in.jsonl").write_text(many.read_text() + '{"text": "x", "entities": [{"start": 0, "end": 9}]}\n')
    (tmp_path / "out.jsonl").write_text("good")
    arguments = (trained("gru"), tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl", "--num_workers", workers)
    status, _, errors = command("predict", *arguments, "--overwrite")
    assert status == 1 and "in.jsonl, line 2601" in errors and "past the end" in errors
    assert (tmp_path / "out.jsonl").read_text() == "good"


def test_an_input_is_refused_as_output_and_a_missing_model_is_named(trained, many, command, tmp_path):
    for output in (many, trained("gru") / "config.json"):
        assert "also the input" in command("predict", trained("gru"), many, "--output", output)[2]
    assert "not a model folder" in command("predict", tmp_path / "none", many, "--output", tmp_path / "out")[2]


def test_cores_and_launched_processes_write_the_same_file(trained, many, command, tmp_path):
    arguments = ("predict", trained("lrfcm+loglinear"), many, "--output")
    command(*arguments, tmp_path / "one")
    finish(start(HF_RELX, *arguments, tmp_path / "cores", "--num_workers", 2))
    launch_two("-m", "hf_relx", *arguments, tmp_path / "launched")
    assert [row["id"] for row in toy.read_jsonl(tmp_path / "one")] == [f"3-{number}" for number in range(2600)]
    assert len({(tmp_path / name).read_bytes() for name in ("one", "cores", "launched")}) == 1


def test_a_killed_run_goes_on_where_it_stopped_unless_the_model_changed(trained, many, command, tmp_path):
    arguments = ("predict", trained("lrfcm"), many, "--output")
    process = start(HF_RELX, *arguments, tmp_path / "killed", "--num_workers", 2)
    progress = tmp_path / ".killed.progress"
    while process.poll() is None and not (progress.exists() and progress.stat().st_size):
        time.sleep(0.005)
    process.kill()
    process.communicate(timeout=60)  # returns only once the workers have gone too
    assert not (tmp_path / "killed").exists()
    with (tmp_path / ".killed.partial").open("a") as partial:
        partial.write('{"cut off')
    for suffix in ("partial", "progress"):
        shutil.copy(tmp_path / f".killed.{suffix}", tmp_path / f".other.{suffix}")

    assert "Resuming" in command(*arguments, tmp_path / "killed")[2]
    command(*arguments, tmp_path / "unbroken")
    assert (tmp_path / "killed").read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert "Resuming" not in command("predict", trained("gru"), many, "--output", tmp_path / "other")[2]
    assert len(toy.read_jsonl(tmp_path / "other")) == 2600


def test_records_may_lack_entities_only_if_a_tagger_finds_them(trained, tagger, command, tmp_path):
    path = toy.write_jsonl(tmp_path / "in.jsonl", [{"text": "Mei runs Norvik today."}])
    arguments = ("predict", trained("gru"), path, "--output", tmp_path / "out.jsonl")
    assert "this model cannot find mentions" in command(*arguments)[2]
    command(*arguments, "--tagger", tagger)
    assert toy.read_jsonl(tmp_path / "out.jsonl")[0]["relations"][0]["type"] == "leads"


def test_evaluate_finds_the_held_out_records_again_and_warns_of_training_data(tiny, command, tmp_path):
    path = toy.write_jsonl(tmp_path / "export.jsonl", toy.records(60))
    results = hf_relx.train(data=path, output_dir=tmp_path / "model", num_train_epochs=1, **tiny("gru"))
    scores = json.loads(command("evaluate", tmp_path / "model", path, "--split", "validation", "--json")[1])
    assert scores["counts"] == results["scores"]["export"]["validation"]["counts"]
    assert "was trained on these records" in command("evaluate", tmp_path / "model", path)[2]
    toy.write_jsonl(path, toy.records(60, 5))
    assert "no split 'validation'" in command("evaluate", tmp_path / "model", path, "--split", "validation")[2]


def test_every_text_file_and_every_test_split_is_predicted_under_an_id_of_its_own(trained, tagger, command, tmp_path):
    for name in ("a", "drug-testing/b"):
        toy.write_jsonl(tmp_path / "in" / f"{name}.txt", ["Mei"])
        toy.write_jsonl(tmp_path / "in" / f"test_{name[-1]}.jsonl", [{"text": "Mei"}])
    for kind, ids in (("text", ["a", "drug-testing/b"]), ("jsonl", ["test_a-record-1", "test_b-record-1"])):
        command("predict", trained("gru"), f"{kind}:{tmp_path}/in", "--tagger", tagger, "--output", tmp_path / kind)
        assert [row["id"] for row in toy.read_jsonl(tmp_path / kind)] == ids


def test_a_link_is_written_through_and_a_dash_is_standard_output(trained, parts, tmp_path, command):
    arguments = ("predict", trained("cnn"), parts / "news", "--output")
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    assert command(*arguments, tmp_path / "link", "--overwrite")[0] == 0
    assert (tmp_path / "link").is_symlink() and len(toy.read_jsonl(tmp_path / "real")) == 30
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert command(*arguments, "-")[1] == (tmp_path / "real").read_text()

    os.mkfifo(tmp_path / "pipe")
    reader = start("cat", tmp_path / "pipe")
    assert command(*arguments, tmp_path / "pipe")[0] == 0
    assert finish(reader) == (tmp_path / "real").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "pipe", "real"]


def test_a_killed_worker_gives_one_message_with_the_remedy(trained, many, tmp_path):
    process = start(HF_RELX, "predict", trained("lrfcm"), many, "--output", tmp_path / "out", "--num_workers", 2)
    while process.poll() is None and not (workers := psutil.Process(process.pid).children()):
        time.sleep(0.005)
    workers[0].kill()
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "--num_workers" in errors and "Traceback" not in errors


def test_the_threshold_moves_either_way(trained, command, parts, tmp_path):
    def scores(*options):
        output = ("--output", tmp_path / "out", "--overwrite")
        assert command("predict", trained("cnn"), parts / "news", *output, *options)[0] == 0
        return sorted(found["score"] for row in toy.read_jsonl(tmp_path / "out") for found in row["relations"])

    usual, every = scores(), scores("--threshold", 0)
    assert len(every) == 42 > len(usual) > 10 and every[-len(usual) :] == usual
    assert scores("--threshold", usual[5]) == [score for score in usual if score >= usual[5]]
    assert "from 0 to 1" in command("evaluate", trained("cnn"), parts / "news", "--threshold", 2)[2]


@pytest.mark.parametrize(("name", "workers"), [("out.csv", 2), ("out.TSV", 1), ("out.parquet", 2)])
def test_a_table_holds_the_triples_and_is_resumed_after_a_corrected_error(name, workers, trained, command, tmp_path):
    # Long records, so that a few make several chunks.
    rows = [row | {"text": row["text"] + " " * 10_000} for row in toy.records(42, 3)]
    path, output = toy.write_jsonl(tmp_path / "in.jsonl", [*rows, {"text": 5}]), tmp_path / name
    arguments = ("predict", trained("cnn"), path, "--num_workers", workers, "--output")
    assert command(*arguments, output)[0] == 1 and not output.exists()
    with (tmp_path / f".{name}.partial").open("ab") as partial:
        partial.write(b"cut off")

    toy.write_jsonl(path, rows)
    assert "Resuming" in command(*arguments, output)[2]
    command(*arguments, tmp_path / "out.jsonl")
    expected = hf_relx.to_triples(tmp_path / "out.jsonl")
    assert len(expected) > 10 and hf_relx.to_triples(output).equals(expected)
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "out.jsonl", name}


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_no_relations_give_a_table_with_no_rows_and_an_early_error_leaves_nothing(name, trained, command, tmp_path):
    path = toy.write_jsonl(tmp_path / "in.jsonl", [{"text": 5}])
    assert command("predict", trained("cnn"), path, "--output", tmp_path / name)[0] == 1
    assert list(tmp_path.iterdir()) == [path]
    toy.write_jsonl(path, [{"text": "Nothing.", "entities": []}])
    command("predict", trained("cnn"), path, "--output", tmp_path / name)
    assert (pandas.read_csv if name == "out.csv" else pandas.read_parquet)(tmp_path / name).shape == (0, 12)


@pytest.mark.parametrize("name", ["out.csv.gz", "out.jsonl.gz", "out.xlsx"])
def test_a_packed_output_is_what_its_name_says_even_when_resumed(name, trained, command, tmp_path):
    rows = [row | {"text": row["text"] + " " * 10_000} for row in toy.records(12, 3)]
    path, output = toy.write_jsonl(tmp_path / "in.jsonl", [*rows, {"text": 5}]), tmp_path / name
    arguments = ("predict", trained("cnn"), path, "--num_workers", 1, "--output")
    assert command(*arguments, output)[0] == 1
    toy.write_jsonl(path, rows)
    assert "Resuming" in command(*arguments, output)[2]
    plain = tmp_path / name.removesuffix(".gz").replace("xlsx", "csv")
    command(*arguments, plain)
    if name == "out.xlsx":
        assert pandas.read_excel(output).equals(pandas.read_csv(plain))
    else:
        assert gzip.decompress(output.read_bytes()) == plain.read_bytes()


@pytest.mark.parametrize("name", ["out.json", "out.xls", "out.csv.zip", "out.parquet.gz", "out.HTML"])
def test_a_name_that_promises_another_format_is_refused(name, trained, parts, command, tmp_path):
    status, _, errors = command("predict", trained("cnn"), parts / "news", "--output", tmp_path / name)
    assert status == 1 and name in errors and ".csv" in errors and not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_when_asked_even_if_it_appears_during_the_run(
    trained, parts, command, tmp_path, monkeypatch
):
    output, append = tmp_path / "out.csv", ResumableOutput.append
    arguments = ("predict", trained("cnn"), parts / "news", "--output", output)
    with monkeypatch.context() as patch:
        patch.setattr(ResumableOutput, "append", lambda *given: (append(*given), output.write_text("corrected")))
        assert "exists; --overwrite" in command(*arguments)[2]
    assert "exists; --overwrite" in command(*arguments)[2] and output.read_text() == "corrected"
    assert "Resuming" in command(*arguments, "--overwrite")[2] and len(pandas.read_csv(output)) > 10


def test_kept_columns_carry_the_records_own_fields(trained, command, tmp_path):
    runs = toy.record(("Mei", "PER"), " runs ", ("Norvik", "ORG"), " today.")
    # The first chunk has no `year`.
    first = runs | {"id": "a", "text": runs["text"] + " " * 50_000, "score": "=high"}
    path = toy.write_jsonl(tmp_path / "in.jsonl", [first, runs | {"id": "b", "year": 2020, "tags": ["é"]}])
    arguments = ("predict", trained("cnn"), path, "--keep_columns", "ID", "year", "tags", "score")
    for name, read in (("out.parquet", pandas.read_parquet), ("out.xlsx", pandas.read_excel)):
        command(*arguments, "--output", tmp_path / name)
        assert read(tmp_path / name).iloc[:, 12:].fillna({"year": 0, "tags": "", "source_score": ""}).to_dict(
            "list"
        ) == {
            "ID": ["a", "b"],
            "year": [0, 2020],
            "tags": ["", '["é"]'],
            "source_score": ["=high", ""],
        }
    assert command(*arguments)[1].split()[-4:] == ["b", "b", "2020", '["é"]']
    status, _, errors = command(*arguments, "yaer")
    assert status == 1 and "no record of the corpus has 'yaer'" in errors and "year" in errors


def test_kept_columns_of_a_table_of_pairs_follow_each_pair(trained, tagger, command, tmp_path):
    text, path = "Mei runs Norvik and Kofi lives in Oslo.", tmp_path / "pairs.csv"
    path.write_text(f"text,head,tail,Checked by\n{text},Mei,Norvik,Ida\n{text},Oslo,Kofi,Bo\n")
    arguments = ("predict", trained("cnn"), path, "--keep_columns", "checked_by", "--threshold", 0)
    command(*arguments, "--output", tmp_path / "out.csv")
    found = pandas.read_csv(tmp_path / "out.csv")
    assert dict(zip(found["head"], found["checked_by"], strict=True)) == {"Mei": "Ida", "Kofi": "Bo"}
    assert "no record of the corpus has 'checked_by'" in command(*arguments, "--tagger", tagger)[2]


def test_triples_give_their_page_in_a_mixed_folder_even_after_converting_it(trained, command, tmp_path):
    sentence, folder = "Mei runs Norvik today.", tmp_path / "in"
    folder.mkdir()
    # It fills the first chunk.
    (folder / "a.txt").write_text(sentence + " " * 50_000)
    (folder / "b.pdf").write_bytes(printed.pdf("", printed.at(sentence)))
    command("convert", f"text:{folder}", "--output", tmp_path / "records")
    for corpus in (f"text:{folder}", tmp_path / "records"):
        command("predict", trained("cnn"), corpus, "--output", tmp_path / "out.csv", "--overwrite", "--num_workers", 2)
        table = pandas.read_csv(tmp_path / "out.csv").fillna(0)
        assert table[["document", "head", "page"]].values.tolist() == [["a", "Mei", 0], ["b", "Mei", 2]]


def test_a_pipe_takes_csv_but_not_parquet(trained, parts, command, tmp_path):
    arguments = ("predict", trained("cnn"), parts / "news", "--output")
    os.mkfifo(tmp_path / "pipe.csv")
    os.mkfifo(tmp_path / "pipe.parquet")
    reader = start("cat", tmp_path / "pipe.csv")
    command(*arguments, tmp_path / "pipe.csv")
    command(*arguments, tmp_path / "file.csv")
    assert finish(reader) == (tmp_path / "file.csv").read_text()
    assert "only be written to a file" in command(*arguments, tmp_path / "pipe.parquet")[2]


def test_with_no_output_a_table_is_printed(trained, command, tmp_path):
    path = toy.write_jsonl(tmp_path / "in.jsonl", [toy.record(("Mei", "PER"), " runs ", ("Norvik", "ORG"), " today.")])
    status, output, errors = command("predict", trained("cnn"), path)
    header, row = (line.split() for line in output.splitlines())
    assert (status, errors, header) == (0, "", ["head", "relation", "tail", "score", "document"])
    assert row[:5] == ["Mei", "(PER)", "leads", "Norvik", "(ORG)"] and 0 < float(row[5]) <= 1


def test_records_with_dates_can_be_predicted(trained, command, tmp_path):
    pandas.DataFrame({"text": ["Mei"], "day": [datetime.date(2020, 1, 2)]}).to_parquet(tmp_path / "in.parquet")
    command("predict", trained("cnn"), tmp_path / "in.parquet", "--output", tmp_path / "out")
    assert toy.read_jsonl(tmp_path / "out")[0]["day"] == "2020-01-02"


def test_writing_text_formats_imports_no_heavy_library():
    code = """
import pathlib, sys
import hf_relx.cli.models
from hf_relx.data.schema import Schema
from hf_relx.bulk.output import format_for
from hf_relx.graphs.triples import TripleTable
from tests import toy
for output in (None, *map(pathlib.Path, ("a.jsonl", "a.csv", "a.tsv"))):
    assert format_for(output, Schema("news", ["leads"]), TripleTable()).encode(toy.records(3))
print(sorted({"pandas", "pyarrow", "openpyxl", "networkx", "rich.console"} & set(sys.modules)))
"""
    assert finish(start(sys.executable, "-c", code)) == "[]\n"


def test_an_export_runs_on_each_ranks_cpu(many, command, tmp_path):
    arguments = ("predict", ROOT / "tests" / "models" / "version2" / "cnn-onnx", many, "--output")
    command(*arguments, tmp_path / "one")
    launch_two("-m", "hf_relx", *arguments, tmp_path / "launched")
    assert (tmp_path / "launched").read_bytes() == (tmp_path / "one").read_bytes() != b""


def test_a_light_family_prefers_several_cores_to_a_gpu_and_a_device_can_be_named(trained, many, command, monkeypatch):
    monkeypatch.setattr("hf_relx.models.glue.backend.default_device", lambda: "meta")

    def placed(name, workers, device=None):
        chosen = Workers(trained(name), workers, device=device)
        return chosen.predictor.backend.device, chosen.count

    assert placed("cnn", 4) == placed("transformer", 4, "cpu") == ("cpu", 4)
    assert placed("cnn", 1) == placed("transformer", 4) == ("meta", 1)
    assert "the device gpu cannot be used here" in command("predict", trained("cnn"), many, "--device", "gpu")[2]


@pytest.mark.parametrize(
    ("module", "cause"),
    [("absent.part", "the package absent, which is not installed"), ("json.part", "installed version of json lacks")],
)
def test_a_missing_package_is_told_from_one_that_lacks_a_part(module, cause, command, monkeypatch):
    monkeypatch.setattr("hf_relx.cli.models.run_predict", lambda _: __import__(module))
    status, _, errors = command("predict", "model", "corpus")
    assert status == 1 and cause in errors
