from hf_relx.graphs.triples import PrintedTable, TripleTable
from tests.graphs.records import fact


def printed(*records, encoding="utf-8"):
    table = PrintedTable(TripleTable(), ["works_with"], encoding)
    return (table.header + table.rows(records)).decode(encoding).splitlines()


def test_columns_line_up_on_a_terminal_and_a_long_cell_is_kept_whole():
    header, plain, wide, accented, long = printed(
        *(fact(head, "Pike") for head in ("Ida", "東京", "q\u0301", "x" * 60))
    )
    tail = header.index("tail")
    assert (plain.index("Pike"), wide.index("Pike"), accented.index("Pike")) == (tail, tail - 2, tail + 1)
    assert long.startswith("x" * 60) and "Pike" in long


def test_text_cannot_drive_the_terminal_or_break_a_row():
    _, row = printed(fact("Ida\r\nVoss", relation="\x1b[2J\x9b\u202e", id="a\x07"))
    assert row.isprintable() and "Ida Voss" in row and r"\x1b[2J\x9b\u202e" in row and row.endswith(r"a\x07")


def test_what_the_terminal_cannot_show_is_spelt_out():
    assert printed(fact("東", "Pike"), encoding="ascii")[1].startswith(r"\u6771")
