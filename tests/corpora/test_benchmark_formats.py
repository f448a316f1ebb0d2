import json

import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.errors import InputError
from tests.corpora.samples import mentions, read, triples, write, write_jsonl

SENTENCES = ['1\t"The <e1>leak</e1> came from a "bad" <e2>valve</e2>."', '2\t"A <e2>cat</e2>s\' <e1>hat</e1>"']
LABELLED = f"{SENTENCES[0]}\r\nCause-Effect(e2,e1)\r\nComment: a note\r\n\r\n{SENTENCES[1]}\r\nOther\r\nComment:\r\n"
SPERT = {
    "tokens": ["Ida", "-LRB-", "Pike", "Ltd", "-RRB-"],
    "entities": [{"type": "Peop", "start": 0, "end": 1}, {"type": "Org", "start": 2, "end": 5}],
    "relations": [{"type": "Knows", "head": 1, "tail": 0}, {"type": "Knows", "head": 0, "tail": 1}],
    "orig_id": 4,
}
DYGIE = {
    "doc_key": "d",
    "sentences": [["Hi", "."], [], ["Nets", "beat", "tall", "trees"]],
    "ner": [[], [], [[2, 2, "Method"]]],
    "relations": [[], [], [[2, 2, 4, 5, "COMPARE"]]],
    "dataset": "mine",
}


def test_semeval_other_is_a_judged_pair_and_direction_follows_the_label(tmp_path):
    first, second = read(f"semeval2010:{write(tmp_path / 'a.txt', LABELLED)}")
    assert first["text"] == 'The leak came from a "bad" valve.'
    assert triples(first) == [("valve", "Cause-Effect", "leak")]
    assert (mentions(second), second["relations"], second["pairs"]) == (["hat", "cat"], [], [[0, 1]])


@pytest.mark.parametrize("folders", [("", "", ""), ("task8_training/", "task8_testing/", "task8_testing_keys/")])
def test_semeval_reads_the_labelled_test_file_and_no_test_file_as_train(tmp_path, folders, caplog):
    train, test, keys = folders
    write(tmp_path / f"{train}TRAIN_FILE.TXT", LABELLED)
    write(tmp_path / f"{train}TRAIN_TEST_DISTRIB.TXT", b"R\xe9partition\n1 Other\n")
    write(tmp_path / f"{test}TEST_FILE.txt", "\r\n".join(SENTENCES))
    write(tmp_path / f"{keys}TEST_FILE_KEY.TXT", "1\tCause-Effect\r\n2\tOther\r\n")
    write(tmp_path / f"{keys}TEST_FILE_FULL.TXT", LABELLED)
    corpus = open_corpus(f"semeval2010:{tmp_path}")
    assert corpus.splits == ["train", "test"]
    assert [len(item["relations"]) for item in corpus.records("test")] == [1, 0]
    assert len(list(corpus.records("train"))) == 2
    assert "TEST_FILE_KEY.TXT" in caplog.text


def test_semeval_sentences_without_labels_are_read_with_a_warning(tmp_path, caplog):
    path = write(tmp_path / "new.txt", "\n".join(SENTENCES))
    assert [item["pairs"] for item in read(f"semeval2010:{path}")] == [[[0, 1]]] * 2
    assert "2 labels that the file does not give" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(e2,e1)", "", "line 1: the label must be"),
        ("</e2>s", "s", "line 5: a sentence needs"),
        ("Other\r\n", "", "line 5: this sentence has no label"),
        ("Comment: a note", "stray", "line 3: expected a number"),
    ],
)
def test_a_faulty_semeval_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(f"semeval2010:{write(tmp_path / 'a.txt', LABELLED.replace(old, new))}")


def test_semeval_files_may_pad_their_markers_and_spell_no_relation_otherwise(tmp_path, caplog):
    lines = ['1\t" <e1> Al </e1> met <e2> Bo Li </e2> . "', "no_relation", '2\t"An <e1> </e1> <e2>x</e2>"', "r(e1,e2)"]
    [item] = read(f"semeval2010:{write(tmp_path / 'a.txt', chr(10).join(lines))}")
    assert (item["text"], mentions(item), item["relations"]) == ("Al met Bo Li .", ["Al", "Bo Li"], [])
    assert "left out 1 pairs with a mention that is only white space" in caplog.text


def test_dygie_offsets_that_start_again_in_each_sentence_are_refused(tmp_path):
    item = {**DYGIE, "ner": [[], [], [[0, 0, "Method"]]], "relations": []}
    with pytest.raises(InputError, match=r"line 1: .*outside its sentence, number 3.*over the whole document"):
        read(f"dygie:{write_jsonl(tmp_path / 'a.json', item)}")


def test_dygie_predicted_mentions_serve_prediction_and_are_never_gold(tmp_path):
    item = {**DYGIE, "ner": [[], [], []], "relations": [], "predicted_ner": [[], [], [[2, 2, "Method", 9.1, 0.99]]]}
    corpus = open_corpus(f"dygie:{write_jsonl(tmp_path / 'a.json', item)}")
    assert mentions(next(corpus.records("train", for_prediction=True))) == ["Nets"]
    assert mentions(next(corpus.records("train"))) == []


def test_a_spert_item_is_one_sentence_with_its_first_and_last_tokens(tmp_path):
    [item] = read(f"spert:{write(tmp_path / 'a.json', json.dumps([SPERT]))}")
    assert mentions(item) == ["Ida", "Pike Ltd )"]
    assert [item["text"][start:end] for start, end in item["tokens"]] == ["Ida", "(", "Pike", "Ltd", ")"]
    assert (item["sentences"], item["orig_id"], len(item["relations"])) == ([[0, 16]], 4, 2)


@pytest.mark.parametrize("path", ["", "x_test.json"])
def test_a_symmetric_spert_relation_is_one_row(tmp_path, path):
    write(tmp_path / "x_test.json", json.dumps([SPERT]))
    write(tmp_path / "x_types.json", json.dumps({"relations": {"Owns": {}, "Knows": {"symmetric": True}}}))
    corpus = open_corpus(f"spert:{tmp_path / path}")
    assert (corpus.splits, corpus.relation_types, corpus.symmetric) == (["test"], ["Owns", "Knows"], ["Knows"])
    assert next(corpus.records("test"))["relations"] == [{"type": "Knows", "head": 1, "tail": 0, "symmetric": True}]


@pytest.mark.parametrize(("start", "end"), [(-1, 1), (2, 2), (3, 2), (4, 6)])
def test_a_bad_token_span_is_refused(tmp_path, start, end):
    item = {**SPERT, "entities": [{"start": start, "end": end}], "relations": []}
    with pytest.raises(InputError, match=r"item 2: .* not a span of one or more of the 5 tokens"):
        read(f"spert:{write(tmp_path / 'a.json', json.dumps([SPERT, item]))}")


def test_dygie_offsets_are_inclusive_and_run_over_the_document(tmp_path):
    [item] = read(f"dygie:{write_jsonl(tmp_path / 'a.json', DYGIE)}")
    assert triples(item) == [("Nets", "COMPARE", "tall trees")]
    assert [entity.get("type") for entity in item["entities"]] == ["Method", None]
    assert (item["id"], item["dataset"], item["sentences"]) == ("d", "mine", [[0, 4], [5, 25]])


def test_dygie_keeps_two_labels_on_a_pair_and_one_label_in_both_directions(tmp_path):
    rows = [[2, 2, 4, 5, "A"], [2, 2, 4, 5, "B"], [4, 5, 2, 2, "A"]]
    [item] = read(f"dygie:{write_jsonl(tmp_path / 'a.json', {**DYGIE, 'relations': [rows]})}")
    assert triples(item) == [("Nets", "A", "tall trees"), ("Nets", "B", "tall trees"), ("tall trees", "A", "Nets")]


def test_dygie_rows_must_be_nested_by_sentence(tmp_path):
    with pytest.raises(InputError, match="line 1: 'ner' must hold a list for each sentence"):
        read(f"dygie:{write_jsonl(tmp_path / 'a.json', {**DYGIE, 'ner': [[2, 2, 'Method']]})}")
