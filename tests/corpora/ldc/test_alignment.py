import re

import pytest

from hf_relx.corpora.ldc.ace2005 import Ace2005
from hf_relx.corpora.ldc.ere import Ere
from hf_relx.data.errors import InputError
from tests.corpora.ldc.reading import heads, listed, mentions, read, read_one
from tests.corpora.ldc.render import edit, write, write_ace, write_ere

LINES = "One\nline\nmore\n[a PER NOM|the old\n{man}] met\n[b PER NAM|Bo] and [c PER NAM|Al]."
NAMES = ["the old\nman", "Bo", "Al"]
CROWD = " ".join(f"[m{number} PER NAM|Name{number}]" for number in range(50))


@pytest.mark.parametrize("characters", [1, 2])
def test_crlf_may_count_as_one_character_or_two(tmp_path, characters):
    write_ere(tmp_path, "D", LINES.replace("\n", "\r\n") if characters == 2 else LINES, kind="light")
    if characters == 1:
        edit(tmp_path / "data/source/D.txt", "\n", "\r\n")
    record, report = read_one(Ere, tmp_path)
    assert mentions(record) == NAMES
    assert not report.adjusted


def test_a_copy_saved_on_windows_reads_like_a_clean_one(tmp_path):
    annotation = write_ace(tmp_path, "D", LINES)
    clean, _ = read_one(Ace2005, tmp_path)
    for path in annotation.parent.iterdir():
        write(path, "\ufeff" + path.read_text().replace("\n", "\r\n"))
    assert read_one(Ace2005, tmp_path)[0] == clean


def test_a_character_outside_the_basic_plane_counts_as_one(tmp_path):
    write_ere(tmp_path, "D", f"😀 {LINES}")
    record, report = read_one(Ere, tmp_path)
    assert (mentions(record), report.adjusted) == (NAMES, {})


def test_a_shift_of_one_is_checked_and_reported_and_takes_a_textless_head_along(tmp_path):
    path = write_ere(tmp_path, "D", f" {LINES}")
    edit(path, ">man</nom_head>", "/>")
    edit(tmp_path / "data/source/D.txt", " One", "One")
    record, report = read_one(Ere, tmp_path)
    assert (mentions(record), heads(record)) == (NAMES, ["man", "Bo", "Al"])
    assert listed(report.adjusted, "moved by one") == ["D a", "D b", "D c"]


def test_a_span_that_lacks_its_first_letter_regains_it(tmp_path):
    edit(write_ere(tmp_path, "D", "See O[a GPE NAM|slo]."), ">slo<", ">Oslo<")
    assert mentions(read_one(Ere, tmp_path)[0]) == ["Oslo"]


def test_an_annotation_that_escapes_once_less_or_rewraps_still_matches(tmp_path):
    edit(write_ere(tmp_path, "D", "[a ORG NAM|Pike &amp;\nReed]"), "&amp;amp;\n", "&amp;  ")
    assert mentions(read_one(Ere, tmp_path)[0]) == ["Pike &\nReed"]


def test_one_stray_mention_is_left_out_with_its_relation(tmp_path):
    edit(write_ace(tmp_path, "D", LINES, ["PER-SOC Family b c"]), ">Bo<", ">Jo<")
    record, report = read_one(Ace2005, tmp_path)
    assert (mentions(record), record["relations"]) == (["the old\nman", "Al"], [])
    assert list(report.left_out.values()) == [["D b"], ["D r0"]]


@pytest.mark.parametrize(("wrong", "kept"), [(">man<", "the old\nman"), (">the old\nman<", "man")])
def test_a_head_or_extent_that_is_wrong_gives_way_to_the_other(tmp_path, wrong, kept):
    edit(write_ace(tmp_path, "D", LINES), wrong, ">other<")
    record, report = read_one(Ace2005, tmp_path)
    assert mentions(record)[0] == heads(record)[0] == kept
    assert list(report.adjusted.values()) == [["D a"]]


def test_one_document_astray_is_left_out_and_widespread_mismatches_stop_the_run(tmp_path):
    for name, body in [("A", CROWD), ("B", CROWD), ("C", LINES)]:
        write_ere(tmp_path, name, body)
    edit(tmp_path / "data/source/C.txt", "One", "Another")
    records, report = read(Ere, tmp_path)
    assert sorted(records) == ["A", "B"]
    assert listed(report.left_out, "most mentions") == ["data/ere/C.rich_ere.xml"]
    edit(tmp_path / "data/source/B.txt", "Name45", "Added words Name45")
    with pytest.raises(InputError, match=r"8 of 103 mentions do not match.*B.rich_ere.xml, m45"):
        read(Ere, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</document>", "", "not well-formed XML"),
        ('<entity ID="E-b" TYPE="PER"', '<entity ID="E-b"', r"line \d+: <entity> has no TYPE"),
        ('START="', 'START="x', r"line \d+: <charseq> has START='x\d+', which is not an offset"),
        ("source_file", "other", "<source_file> was expected"),
    ],
)
def test_broken_annotation_names_the_file_and_the_cause(tmp_path, old, new, message):
    edit(write_ace(tmp_path, "D", LINES), old, new)
    with pytest.raises(InputError, match=f"D.apf.xml.*{message}"):
        read(Ace2005, tmp_path)


def test_a_source_that_is_not_utf8_is_refused(tmp_path):
    source = write_ace(tmp_path, "D", f"é {LINES}").with_name("D.sgm")
    source.write_bytes(source.read_bytes().decode().encode("latin-1"))
    with pytest.raises(InputError, match=r"D.sgm, byte \d+: the file is not UTF-8"):
        read(Ace2005, tmp_path)


def test_no_dtd_or_external_entity_is_loaded(tmp_path):
    path = write_ace(tmp_path, "D", LINES)
    other = write(tmp_path / "other.dtd", "<!this would stop any parser that read it")
    edit(path, "apf.v5.1.1.dtd", other.as_uri())
    assert mentions(read_one(Ace2005, tmp_path)[0]) == NAMES
    entity = f'<!DOCTYPE source_file [<!ENTITY name SYSTEM "{other.as_uri()}">]>'
    write(path, re.sub("<!DOCTYPE.*", entity, path.read_text()).replace(">Bo<", ">&name;<"))
    with pytest.raises(InputError, match="defines XML entities"):
        read(Ace2005, tmp_path)
