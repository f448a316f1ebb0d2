import tracemalloc

import pandas
import pytest

import hf_relx
from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.files import decoding
from hf_relx.data.errors import InputError
from tests.corpora.samples import read, write

TEXTS = ['Ida left, "at last".\nBo stayed.', "Pike; Reed"]


def to_predict(spec, **options):
    return list(open_corpus(str(spec), options).records("train", for_prediction=True))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_with_a_text_column_is_a_corpus_of_texts(tmp_path, command, caplog, suffix):
    path = tmp_path / f"orders.{suffix}"
    frame = pandas.DataFrame({"id": ["007", "b", "c"], "text": [*TEXTS, None], "label": "open", "tokens": "many"})
    getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, index=False)
    own = {"label": "open", "source_tokens": "many", "relations": []}
    assert to_predict(path) == [{"id": "007", "text": TEXTS[0], **own}, {"id": "b", "text": TEXTS[1], **own}]
    assert "left out 1 rows with no text" in caplog.text
    assert command("check", path)[0] == 0
    assert hf_relx.load_corpus(str(path))["train"][0]["entities"] is None
    with pytest.raises(InputError):
        read(path)


@pytest.mark.parametrize("index", [False, True])
def test_a_lone_text_column_keeps_its_commas_and_line_breaks(tmp_path, index):
    pandas.DataFrame({"Text": TEXTS}).to_csv(tmp_path / "a.csv", index=index)
    assert [item["text"] for item in to_predict(tmp_path / "a.csv")] == TEXTS


def test_the_column_can_be_named_and_a_faulty_row_is(tmp_path):
    path = write(tmp_path / "a.csv", "asset;note;\nT1; Ida left.;\n")
    with pytest.raises(InputError, match="Texts need only a `text` column"):
        to_predict(path)
    [found] = to_predict(path, rename_fields={"note": "text"})
    assert found == {"id": "record-1", "asset": "T1", "text": "Ida left.", "relations": []}
    with pytest.raises(InputError, match="row 2: its quotes are unbalanced"):
        to_predict(write(path, 'asset,text\nT1,"Ida left.\nT2,Bo left.\n'))


def test_pairs_beside_a_sheet_that_explains_the_columns_are_still_pairs(tmp_path):
    with pandas.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pandas.DataFrame([["text", "the sentence"], ["head", "who acts"]]).to_excel(workbook, sheet_name="About")
        pandas.DataFrame({"text": ["Ida runs Pike"], "head": "Ida", "tail": "Pike"}).to_excel(
            workbook, sheet_name="Pairs"
        )
    assert [item["pairs"] for item in to_predict(tmp_path / "a.xlsx")] == [[[0, 1]]]


def test_a_note_to_the_right_of_a_workbooks_table_loses_no_row(tmp_path):
    pandas.DataFrame([["text", None], ["Ida left.", "ask Bo"]]).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert [item["text"] for item in to_predict(tmp_path / "a.xlsx")] == ["Ida left."]


def test_each_line_is_a_record_named_by_its_number(tmp_path):
    write(tmp_path / "2024" / "test.txt", "\ufeff[1] pump leaks\r\n\r\n winch stuck")
    assert to_predict(f"lines:{tmp_path}") == [
        {"id": "2024/test:1", "text": "[1] pump leaks", "relations": []},
        {"id": "2024/test:3", "text": " winch stuck", "relations": []},
    ]


def test_rows_that_share_an_id_are_one_document(tmp_path):
    found = to_predict(write(tmp_path / "a.csv", "ID,text\n7,Ida left.\n8,Bo left.\n7,Ida came back.\n"))
    assert [(item["id"], item.get("document")) for item in found] == [("7", None), ("8", None), ("7#2", "7")]


def test_memory_does_not_grow_with_the_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_CHARACTERS", 1000)
    path = write(tmp_path / "a.csv", "id,text\n" + "".join(f"{number:0100},Ida left.\n" for number in range(5000)))
    records = open_corpus(str(path)).records("train", for_prediction=True)
    next(records)
    tracemalloc.start()
    try:
        assert sum(1 for _ in records) == 4999
        assert tracemalloc.get_traced_memory()[1] < 250_000
    finally:
        tracemalloc.stop()
