import gzip
import shutil
from pathlib import Path

import pytest

from hf_relx.corpora.ldc import release
from hf_relx.corpora.ldc.ace2005 import Ace2005
from hf_relx.corpora.ldc.ere import Ere
from hf_relx.data.errors import InputError
from tests.corpora.ldc.reading import mentions, read, read_one
from tests.corpora.ldc.render import edit, write, write_ace, write_ere

STORY = "[a PER NAM|Ida] left."


def pack(folder, name, kind="gztar"):
    return Path(shutil.make_archive(str(folder.parent / name), kind, folder.parent, folder.name))


@pytest.fixture
def top(tmp_path):
    write_ace(tmp_path / "ace_2005_td_v7", "D", STORY)
    return tmp_path / "ace_2005_td_v7"


@pytest.mark.parametrize("below", ["..", ".", "data/English", "data/English/nw/adj"])
def test_any_folder_from_above_the_top_to_the_documents_own(top, below):
    assert mentions(read_one(Ace2005, top / below)[0]) == ["Ida"]


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_an_archive_and_the_folder_that_holds_it(top, kind):
    write(top / "data/English/nw/adj/._D.apf.xml", "what macOS adds")
    expected, _ = read_one(Ace2005, top)
    archive = pack(top, "ace_2005_td_v7_LDC2006T06", kind)
    shutil.rmtree(top)
    assert read_one(Ace2005, archive)[0] == read_one(Ace2005, archive.parent)[0] == expected


def test_an_unpacked_copy_wins_over_its_archive(top):
    pack(top, "ace_2005_td_v7_LDC2006T06")
    write_ace(top, "D", "[a PER NAM|Bo] left.")
    record, report = read_one(Ace2005, top.parent)
    assert (mentions(record), report.left_out) == (["Bo"], {})


def test_releases_may_be_packed_unpacked_or_linked(tmp_path):
    for name in ["A", "B"]:
        write_ere(tmp_path / "all" / name, name, STORY)
    pack(tmp_path / "all" / "B", "LDC2015E68")
    shutil.rmtree(tmp_path / "all" / "B")
    write_ere(tmp_path / "elsewhere", "C", STORY)
    (tmp_path / "all" / "C").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "all" / "loop").symlink_to(tmp_path / "all")
    write(tmp_path / "all" / "holiday.zip", "never opened")
    records, report = read(Ere, tmp_path / "all")
    assert (sorted(records), report.left_out) == (["A", "B", "C"], {})


def test_gzipped_files(top):
    for path in list(top.rglob("D.*")):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert mentions(read_one(Ace2005, top)[0]) == ["Ida"]


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_an_archive_cut_short_is_an_error(top, kind):
    archive = pack(top, "ace", kind)
    archive.write_bytes(archive.read_bytes()[:-200])
    with pytest.raises(InputError, match="the archive cannot be read"):
        Ace2005(archive)


def test_a_damaged_header_is_not_taken_for_the_end_of_the_archive(top):
    write_ace(top, "E", STORY)
    archive = pack(top, "ace", "tar")
    archive.write_bytes(archive.read_bytes().replace(b"E.apf.xml", b"F.apf.xml"))
    with pytest.raises(InputError, match="the archive cannot be read"):
        Ace2005(archive)


def test_a_file_over_the_limit_is_refused(top, monkeypatch):
    monkeypatch.setattr(release, "MAX_FILE_BYTES", 1000)
    edit(top / "data/English/nw/adj/D.sgm", "left", "left" * 300)
    with pytest.raises(InputError, match=r"D.sgm: the file is over the limit of 1,000 bytes"):
        Ace2005(top)
