"""What training infers from the data: labels, reach and language."""

import pytest
from huggingface_hub import ModelCard

import hf_relx
from hf_relx import Extractor, InputError
from hf_relx.training.data.augmentation import MentionSwapper
from tests import toy


@pytest.fixture
def train(tiny, tmp_path):
    """Train on a function from a seed to records, and return the test scores and the model's only head."""

    def run(records_of, name, **options):
        for seed, split in enumerate(("train", "validation", "test")):
            rows = [row | {"id": number} for number, row in enumerate(records_of(seed))]
            toy.write_jsonl(tmp_path / "corpus" / f"{split}.jsonl", rows)
        options = tiny(name) | {"num_train_epochs": 6, "mixed_precision": "no", "overwrite": True} | options
        results = hf_relx.train(data=tmp_path / "corpus", output_dir=tmp_path / "model", **options)
        return results["scores"]["corpus"]["test"], Extractor.from_pretrained(tmp_path / "model").settings.heads[0]

    return run


def with_second_labels(seed):
    rows = toy.records(72, seed)
    for row in rows:
        for relation in list(row["relations"]):
            if relation.pop("symmetric", False):
                row["relations"].append(relation | {"head": relation["tail"], "tail": relation["head"]})
            elif " runs " in row["text"]:
                row["relations"].append(relation | {"type": "works for"})
    return rows


@pytest.mark.parametrize("name", ["lrfcm", "fcm", "loglinear", "gru", "cnn", "transformer:given", "lrfcm+loglinear"])
def test_second_labels_and_both_directions_are_learnt(name, train):
    scores, head = train(with_second_labels, name)
    assert head.schema.multi_label
    assert scores["per_type"]["spouse"]["gold"] == 24
    assert min(row["f1"] for row in scores["per_type"].values()) > 0.8


@pytest.mark.parametrize("from_a_base", [False, True])
@pytest.mark.parametrize("name", ["gru", "cnn:given", "transformer:given"])
def test_a_head_with_many_labels_a_pair_starts_by_expecting_few(name, from_a_base, untrained, trained):
    rows = toy.records(90)
    for number, row in enumerate(rows):
        row["relations"] = [{"head": 0, "tail": 1, "type": f"type {number}"}]
    model, processor = untrained(rows, name, multi_label=True, init_from=trained(name) if from_a_base else None)
    logits = model.eval()(**processor(rows)).logits
    labels_per_pair = (logits[:, 1:] - logits[:, :1]).sigmoid().sum(1)
    assert logits.shape[1] == 181 and 0.1 < labels_per_pair.mean() < 1


def test_a_rare_slip_or_the_option_keeps_one_label_a_pair(train):
    def with_a_slip(seed):
        rows = toy.records(300, seed)
        rows[0]["relations"].append({"head": 0, "tail": 1, "type": "lives in"})
        return rows

    assert not train(with_a_slip, "loglinear", num_train_epochs=1)[1].schema.multi_label
    scores, _ = train(with_second_labels, "loglinear", multi_label=False)
    assert scores["per_type"]["works for"]["recall"] == 0


def across_sentences(seed):
    rows = []
    for row in toy.records(72, seed):
        person, other = (row["text"][entity["start"] : entity["end"]] for entity in row["entities"][:2])
        if " runs " in row["text"] or " criticised " in row["text"]:
            verb = "runs" if row["relations"] else "criticised"
            parts = "Again today. ", (person, "PER"), f" {verb} as expected. ", (other, "ORG"), " today."
            row = toy.record(*parts, relations=[(0, 1, "leads")] if row["relations"] else [])
        rows.append(row)
    return rows


@pytest.mark.parametrize("name", ["lrfcm+loglinear", "gru", "gru:extra", "cnn", "transformer"])
def test_relations_across_sentences_are_reached_by_default(name, train, caplog):
    caplog.set_level("INFO", logger="hf_relx")
    scores, head = train(across_sentences, name)
    assert head.max_sentence_gap == 1 and "train: 100.0% of 48 gold relations are within reach" in caplog.text
    assert scores.get("end_to_end", scores)["per_type"]["leads"]["recall"] > 0.8


def test_with_no_gap_they_are_missed_at_the_sentence_break(train):
    scores, _ = train(across_sentences, "cnn", max_sentence_gap=0)
    assert scores["end_to_end"]["misses"]["sentence_break"] == 12


def test_one_unrelated_pair_among_many_does_not_lift_the_guard(train, tmp_path, caplog):
    def nearly_all_related(seed):
        rows = [row | {"pairs": [[0, 1]]} for row in toy.records(120, seed)]
        return [rows[4], *(row for row in rows if row["relations"])]

    _, head = train(nearly_all_related, "loglinear")
    assert head.provenance.needs_pairs and "unlisted_pairs=unrelated" in caplog.text
    with pytest.raises(InputError, match="too few unrelated pairs"):
        Extractor.from_pretrained(tmp_path / "model").predict(toy.records(1))


def test_a_doubtful_label_stops_training_and_the_answer_is_saved_with_the_model(train, tmp_path):
    def with_negative(seed):
        return toy.records(48, seed, [*toy.NEWS[:4], (*toy.NEWS[4][:3], "negative", False), toy.NEWS[5]])

    with pytest.raises(InputError, match="--negative_labels"):
        train(with_negative, "loglinear")
    for declared, is_real in (([], True), (["negative"], False)):
        scores, _ = train(with_negative, "loglinear", negative_labels=declared)
        assert ("negative" in scores["per_type"]) == is_real
        assert hf_relx.evaluate(tmp_path / "model", tmp_path / "corpus")["per_type"] == scores["per_type"]


CHINESE = {"PER": ["李明", "王芳", "张伟"], "LOC": ["北京", "上海", "广州市"]}


def chinese(seed):
    sentences = [
        toy.record((person, "PER"), verb, (place, "LOC"), "。", relations=[(0, 1, "住")] if verb == "住在" else [])
        for person in CHINESE["PER"]
        for place in CHINESE["LOC"]
        for verb in ("住在", "画了")
    ]
    return sentences * 3


def test_text_that_the_vectors_cannot_read_stops_and_a_script_without_spaces_works(train, tmp_path):
    for name in ("cnn", "transformer"):
        with pytest.raises(InputError, match="--language"):
            train(chinese, name)
    characters = sorted({character for row in chinese(0) for character in row["text"]})
    lines = [f"{c} {' '.join(str(int(c == other)) for other in characters)}\n" for c in characters]
    (tmp_path / "zh.txt").write_text("".join(lines), encoding="utf-8")
    for name in ("gru:finder", "cnn"):
        train(chinese, name, word_vectors=tmp_path / "zh.txt", language="zh")
        found = Extractor.from_pretrained(tmp_path / "model").predict("王芳画了北京。李明住在广州市。")
        assert toy.triples(found) == [("李明", "住", "广州市")] and len(found["sentences"]) == 2
    assert ModelCard.load(tmp_path / "model" / "README.md").data.language == "zh"
    with pytest.raises(InputError, match="spacy download zh_core_web_sm"):
        train(chinese, "lrfcm", word_vectors=tmp_path / "zh.txt", language="zh")


def test_swapping_mentions_keeps_every_offset_right():
    rows = across_sentences(0)
    rows[0]["entities"].append({"start": 0, "end": len(rows[0]["text"]), "type": "ALL"})
    swapped = MentionSwapper(rows, "en").varied(1.0, 0.0, "seed")
    assert sum(new["text"] != old["text"] for new, old in zip(swapped, rows, strict=True)) > 60
    for row in swapped:
        for entity in row["entities"]:
            assert row["text"][entity["start"] : entity["end"]] in toy.NAMES.get(entity["type"], [row["text"]])
        assert all(row["text"][end - 1] == "." for _, end in row["sentences"])


def test_mentions_cannot_be_learnt_where_only_pairs_were_judged(train):
    with pytest.raises(InputError, match="find_mentions needs records that mark every mention"):
        train(lambda seed: [row | {"pairs": [[0, 1]]} for row in toy.records(30, seed)], "cnn", find_mentions=True)


def all_related(seed):
    return [row for row in toy.records(90, seed) if row["relations"] and len(row["entities"]) == 2]


def test_check_and_training_name_the_lack_of_unrelated_pairs_and_a_remedy_that_works(train, command, tmp_path, caplog):
    _, head = train(all_related, "cnn")
    assert head.provenance.needs_pairs
    for said in (caplog.text, command("check", tmp_path / "corpus")[1]):
        assert said.count("48 of the 48 training sentences have a relation") == 1
        assert "only 0 of 48 candidate pairs" in said and "--find_mentions true" in said and "unlisted" not in said
    scores, head = train(all_related, "cnn", find_mentions=True)
    assert not head.provenance.needs_pairs and scores["end_to_end"]["micro_f1"] > 0.8


def test_a_pooled_corpus_with_nothing_to_hold_out_is_validated_by_the_other(tiny, tmp_path, caplog):
    unrelated = [row for row in toy.records(60, 5) if not row["relations"]]
    paths = [
        toy.write_jsonl(tmp_path / f"{name}.jsonl", rows)
        for name, rows in {"a": all_related(0), "b": unrelated}.items()
    ]
    options = tiny("cnn") | {"data": [f"mine={path}" for path in paths], "num_train_epochs": 1}
    assert "validation" in hf_relx.train(output_dir=tmp_path / "model", **options)["scores"]["mine"]
    assert "nothing validates it" not in caplog.text and "sentences have a relation" not in caplog.text
