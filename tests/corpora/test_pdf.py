import pytest

from hf_relx.corpora.documents import pdf as pdf_reader
from hf_relx.data.errors import InputError
from hf_relx.text.layout import sentences_of
from hf_relx.text.reading import Reading
from tests.corpora.printed import PITCH, SCAN, TOP, at, column, locked_pdf, pdf, wrapped
from tests.corpora.samples import read, write

STORY = (
    "After many years at sea and a few more in the trade of salted fish, Ida Voss founded Norvik Shipping in "
    "Oslo and ran it from a small room above the harbour until the day that she left for Lima."
)


@pytest.fixture
def printed(tmp_path):
    return lambda *pages: read(write(tmp_path / "a.pdf", pdf(*pages)))[0]


def paragraphs(record):
    return record["text"].split("\n\n")


def framed(number, body):
    return (
        at("Pike & Reed of Bergen", y=730)
        + at(f"Report 2024, {number} of 3", 400, 730)
        + body
        + at(f"- {number} -", 300, 40)
    )


def test_a_sentence_runs_over_a_page_end_past_the_header_the_footer_and_a_note(printed):
    lines = wrapped(STORY)
    note = at("Bo Li told us this.", y=80, size=8)
    record = printed(framed(1, column(lines[:3]) + note), framed(2, column(lines[3:])), framed(3, at("The end.")))
    assert paragraphs(record) == [STORY, "Bo Li told us this.", "The end."]
    starts = [0, STORY.index(lines[3]), record["text"].index("Bo Li"), record["text"].index("The end")]
    assert record["page_starts"] == [list(pair) for pair in zip(starts, [1, 2, 1, 3], strict=True)]


@pytest.mark.parametrize("cut", range(1, 5))
def test_a_sentence_runs_on_in_the_next_column_or_page_wherever_it_is_cut(printed, cut):
    lines, filler = wrapped(STORY), [f"Line {number} is short." for number in range(10)]
    for second in (
        (column(filler + lines[:cut], 40) + column(lines[cut:], 320),),
        (column(lines[:cut]), column(lines[cut:])),
    ):
        assert paragraphs(printed(*second))[-1] == STORY


def test_headings_items_and_cells_stay_apart_with_no_space_between_them(printed):
    items = [
        "• Ida Voss, who is the head of the firm",
        "• Bo Li",
        "1. Norvik Shipping of Oslo and of Bergen",
        "2. Pike",
    ]
    lines = ["Norvik Shipping", *wrapped(STORY), *items]
    rows = [("Ida Voss", "Oslo", "Pike"), ("Bo Li", "Lima", "Norvik")]
    cells = "".join(at(cell, 72 + 90 * x, 400 - PITCH * y) for y, row in enumerate(rows) for x, cell in enumerate(row))
    record = printed(
        at("Report", y=TOP + 20, size=16) + column(lines) + cells + at("Oslo", y=300), column(wrapped(STORY))
    )
    assert paragraphs(record) == ["Report", "Norvik Shipping", STORY, *items, *rows[0], *rows[1], "Oslo", STORY]


def test_a_stretched_line_is_no_table_row(printed):
    # The second line ends where the first does. The row below has the same gaps, but reaches no margin.
    lines = at("Ida Voss, who once ran") + "24 Tw " + at("Norvik in Oslo", y=688) + at("Bo Li Lima", y=600)
    assert paragraphs(printed(lines))[1:] == ["Norvik in Oslo", "Bo", "Li", "Lima"]


def test_broken_words_and_raised_marks_are_left_for_the_reading(printed):
    lines = ["In the spring of that year, with the co-", "founder of an old and rather well estab-"]
    last = at("lished Oslo firm, Ida left Norvik", y=676) + at("12", 270, 680, 6) + at("for B12.", 283, 676)
    record = printed(column(lines) + last)
    assert "estab-\nlished" in record["text"] and record["text"].endswith("Norvik¹² for B12.")
    assert Reading(record).text.split()[-8:] == ["established", "Oslo", "firm,", "Ida", "left", "Norvik", "for", "B12."]
    assert len(sentences_of(record, "en")) == 1


@pytest.mark.parametrize(
    ("word", "mark", "expected"), [("Voss", "a", "Vossᵃ"), ("10", "6", "10⁶"), ("Ca", "2+", "Ca²⁺")]
)
def test_a_letter_a_power_and_a_charge_are_raised_too(printed, word, mark, expected):
    assert printed(f"BT /F1 10 Tf 72 700 Td ({word}) Tj /F1 6 Tf 4 Ts ({mark}) Tj ET")["text"] == expected


def test_a_font_that_states_no_height_keeps_its_lines_whole(tmp_path):
    font = b"/Subtype /TrueType /BaseFont /Flat /FontDescriptor "
    font += b"<< /Flags 33 /Ascent 1 /Descent 1 /FontBBox [0 0 1000 1000] >>"
    line = 'Ida Voss was "our man" in Oslo , as ever.'
    assert read(write(tmp_path / "a.pdf", pdf(at(line), font=font)))[0]["text"] == line


def test_a_tables_last_cell_stays_out_of_the_paragraph_under_it(printed):
    lines = wrapped(STORY)
    table = at("Ida Voss", y=TOP + 11) + at("Port of Lima", 230, TOP + 11)
    assert paragraphs(printed(table + column(lines))) == ["Ida Voss", "Port of Lima", STORY]


def test_a_word_that_is_drawn_after_its_line_stays_in_its_place(printed):
    words = at("Ida Voss of", 72) + at("runs Pike.", 174)
    assert printed(words + f"q {at('Oslo', 144, TOP + 0.5)} Q")["text"] == "Ida Voss of Oslo runs Pike."


def test_a_page_on_its_side_reads_like_an_upright_one(printed):
    assert printed("0 1 -1 0 750 0 cm " + column(wrapped(STORY)))["text"] == STORY


def test_text_that_only_resembles_a_header_is_kept(printed):
    orders = [f"Order {number} went to Oslo." for number in (12, 57)]
    assert paragraphs(printed(*(at(order) + at("Paid.", y=400) for order in orders)))[::2] == orders
    assert printed(*[column(wrapped(STORY))] * 2)["text"].split() == STORY.split() * 2
    assert paragraphs(printed(*[at("Ida left.")] * 2)) == ["Ida left."] * 2


def test_a_file_with_one_damaged_page_is_read_and_named(tmp_path, caplog):
    content = pdf(at("Ida left."), at("Bo left."))
    assert read(write(tmp_path / "a.pdf", content)) and not caplog.text
    start = content.rindex(b">>\nstream\n") + 12
    [record] = read(write(tmp_path / "a.pdf", content[:start] + b"\xff" * 4 + content[start + 4 :]))
    assert record["text"] == "Ida left." and "damaged in part" in caplog.text


def test_a_scanned_page_among_others_is_named(printed, caplog):
    assert printed(SCAN, "", at("Ida left."))["page_starts"] == [[0, 3]]
    assert "left out 1 pages that are scanned" in caplog.text and "a.pdf, page 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pdf(framed(1, SCAN), framed(2, SCAN)), "may be scanned"),
        (locked_pdf(), "encrypted"),
        (pdf(at("Ida left."))[:200], "damaged"),
        (b"", "damaged"),
        (pdf(at("Ida left.") + " " * 2_000_000), "limit of 1,000,000 bytes unpacked"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(pdf_reader, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match=rf"a\.pdf: .*{message}.*--skip_invalid leaves out such a file"):
        read(write(tmp_path / "a.pdf", content))
