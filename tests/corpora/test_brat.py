import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.errors import InputError
from tests.corpora.samples import mentions, read, triples, write

TEXT = "Ida joined\nUniversity of Oslo in May.\n"
MENTIONS = "T1\tPER 0 3\tIda\nT2\tORG 11 29\tUniversity of Oslo\nT3\tLOC 25 29\tOslo\nT4\tJoin 4 10\tjoined\n"


def document(folder, lines, *, text=TEXT, mentions=MENTIONS, **options):
    write(folder / "doc.txt", text)
    write(folder / "doc.ann", mentions + lines)
    return read(f"brat:{folder}", **options)[0]


def test_the_role_decides_the_direction_and_nested_mentions_stay(tmp_path):
    item = document(tmp_path, "R1\tin Arg2:T3 Arg1:T2\t\n")
    assert item["text"] == TEXT
    assert triples(item) == [("University of Oslo", "in", "Oslo")]


def test_named_roles_follow_the_configuration_else_the_usual_order(tmp_path):
    lines = "R1\tat Who:T1 Place:T2\nR2\tat Place:T3 Who:T1\nR3\tat Who:T1 Place:T4\n"
    assert [head for head, _, _ in triples(document(tmp_path, lines))] == ["Ida"] * 3
    write(tmp_path / "annotation.conf", "[relations]\nat\tPlace:<ANY>, Who:PER\n")
    assert [tail for _, _, tail in triples(document(tmp_path, lines))] == ["Ida"] * 3


def test_a_configuration_above_gives_symmetry_and_the_relation_is_one_row(tmp_path):
    conf = "[relations]\n<OVERLAP> Arg1:A, Arg2:A, <OVL-TYPE>:<ANY>\n# old Arg1:A, <REL-TYPE>:symmetric\n"
    write(tmp_path / "annotation.conf", conf + "near\tArg1:A, Arg2:A, <REL-TYPE>:symmetric-transitive\n[events]\n")
    item = document(tmp_path / "dev", "R1\tnear Arg1:T1 Arg2:T3\nR2\tnear Arg1:T3 Arg2:T1\n")
    assert item["relations"] == [{"head": 0, "tail": 2, "type": "near", "symmetric": True}]
    assert open_corpus(f"brat:{tmp_path}").symmetric == ["near"]


def test_an_event_stands_for_its_trigger_and_its_arguments_are_counted_or_read(tmp_path, caplog):
    lines = "R1\tby Arg1:E1 Arg2:T1\nE1\tJoin:T4 Theme:T2 Theme2:T3 \n"
    assert triples(document(tmp_path, lines)) == [("joined", "by", "Ida")]
    assert "left out 2 event arguments" in caplog.text
    assert triples(document(tmp_path, lines, event_arguments=True))[1:] == [
        ("joined", "Theme", "University of Oslo"),
        ("joined", "Theme", "Oslo"),
    ]


def test_an_event_can_be_a_relation_between_two_of_its_roles(tmp_path, caplog):
    lines = "E1\tJoin:T4 Theme:T2 Agent:T1 Theme2:T3\nE2\tJoin:T4 Theme:T2\n"
    found = triples(document(tmp_path, lines, event_roles=["Agent", "Theme"]))
    assert found == [("Ida", "Join", "University of Oslo"), ("Ida", "Join", "Oslo")]
    assert "left out 1 events that lack Agent or Theme" in caplog.text
    with pytest.raises(InputError, match=r"event_roles cannot be .* at most 2"):
        document(tmp_path, lines, event_roles=["Agent", "Theme", "Site"])


def test_other_lines_are_handled_or_counted(tmp_path, caplog):
    lines = (
        "T5\tX 0 3;33 36\tIda May\n*\tSame T1 T2 T3\nA1\tSure T1\nM1\tOld T1\n#1\tAnnotatorNotes T1\thm\n"
        "N1\tReference T3 Wiki:1\tOslo\nR1\tr Arg1:T1 Arg2:T2\nR2\tdoubts Arg1:T1 Arg2:R1\n"
    )
    item = document(tmp_path, lines)
    assert mentions(item)[-1] == TEXT[:36]
    assert [(r["head"], r["tail"]) for r in item["relations"] if r.get("symmetric")] == [(0, 1), (0, 2), (1, 2)]
    for said in ("2 attributes", "1 notes", "1 normalisations", "1 discontinuous", "1 relations about a relation"):
        assert said in caplog.text


def test_line_ends_and_a_mark_added_after_annotation_change_nothing(tmp_path):
    clean = document(tmp_path / "a", "")
    saved = ["\ufeff" + content.replace("\n", "\r\n") for content in (TEXT, MENTIONS)]
    assert document(tmp_path / "b", "\r\n", text=saved[0], mentions=saved[1]) == clean


def test_accents_decomposed_after_annotation_change_nothing(tmp_path):
    clean = document(tmp_path, "", text="Zoë Li", mentions="T1\tPER 0 6\tZoë Li\n")
    assert document(tmp_path, "", text="Zoe\u0308 Li", mentions="T1\tPER 0 6\tZoe\u0308 Li\n") == clean


@pytest.mark.parametrize(
    ("text", "start"), [("a\r\nb\r\nOslo", 6), ("\ufeffin Oslo", 4), ("😀😀 Oslo", 3), ("😀😀 Oslo", 5)]
)
def test_offsets_that_count_returns_a_mark_or_surrogates_find_the_mention(tmp_path, text, start):
    item = document(tmp_path, "", text=text, mentions=f"T1\tLOC {start} {start + 4}\tOslo\n")
    assert mentions(item) == ["Oslo"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T5\tX 1 4\tIda", "its text is 'Ida' but offsets 1..4 hold"),
        ("T5\tX 30 99\tin", "do not fit the text"),
        ("T5\tX 3 0\tIda", "reversed"),
        ("T5\tX 3\tIda", "needs a type, a start and an end"),
        ("T1\tX 0 3\tIda", "used twice"),
        ("R1\tr Arg1:T1 Arg2:T9", "refers to the mention or event T9"),
        ("R1\tr Arg1:T1", "two arguments"),
        ("R1\tr Arg1:T1 Arg1:T2", "no direction"),
        ("hello", "not a brat annotation"),
        ("*\tSame " + " ".join(f"T{n}" for n in range(500)), "limit of 100,000 relations"),
    ],
    ids=range(10),
)
def test_a_faulty_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"doc.ann, line 5: .*{message}"):
        document(tmp_path, line)


def test_a_file_without_its_partner_is_not_dropped_silently(tmp_path, caplog):
    write(tmp_path / "unread.txt", TEXT)
    document(tmp_path, "")
    assert "not read: unread.txt" in caplog.text
    write(tmp_path / "lone.ann", "")
    with pytest.raises(InputError, match=r"lone\.txt is missing"):
        read(f"brat:{tmp_path}")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Pike\nAnd Reed", "T1\tORG 0 13\tPike\nAnd Reed\n"),
        ("Pike\n\nM2 Reed", "T1\tORG 0 13\tPike\n\nM2 Reed\n"),
        ("Pike\r\nand Reed", "T1\tORG 0 5;6 14\tPike\r and Reed\n"),
    ],
)
def test_a_line_break_in_a_quote_does_not_end_the_annotation(tmp_path, caplog, text, line):
    item = document(tmp_path, "T2\tX 0 4\tPike\n", text=text, mentions=line)
    assert mentions(item) == [text, "Pike"] and "left out" not in caplog.text


def test_bionlp_files_and_events_with_no_trigger(tmp_path, caplog):
    write(tmp_path / "a.txt", TEXT)
    write(tmp_path / "a.a1", MENTIONS)
    events = ["at Who:T1 Where:T2", "at Where:T3 Who:T1", "at Who:T1 Where:T4", "move Who:T1 From:T2 To:T3"]
    write(tmp_path / "a.a2", "".join(f"E{n}\t{event}\n" for n, event in enumerate(events)))
    [item] = read(tmp_path)
    assert triples(item) == [("Ida", "at", tail) for tail in ("University of Oslo", "Oslo", "joined")]
    assert "left out 1 events" in caplog.text and "not read" not in caplog.text


def test_a_text_that_was_edited_after_annotation_is_left_out_whole(tmp_path):
    write(tmp_path / "edited.txt", f"Then {TEXT}")
    write(tmp_path / "edited.ann", MENTIONS)
    with pytest.raises(InputError, match=r"edited\.ann: 4 of its 4 mentions are not at their offsets"):
        document(tmp_path, "")
    assert [item["id"] for item in read(tmp_path, skip_invalid=True)] == ["doc"]
