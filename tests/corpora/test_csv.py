import csv

import pytest

from hf_relx.data.errors import InputError
from tests.corpora.samples import mentions, read, triples, write

HEADER = "text,head,tail,relation\n"
CLEAN = HEADER + '"Zoë, a vet, runs\nPike.",Zoë,Pike,leads\nAl met Bo.,Al,Bo,\n'


def table(folder, content, **options):
    return read(f"csv:{write(folder / 'my pairs é.csv', content)}", **options)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        'sep=;\nTEXT;Head;Tail;Relation\n"Zoë, a vet, runs\nPike.";Zoë;Pike;leads\n;;;\nAl met Bo.;Al;Bo;\n',
        'relation\ttail\thead\ttext\t\nleads\tPike\tZoë\t"Zoë, a vet, runs\nPike."\t\n\tBo\tAl\tAl met Bo.\t\n',
        'Our "pairs, 2024,,\n\n' + CLEAN.replace("Al met", f"\n{HEADER}Al met"),
        ' text , head, tail ,relation\n "Zoë, a vet, runs\nPike." , Zoë , "Pike", leads \n Al met Bo. ,Al,Bo',
    ],
    ids=["windows", "semicolons", "tabs", "title", "spaces"],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    clean = table(tmp_path, CLEAN)
    assert [triples(item) for item in clean] == [[("Zoë", "leads", "Pike")], []]
    assert table(tmp_path, content) == clean


def test_only_the_rows_of_a_text_are_judged_and_no_label_is_overwritten(tmp_path):
    rows = ["Al,Bo,knows", "Al,Bo,likes", "Bo,Al,likes", "Cy,Al,", "Al,Bo,knows"]
    [item] = table(tmp_path, HEADER + "".join(f"Al and Bo met Cy,{row}\n" for row in rows))
    assert triples(item) == [("Al", "knows", "Bo"), ("Al", "likes", "Bo"), ("Bo", "likes", "Al")]
    assert item["pairs"] == [[0, 1], [2, 0]]


def test_a_mention_that_occurs_twice_needs_offsets(tmp_path):
    with pytest.raises(InputError, match=r"row 2: the head 'Al' occurs more than once.*head_start"):
        table(tmp_path, HEADER + "Al told Bo of Al,Al,Bo,r\n")
    [item] = table(tmp_path, "text,head,tail,relation,Head Start,Head-Type\n Al told Bo of Al,Al,Bo,r,15.0,PER\n")
    assert item["entities"] == [{"start": 14, "end": 16, "type": "PER"}, {"start": 8, "end": 10}]


def test_a_missing_offset_may_be_written_as_r_and_pandas_write_it(tmp_path):
    [item] = table(tmp_path, "text,head,tail,relation,head_start,head_end,tail_start\nAl Bo Al,Al,Bo,r,NA,8,NaN\n")
    assert item["entities"] == [{"start": 6, "end": 8}, {"start": 3, "end": 5}]


def test_a_mention_inside_a_longer_word_is_no_rival(tmp_path):
    [item] = table(tmp_path, HEADER + "Annex of Ann has 5mL,Ann,mL,r\n")
    assert (item["entities"][0]["start"], mentions(item)) == (9, ["Ann", "mL"])


@pytest.mark.parametrize("label", ["no_relation", "NA", "NONE_REL"])
def test_a_negative_label_is_a_judged_pair_and_never_a_relation(tmp_path, caplog, label):
    content = HEADER + f"Al met Bo,Al,Bo,{label}\n"
    [item] = table(tmp_path, content)
    assert (item["relations"], item["pairs"]) == ([], [[0, 1]])
    assert f"1 pairs labelled {label!r}" in caplog.text


def test_ids_documents_and_other_columns_are_kept(tmp_path):
    content = "ID,document,text,head,tail,relation,Source\n1,d,A b,A,b,r,web\n2,d,A b,b,A,r,\n"
    first, second = table(tmp_path, content)
    assert (first["id"], first["document"], first["rows"]) == ("1", "d", [{"Source": "web", "head": 0, "tail": 1}])
    assert second["id"] == "2" and "rows" not in second


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,head,tail,kind\n", "the nearest lacks relation"),
        ("text,Text,head,tail,relation\n", "'text' appears twice"),
        (HEADER + "Al, a vet, met Bo,Al,Bo,r\n", "row 2: it has 6 cells"),
        (CLEAN + '"Al met Bo,Al,Bo,r\n', r"row 4 \(line 5\): its quotes are unbalanced"),
        (HEADER + "Al met Bo,Al,Cy,r\n", "row 2: the tail 'Cy' is not in the text"),
        ("text,head,tail,relation,tail_start\nAl met Bo,Al,Bo,r,6\n", "row 2: the tail: its text is 'Bo'"),
        ("text,head,tail,relation,tail_start\nAl met Bo,Al,Bo,r,7.5\n", "row 2: tail_start must be a whole number"),
        (HEADER + "\n" * 1_000_000, "limit of 1,000,000 lines"),
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8"),
    ],
    ids=range(9),
)
def test_a_faulty_table_is_refused_with_its_row(tmp_path, content, message):
    with pytest.raises(InputError, match=f"my pairs é.csv.*{message}"):
        table(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        'text,relation\n"<e1>Pike</e1>, run by <e2>Ida</e2>","leads(e2,e1)"\n',
        "leads(e2,e1)\t<e1> Pike </e1>, run by <e2> Ida </e2>\n",
        'text,head,tail,relation\n"<e1>Pike</e1>, run by <e2>Ida</e2>",Ida,Pike,leads\n',
    ],
)
def test_markers_give_the_mentions_and_leave_the_text(tmp_path, content):
    [item] = table(tmp_path, content)
    assert triples(item) == [("Ida", "leads", "Pike")] and "<" not in item["text"]


def test_a_start_alone_says_which_occurrence_is_meant(tmp_path):
    [item] = table(tmp_path, "sentence,relation,head,head_offset,tail,tail_offset\nOslo: Al in Oslo,in,Al,6,Oslo,12\n")
    assert item["entities"] == [{"start": 6, "end": 8}, {"start": 12, "end": 16}]


@pytest.mark.parametrize("texts", [['"We won," said Al to Bo', '"Al met Bo"'], ['"Al met Bo', 'so Al told Bo."']])
def test_a_quotation_may_open_a_cell_between_tabs(tmp_path, texts):
    content = "text\thead\ttail\trelation\n" + "".join(f"{text}\tAl\tBo\tr\n" for text in texts)
    assert [item["text"] for item in table(tmp_path, content)] == texts


def test_an_open_quote_is_never_skipped_since_it_hides_the_rows_below(tmp_path):
    with pytest.raises(InputError, match=r"row 4 .*unbalanced"):
        table(tmp_path, CLEAN + '"Al met Bo,Al,Bo,r\nCy met Di,Cy,Di,r\n', skip_invalid=True)


def test_a_long_cell_is_read_and_the_process_keeps_its_own_limit(tmp_path):
    before = csv.field_size_limit()
    assert len(table(tmp_path, HEADER + f"Al met Bo {'x' * before},Al,Bo,r\n")[0]["text"]) > before
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(
    "rows",
    [
        ["works for\t{0}", "met\t{1}"],
        ["Our pairs", "works for\t{2}", "met\t{1}"],
        ["works for(e1,e2)\t{0}\t", "met(e1,e2)\t{1}\t"],
        ["works for(e1,e2);{0}", "met(e1,e2);{1}"],
        ["works for（e1，e2）\t{0}", "met\t{1}"],
        ["{0}|works for", "{1}|met"],
        ["```tsv", "works for\t{0}", "met\t{1}", "```"],
    ],
)
def test_no_row_of_a_table_without_a_header_is_taken_for_a_title(tmp_path, rows):
    first, second = "<e1>Al</e1> joined <e2>Pike</e2>", "<e1>Bo</e1> met <e2>Cy</e2> at last, one day"
    path = write(tmp_path / "a.csv", "\n".join(rows).format(first, second, first.replace("e1", "E1")))
    assert [triples(item) for item in read(path)] == [[("Al", "works for", "Pike")], [("Bo", "met", "Cy")]]


def test_three_columns_without_a_header_are_not_cut_at_a_comma(tmp_path):
    with pytest.raises(InputError, match="no header"):
        read(write(tmp_path / "a.tsv", "r(e1,e2)\t<e1>Al</e1> met <e2>Bo</e2>\tchecked\n"))


def test_a_typed_mention_is_found_in_typeset_text(tmp_path):
    path = write(tmp_path / "a.csv", "text,head,tail,relation\nAl\xa0Li met O’Hara,Al Li,O'Hara,met\n")
    assert triples(read(path)[0]) == [("Al\xa0Li", "met", "O’Hara")]
