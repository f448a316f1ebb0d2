import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.ldc.ere import Ere
from hf_relx.data.errors import InputError
from hf_relx.data.schema import Schema
from tests.corpora.ldc.reading import heads, ids_by_split, listed, mentions, read, read_one, relations, sentences
from tests.corpora.ldc.render import edit, unmark, write, write_ere, write_lists

STORY = "[a PER NOM|The {founder}] of [b ORG NAM|Pike &amp; Reed] is 41."
FOUNDED = ["orgaffiliation founder a b"]
LEADS = ["affiliation leadership a b"]


def test_offsets_count_tags_and_escapes_and_an_author_belongs_to_no_sentence(tmp_path):
    write(
        tmp_path / "source" / "D.cmp.txt",
        '<post author="kit7" datetime="2012-01-02T03:04:05" id="p1">\nThe founder of Pike &amp; Reed is 41.\n</post>\n',
    )
    spans = [(14, 4, "kit7"), (64, 7, "founder"), (75, 15, "Pike &amp;amp; Reed")]
    entities = "".join(
        f'<entity type="PER"><entity_mention id="m{offset}" offset="{offset}" length="{length}">'
        f"<mention_text>{text}</mention_text></entity_mention></entity>"
        for offset, length, text in spans
    )
    relation = (
        '<relation type="orgaffiliation" subtype="founder"><relation_mention id="r" realis="false">'
        '<rel_arg2 entity_mention_id="m75"/><rel_arg1 entity_mention_id="m{}"/></relation_mention></relation>'
    )
    write(
        tmp_path / "ere" / "D.rich_ere.xml",
        f"<deft_ere><entities>{entities}</entities>{relation.format(14)}{relation.format(64)}</deft_ere>",
    )
    record, report = read_one(Ere, tmp_path)
    assert record["text"] == "The founder of Pike & Reed is 41."
    assert relations(record) == [("founder", "orgaffiliation", "Pike & Reed")]
    assert listed(report.left_out, "inside a tag") == ["D m14"]
    assert listed(report.left_out, "argument that was left out") == ["D r"]
    assert not report.adjusted


@pytest.mark.parametrize(
    ("kind", "annotation", "source"),
    [
        ("light", "ere/osc/{}.ere.xml", "source/osc/{}.txt"),
        ("rich", "ere/cmptxt/{}.rich_ere.xml", "source/cmptxt/deeper/{}.cmp.txt"),
        ("rich", "ere/mpdfxml/{}.rich_ere.xml", "source/mpdfxml/{}.mpdf.xml"),
        ("rich", "ere/mpdfxml/{}-kbp.rich_ere.xml", "source/mpdfxml/{}.xml"),
        ("rich", "ere/{}.rich_ere.xml", "source/{}.cmp.txt"),
        ("rich", "eng/ere/{}.rich_ere.xml", "eng/translation/{}.mp.txt"),
        ("rich", "ere/{}_0-99.rich_ere.xml", "source/{}.xml"),
        ("rich", "eng/df/ere/{}.rich_ere.xml", "eng/df/source/{}.xml"),
        ("rich", "rich_ere/discussion_forum/{}.rich_ere.xml", "source/discussion_forum/{}.cmp.txt"),
        ("light", "light_ere/newswire/{}.light_ere.xml", "source/newswire/{}.txt"),
        ("light", "annotation/{}.xml", "source/{}.txt"),
    ],
)
def test_every_layout(tmp_path, kind, annotation, source):
    gold = FOUNDED if kind == "rich" else LEADS
    write_ere(tmp_path / "LDC", "NYT_ENG_1.2", STORY, gold, kind=kind, annotation=annotation, source=source)
    corpus = open_corpus(f"ere:{tmp_path}")
    [record] = corpus.records("train")
    assert corpus.options["kind"] == kind
    assert record["document"] == "NYT_ENG_1.2"
    assert relations(record) == [("The founder", gold[0].split()[0], "Pike & Reed")]
    assert heads(record) == ["founder" if kind == "rich" else "The founder", "Pike & Reed"]


@pytest.mark.parametrize(
    ("kind", "labels", "count"), [("light", "coarse", 9), ("light", "fine", 18), ("rich", "coarse", 9)]
)
def test_label_counts_are_the_papers(tmp_path, kind, labels, count):
    write_ere(tmp_path, "D", STORY, ["affiliation employment a b"] if kind == "light" else FOUNDED, kind=kind)
    corpus = open_corpus(f"ere:{tmp_path}", {"labels": labels})
    assert len(Schema("ere", corpus.relation_types, corpus.symmetric).labels) == count
    assert (
        corpus.symmetric
        == {
            ("light", "coarse"): [],
            ("light", "fine"): ["social.business", "social.family", "social.unspecified"],
            ("rich", "coarse"): ["personalsocial", "physical"],
        }[kind, labels]
    )


def test_a_relation_type_outside_the_inventory_is_kept_and_announced(tmp_path, log):
    write_ere(tmp_path, "D", STORY, ["Affiliation Membership a b"], kind="light")
    assert open_corpus(f"ere:{tmp_path}", {"labels": "fine"}).relation_types[-1] == "affiliation.membership"
    assert "the labels are not the papers'" in log.text


def test_forum_markup(tmp_path):
    post = (
        '<doc id="D"><headline>Hello</headline>\n<post author="x">\n<quote orig_author="y">\n<quote>deep</quote> old\n'
        '</quote>\nSee [a ORG NOM|the <a href="u?a=1&b=2">Acme</a> {site}]<img src="i"/>now <snip> if 1 < 2 > 0 '
        "<jo@mail.example>\n</post>\n<post>[b PER PRO| we ]agree\n</DOC\n"
    )
    write_ere(tmp_path, "D", post)
    record, _ = read_one(Ere, tmp_path)
    assert sentences(record) == [
        "Hello",
        "deep",
        "old",
        "See the Acme site now  if 1 < 2 > 0 <jo@mail.example>",
        "we agree",
    ]
    assert mentions(record) == ["the Acme site", "we"]


def test_a_proxy_header_holds_mentions_and_a_title_has_no_level(tmp_path):
    text = "COUNTRY: [a GPE NAM|Norway]\n\nBODY:\n\n[b TITLE NA|Mayor] [c PER NAM|Bo] spoke."
    write_ere(tmp_path, "D", text, ["social role b c"], kind="light")
    [record] = open_corpus(f"ere:{tmp_path}").records("train")
    assert [entity.get("level", "absent") for entity in record["entities"]] == ["NAM", "absent", "NAM"]
    assert relations(record) == [("Mayor", "social", "Bo")]


def test_fillers_are_chosen_by_type_and_never_by_the_gold_relations(tmp_path):
    text = "[t title FILLER|Mayor] [a PER NAM|Bo], [g age FILLER|41], left [d time FILLER|today]."
    write_ere(tmp_path, "D", text, ["personalsocial role t a", "generalaffiliation personage a g"])
    record, _ = read_one(Ere, tmp_path)
    assert [entity["type"] for entity in record["entities"]] == ["TITLE", "PER", "AGE", "TIME"]
    assert len(record["relations"]) == 2
    record, report = read_one(Ere, tmp_path, fillers="title")
    assert (mentions(record), relations(record)) == (["Mayor", "Bo"], [("Mayor", "personalsocial", "Bo")])
    assert listed(report.left_out, "filler") == ["D r1"]
    assert mentions(read_one(Ere, tmp_path, fillers="none")[0]) == ["Bo"]


def test_a_missing_or_ambiguous_argument_is_reported(tmp_path):
    path = write_ere(tmp_path, "D", STORY + " [c PER PRO|He] and [c PER PRO|she].", [*FOUNDED, "physical resident a c"])
    edit(path, '<rel_arg2 entity_id="ent-b" entity_mention_id="b" role="x"/>', "")
    record, report = read_one(Ere, tmp_path)
    assert record["relations"] == []
    assert listed(report.left_out, "names no mention") == ["D r0", "D r1"]


def test_light_ere_in_the_rich_spelling_is_still_light(tmp_path):
    write_ere(tmp_path, "D", STORY, LEADS, kind="rich", annotation="ere/{}.ere.xml")
    assert Ere(tmp_path).plan.options.kind == "light"


def test_fragments_count_from_the_threads_start_and_stay_in_one_split(tmp_path):
    for thread in range(5):
        posts = [
            "<post>First [a PER NAM|Ida] wrote.</post>\n",
            "<post>Unread.</post>\n",
            "<post>[b PER NAM|Bo] too.</post>",
        ]
        plain = [unmark(post)[0] for post in posts]
        name, last = f"ENG_DF_{thread}", len(plain[0] + plain[1])
        write_ere(tmp_path, name, "".join(posts), annotation=f"ere/{{}}_0-{len(plain[0]) - 1}.rich_ere.xml")
        write_ere(tmp_path, name, plain[0] + plain[1] + posts[2], annotation=f"ere/{{}}_{last}-99.rich_ere.xml")
    records, report = read(Ere, tmp_path)
    found = [(record["text"], mentions(record)) for record in records.values() if record["document"] == "ENG_DF_0"]
    assert found == [("First Ida wrote.", ["Ida"]), ("Bo too.", ["Bo"])]
    assert len(listed(report.left_out, "outside the fragment")) == 5
    builder = Ere(tmp_path)
    builder.download_and_prepare()
    assert [counts["documents"] for counts in builder.summary.read.values()] == [3, 1, 1]


def test_a_document_in_two_forms_and_several_releases_is_read_once(tmp_path):
    forms = {"cmptxt": ("{}.cmp.txt", STORY), "mpdfxml": ("{}.mpdf.xml", f"<doc>{STORY}</doc>")}
    for release, gold in [("E29_V1", ["physical resident a b"]), ("E29_V2", FOUNDED), ("R26", [])]:
        for form, (source, text) in forms.items():
            layout = {"annotation": f"ere/{form}/{{}}.rich_ere.xml", "source": f"source/{form}/{source}"}
            write_ere(tmp_path / release, "D", text, gold, **layout)
    record, report = read_one(Ere, tmp_path)
    assert relations(record) == [("The founder", "orgaffiliation", "Pike & Reed")]
    assert len(listed(report.left_out, "further copies")) == 5


def test_other_languages_and_a_release_without_relation_files_are_passed_over(tmp_path):
    for language in ["eng", "spa"]:
        layout = {"annotation": f"{language}/ere/{{}}.rich_ere.xml", "source": f"{language}/source/{{}}.xml"}
        write_ere(tmp_path / "E73", language, STORY, **layout)
    write_ere(tmp_path / "T04", "eng", "[a PER NAM|小明]来了", FOUNDED)
    write(tmp_path / "R26/data/source/N.txt", "Nuggets only.")
    write(tmp_path / "R26/docs/README.txt", "Not a document.")
    record, report = read_one(Ere, tmp_path)
    assert mentions(record) == ["The founder", "Pike & Reed"]
    assert listed(report.left_out, "no ERE annotation") == ["R26/data/source/N.txt"]


def test_light_and_rich_together_need_a_choice(tmp_path):
    write_ere(tmp_path, "D", STORY, FOUNDED)
    write_ere(tmp_path, "D", STORY, LEADS, kind="light")
    with pytest.raises(InputError, match=r"1 light and 1 rich.*option kind"):
        Ere(tmp_path)
    record, report = read_one(Ere, tmp_path, kind="light")
    assert relations(record)[0][1] == "affiliation"
    assert listed(report.left_out, "rich ERE") == ["data/ere/D.rich_ere.xml"]


def test_proxy_reports_follow_the_lists_and_the_rest_is_reported(tmp_path, lists_folder, log):
    lists = {
        "train.list": ["../x/PROXY_1", "../x/PROXY_9"],
        "dev.list": ["../x/PROXY_2"],
        "test.list": ["../x/PROXY_3"],
    }
    write_lists(lists_folder, "ere-light-proxy-yu2015", lists)
    for name in ["PROXY_1", "PROXY_2", "PROXY_3", "fbis_eng_1"]:
        write_ere(tmp_path, name, STORY, LEADS, kind="light")
    assert ids_by_split(f"ere:{tmp_path}") == {"train": ["PROXY_1"], "validation": ["PROXY_2"], "test": ["PROXY_3"]}
    assert "(fbis_eng_1)" in log.text
    assert "lacks (PROXY_9)" in log.text
    assert sum(map(len, ids_by_split(f"ere:{tmp_path}", split="random").values())) == 4


def test_what_is_not_there_is_never_swapped_for_what_is(tmp_path):
    with pytest.raises(InputError, match=r"no English ERE annotation file.*data/ere/.*LDC2023T04"):
        Ere(tmp_path)
    write_ere(tmp_path, "PROXY_1", STORY, FOUNDED)
    with pytest.raises(InputError, match="no light ERE"):
        Ere(tmp_path, kind="light")
    with pytest.raises(InputError, match="only light ERE's proxy reports have a published split"):
        Ere(tmp_path, split="published")
