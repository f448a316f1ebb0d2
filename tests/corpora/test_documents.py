import socket
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.documents import word
from hf_relx.data.errors import InputError
from tests.corpora.printed import SCAN, at, locked_pdf, pdf
from tests.corpora.samples import read, write

PARAGRAPHS = ["Norvik", "Ida Voss¹ runs Pike & Reed.", "Oslo", "Lima", "Bo", "Bergen"]
PAGE = """<!doctype html><title>Site</title><style>p {font-family: Helvetica}</style><script>say("<p>Hi")</script>
<header>Pike News</header><nav>Home</nav><div role="navigation">Up</div><ul class="main navbar"><li>Back</ul>
<article><header><h1>Norvik</h1></header><p><b>Ida</b>
  V<!-- a comment -->oss<sup><a href="#1">1</a></sup> <del>ran</del>
  runs <a href="/pike">Pike &amp; Reed</a>.<span hidden>No</span>
<ul><li>Oslo<li>Lima</ul><p style="display: none">No</article></body></html><table><tr><td>Bo<td>Bergen</table>
<footer>By Bo Li</footer><div title="footer">Page 1</div>"""
MARKDOWN = """---
author: Bo Li
---
# Norvik
**Ida**
Voss<sup>1</sup> runs [Pike &amp; Reed][pike].![a photo](a.png)
- Oslo
- Lima

```python
say("Hi")
```

| Bo | Bergen |
|---|---|

[pike]: https://example.org/pike
"""


def paragraphs(path, **options):
    return read(path, **options)[0]["text"].split("\n\n")


def write_word(path, *extra_xml):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Pike News"
    document.add_heading("Norvik")
    sentence = document.add_paragraph("Ida V")
    sentence.add_run("oss").bold = True
    sentence.add_run("1").font.superscript = True
    sentence.add_run("No").font.hidden = True
    sentence.add_run("\truns Pike & Reed.").font.hidden = False
    for item in ("Oslo", "Lima"):
        document.add_paragraph(item, style="List Bullet")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Bo", "Bergen"), strict=True):
        cell.text = text
    for xml in extra_xml:
        document.element.body.extend(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))
    document.save(path)
    return path


def test_headings_items_and_cells_stay_apart_and_only_the_text_is_read(tmp_path):
    files = [write(tmp_path / "a.HTM", PAGE), write(tmp_path / "a.md", MARKDOWN), write_word(tmp_path / "a.docx")]
    files += [
        write(tmp_path / "b.md", "\ufeff" + MARKDOWN.replace("\n", "\r\n")),
        f"text:{write(tmp_path / 'page', PAGE)}",
    ]
    assert list(map(paragraphs, files)) == [PARAGRAPHS] * 5


def test_word_is_read_with_its_changes_accepted_and_a_text_box_once(tmp_path):
    def run(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    changed = f"<w:moveFrom>{run('Bo ')}</w:moveFrom><w:ins>{run('Ida ')}</w:ins>"
    changed += f"<w:r>{box}<w:Fallback>{box}</w:Fallback></w:r>"
    gallery = '<w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj></w:sdtPr>'
    controls = f"<w:sdt>{gallery}<w:p>{run('Norvik 1')}</w:p></w:sdt><w:sdt><w:p>{run('Filled in')}</w:p></w:sdt>"
    path = write_word(tmp_path / "a.docx", f"<w:p>{changed}{run('left.')}</w:p>", controls)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("word/footnotes.xml", f"<w:footnotes {nsdecls('w')}><w:p>{run('A note.')}</w:p></w:footnotes>")
    assert paragraphs(path) == [*PARAGRAPHS, "Ida left.", "Boxed", "Filled in", "A note."]


def test_word_keeps_marks_and_symbols_apart_from_words_and_leaves_out_a_bare_table_of_contents(tmp_path):
    up = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{}</w:t></w:r>'.format
    line = "".join(f"<w:r><w:t>{a}</w:t></w:r>{up(b)}" for a, b in [("Voss", "a,2"), (", Pike", "TM"), (", 4", "th")])
    line += '<w:r><w:t> TNF-</w:t><w:sym w:font="Symbol" w:char="F061"/><w:sym w:font="Wingdings" w:char="F06F"/></w:r>'
    contents = '<w:p><w:pPr><w:pStyle w:val="TOC1"/></w:pPr><w:r><w:t>Norvik 1</w:t></w:r></w:p>'
    path = write_word(tmp_path / "a.docx", contents, f"<w:p>{line}</w:p>")
    assert paragraphs(path) == [*PARAGRAPHS, "Vossᵃ,², Pike™, 4th TNF-α"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", "Use <script> or List<T>.\n\nIda<br>left.", ["Use <script> or List<T>.", "Ida\nleft."]),
        ("a.md", "Ida[^1] left.\n\n[^1]: Oslo\n[^2]: Bo left.", ["Ida[^1] left.", "Oslo", "Bo left."]),
        ("a.md", "---\n# Draft\nby: Bo\n---\nHLA-A*02, HLA-B*57 and `2*3`", ["HLA-A*02, HLA-B*57 and 2*3"]),
        ("a.md", "--- \rby: Bo \r--- \rIda left.", ["Ida left."]),
        ("a.html", "<header><p>Ida Voss now runs Pike.</header><p>More", ["Ida Voss now runs Pike.", "More"]),
        ("a.html", "<blockquote>Yes<footer>Ida of Pike</footer></blockquote>", ["Yes", "Ida of Pike"]),
        ("a.html", '<a>Oslo<span class="x sr-only">new tab</span></a>, Voss<sup>b</sup>', ["Oslo, Vossᵇ"]),
        ("a.html", '<b style="display: block">Ida</b><b style="display:block">Bo</b>', ["Ida", "Bo"]),
        ("a.html", b'<meta charset="latin1">Jos\xe9', ["José"]),
    ],
)
def test_no_prose_is_lost_and_nothing_sticks_to_a_name(tmp_path, name, content, expected):
    assert paragraphs(write(tmp_path / name, content)) == expected


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8"])
def test_a_page_is_read_in_the_encoding_that_it_declares_unless_it_is_utf8(tmp_path, saved_as):
    page = '<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-1"><p>José’s'
    assert paragraphs(write(tmp_path / "a.html", page.encode(saved_as))) == ["José’s"]


def test_tags_that_are_never_closed_lose_no_text_silently(tmp_path):
    assert paragraphs(write(tmp_path / "a.html", "<font>" * 1000 + "Ida left.")) == ["Ida left."]
    with pytest.raises(InputError, match=r"a\.html: line 1 cannot be read as HTML"):
        read(write(tmp_path / "a.html", "<font>" * 5000 + "Ida left."))


def test_nothing_that_a_document_points_at_is_opened(tmp_path):
    private = write(tmp_path / "private.dat", "Private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        doctype = f'<!DOCTYPE d SYSTEM "{url}" [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
        write(tmp_path / "a.html", f'{doctype}<img src="{url}"><iframe src="{private.as_uri()}"></iframe>Ida &e;')
        with zipfile.ZipFile(tmp_path / "b.docx", "w") as archive:
            archive.writestr("word/document.xml", f"{doctype}<d><p><r><t>Ida &e;</t></r></p></d>")
        assert [("Ida" in item["text"], "Private" in item["text"]) for item in read(f"text:{tmp_path}")] == [
            (True, False)
        ] * 2
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_word_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(word, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match=r"a\.docx: it has more than the limit of 1,000 bytes"):
        read(write_word(tmp_path / "a.docx"))


def test_skip_invalid_names_every_bad_file_however_many_there_are(tmp_path, caplog):
    bad = {f"scan{number}.pdf": pdf(SCAN) for number in range(5)} | {"locked.pdf": locked_pdf()}
    bad |= {"cut.docx": write_word(tmp_path / "good.docx").read_bytes()[:-50], "locked.docx": b"\xd0\xcf\x11\xe0"}
    for name, content in bad.items():
        write(tmp_path / name, content)
    with pytest.raises(InputError, match=r"cut\.docx: it is damaged"):
        read(f"text:{tmp_path}")
    assert [item["id"] for item in read(f"text:{tmp_path}", skip_invalid=True)] == ["good"]
    assert all(f"{name}: it " in caplog.text for name in bad) and "locked.docx: it is encrypted" in caplog.text
    with pytest.raises(InputError, match=r"scanned.*; no other file can be read either"):
        read(tmp_path / "scan0.pdf", skip_invalid=True)


def test_namesakes_are_all_read_and_other_kinds_are_named(tmp_path, caplog):
    write(tmp_path / "a.txt", "Ida left.")
    write(tmp_path / "a.pdf", pdf(at("Ida left.")))
    write_word(tmp_path / "a.docx")
    write(tmp_path / "b.md", "")
    note = write(tmp_path / "note.rtf", r"{\rtf1 Ida left.}")
    found = {item["id"]: item["page_starts"] for item in read(f"text:{tmp_path}")}
    assert found == {"a.docx": [], "a.pdf": [[0, 1]], "a": [], "b": []}
    assert "not read: note.rtf" in caplog.text and "1 documents have no text" in caplog.text
    for spec, message in [
        (f"text:{note}", "note.rtf: this is a document of a kind that is not read"),
        (f"text:{write(tmp_path / 'c.csv', 'text')}", "looks like `csv:`"),
        (f"lines:{tmp_path}/a.pdf", "looks like `text:`"),
    ]:
        with pytest.raises(InputError, match=message):
            open_corpus(spec)
