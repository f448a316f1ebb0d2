import os
import subprocess
import sys
from pathlib import Path

import pytest
from datasets import load_dataset

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.ldc.ace2005 import Ace2005
from hf_relx.data.errors import InputError
from hf_relx.data.schema import Schema
from tests.corpora.ldc.reading import heads, ids_by_split, listed, mentions, read, read_one, relations, sentences
from tests.corpora.ldc.render import edit, write, write_ace

STORY = "[a PER NAM|Ida Voss] runs [b ORG NAM|Pike &amp; Reed]\nin [c GPE NAM|Oslo]."
RUNS = ["ORG-AFF Employment a b"]


def test_offsets_skip_tags_count_escapes_in_full_and_end_inclusively(tmp_path):
    folder = tmp_path / "nw" / "adj"
    write(
        folder / "D.sgm",
        "<DOC>\n<DOCID> DEMO_1 </DOCID>\n<BODY>\n<TEXT>\nIda Voss runs Pike &amp; Reed\nin Oslo.\n"
        "</TEXT>\n</BODY>\n</DOC>\n",
    )
    spans = [(12, 19, "Ida Voss"), (26, 40, "Pike &amp; Reed"), (45, 48, "Oslo")]
    entities = "".join(
        f'<entity TYPE="ORG"><entity_mention ID="{start}" TYPE="NAM"><extent><charseq START="{start}" END="{end}">'
        f"{text}</charseq></extent></entity_mention></entity>"
        for start, end, text in spans
    )
    write(folder / "D.apf.xml", f"<source_file><document>{entities}</document></source_file>")
    record, report = read_one(Ace2005, tmp_path)
    assert record["text"] == "DEMO_1\n\nIda Voss runs Pike & Reed\nin Oslo."
    assert mentions(record) == ["Ida Voss", "Pike & Reed", "Oslo"]
    assert report.adjusted == report.left_out == {}


def test_the_outside_sample(public_corpora):
    [record] = open_corpus(f"ace2005:{public_corpora / 'apf-sample'}", {"labels": "fine"}).records("train")
    assert mentions(record) == ["Man", "a man", "the hill with a telescope"]
    assert heads(record) == ["Man", "man", "hill"]
    assert [(entity["type"], entity["level"]) for entity in record["entities"]] == [("PER", "NOM")] * 2 + [
        ("LOC", "NOM")
    ]
    assert record["relations"] == [{"head": 1, "tail": 2, "type": "PHYS.Located", "symmetric": True}]
    assert sentences(record)[-2:] == ["Man seen with telescope!", "I saw a man on the hill with a telescope."]


@pytest.mark.parametrize(("labels", "count"), [("coarse", 11), ("fine", 32)])
def test_label_counts_are_the_papers(tmp_path, labels, count):
    write_ace(tmp_path, "D", STORY, RUNS)
    corpus = open_corpus(f"ace2005:{tmp_path}", {"labels": labels})
    assert len(Schema("ace", corpus.relation_types, corpus.symmetric).labels) == count
    assert {name.split(".")[0] for name in corpus.symmetric} == {"PHYS", "PER-SOC"}
    assert f"{labels} labels" in corpus.protocol


def test_escapes_bare_ampersands_and_a_repeated_sentence_move_nothing(tmp_path):
    body = "A & B &amp; C &AMP; D &#8226; said so. Ida left. Ida left. [a PER NAM|Ida] left [b ORG NAM|R&D &AMP; Co]."
    write_ace(tmp_path, "D", body)
    record, report = read_one(Ace2005, tmp_path)
    assert record["text"].endswith("A & B & C & D • said so. Ida left. Ida left. Ida left R&D & Co.")
    assert record["entities"][0]["start"] == record["text"].rindex("Ida")
    assert mentions(record) == ["Ida", "R&D & Co"]
    assert not report.adjusted


def test_every_domains_markup(tmp_path):
    body = (
        "<HEADLINE>\n[a GPE NAM|Oslo] tips\n</HEADLINE><POST>\n<POSTER> [b PER NAM|kit] </POSTER>\n"
        "<POSTDATE> today </POSTDATE><SUBJECT> Re: tips </SUBJECT>\n"
        '<QUOTE PREVIOUSPOST="\n&gt; quoted words\n&gt; vanish\n"/>\n'
        "Ask [c PER NOM|the <ANNOTATION>old</ANNOTATION>\n{guide}] first\n\nThen go\n</POST>"
        "<TURN>\n<SPEAKER> HOST </SPEAKER>\nwell hello\n</TURN><ENDTIME> late </ENDTIME>"
    )
    write_ace(tmp_path, "D", body)
    record, _ = read_one(Ace2005, tmp_path)
    assert sentences(record)[3:] == (
        ["Oslo tips", "kit", "today", "Re: tips", "Ask the old\nguide first", "Then go", "HOST", "well hello", "late"]
    )
    assert heads(record) == ["Oslo", "kit", "guide"]


def test_the_text_is_never_rewritten_and_a_mention_may_end_inside_a_word(tmp_path):
    text = "The U.S.-led force met Acme Inc. ____ Write to jo. smith@mail.example now."
    write_ace(tmp_path, "D", text.replace("U.S.", "[a GPE NAM|U.S.]").replace("jo. smith@", "[b PER NAM|jo. smith]@"))
    record, _ = read_one(Ace2005, tmp_path)
    assert record["text"].endswith(text)
    assert mentions(record) == ["U.S.", "jo. smith"]


def test_nested_extents_and_a_second_argument_that_comes_first(tmp_path):
    write_ace(tmp_path, "D", "[a PER NOM|[b ORG NAM|Acme]'s {vice chief}] spoke.", ["ORG-AFF Employment a b"])
    record, _ = read_one(Ace2005, tmp_path)
    assert heads(record) == ["Acme", "vice chief"]
    assert relations(record) == [("Acme's vice chief", "ORG-AFF", "Acme")]


def test_two_mentions_with_one_span_keep_their_own_relations(tmp_path):
    write_ace(tmp_path, "D", "[a PER NAM|[b PER NAM|Ida]] met [c PER NAM|Bo].", ["PER-SOC Family a c", "PHYS Near b c"])
    record, _ = read_one(Ace2005, tmp_path)
    assert mentions(record) == ["Ida", "Ida", "Bo"]
    assert [relation["head"] for relation in record["relations"]] == [0, 1]


def test_repeats_merge_but_other_labels_on_the_pair_and_self_relations_stay(tmp_path):
    gold = [
        "PHYS Located a c",
        "PHYS Near c a",
        "GEN-AFF Org-Location a c",
        "GEN-AFF Org-Location c a",
        "PHYS Near a a",
    ]
    write_ace(tmp_path, "D", STORY, gold)
    record, report = read_one(Ace2005, tmp_path)
    assert [(item["head"], item["type"], item["tail"]) for item in record["relations"]] == [
        (0, "PHYS", 2),
        (0, "GEN-AFF", 2),
        (2, "GEN-AFF", 0),
        (0, "PHYS", 0),
    ]
    assert listed(report.adjusted, "merged") == ["D r1"]
    assert len(read_one(Ace2005, tmp_path, labels="fine")[0]["relations"]) == 5


def test_times_values_names_events_and_metonymy_give_no_example(tmp_path):
    characters = '<charseq START="2" END="2">D</charseq>'
    extra = (
        f'<timex2 ID="T"><timex2_mention ID="t"><extent>{characters}</extent></timex2_mention></timex2>'
        f'<value ID="V" TYPE="Crime"><value_mention ID="v"><extent>{characters}</extent></value_mention></value>'
        f'<entity ID="E" TYPE="PER"><entity_attributes><name>{characters}</name></entity_attributes></entity>'
        '<relation ID="M" TYPE="METONYMY"><relation_argument REFID="E-a" ROLE="Arg-1"/></relation><event ID="EV"/>'
    )
    path = write_ace(tmp_path, "D", STORY, RUNS, extra=extra)
    edit(path, '"Verbal">', '"Verbal"><relation_mention_argument REFID="t" ROLE="Time-Within"/>')
    write(path.with_name("D.ag.xml"), "<not even XML")
    record, report = read_one(Ace2005, tmp_path)
    assert len(record["entities"]) == 3
    assert relations(record) == [("Ida Voss", "ORG-AFF", "Pike & Reed")]
    assert listed(report.left_out, "METONYMY") == ["D M"]


def test_no_break_falls_in_a_mention_or_between_arguments_unless_asked(tmp_path):
    body = "[a PER NAM|Ida] sang. It was in [b GPE NAM|Oslo]. Then [c ORG NAM|Wow! Great Shoes] closed."
    write_ace(tmp_path, "D", body, ["PHYS Located a b"])
    joined, _ = read_one(Ace2005, tmp_path)
    assert sentences(joined)[3:] == ["Ida sang. It was in Oslo.", "Then Wow! Great Shoes closed."]
    apart, _ = read_one(Ace2005, tmp_path, join_sentences=False, max_intervening=3)
    assert sentences(apart)[3:] == ["Ida sang.", "It was in Oslo.", "Then Wow! Great Shoes closed."]
    assert relations(apart) == [("Ida", "PHYS", "Oslo")]
    assert apart["pairs"] == [], "the gold relation is a miss, and must not choose a candidate"
    assert "sentences not joined" in open_corpus(f"ace2005:{tmp_path}", {"join_sentences": False}).protocol


def test_the_limit_on_mentions_between_applies_to_negatives_only(tmp_path):
    body = " and ".join(f"[m{number} PER NAM|Bo]" for number in range(7)) + " left. Then [n PER NAM|Al] came."
    write_ace(tmp_path, "D", body, ["PER-SOC Family m6 m0"])
    corpus = open_corpus(f"ace2005:{tmp_path}", {"max_intervening": 3})
    [record] = corpus.records("train")
    near = [[first, second] for first in range(7) for second in range(first + 1, min(first + 5, 7))]
    assert record["pairs"] == sorted([*near, [0, 6]])
    assert any("at most 3 mentions between" in phrase for phrase in corpus.protocol)
    assert "pairs" not in next(open_corpus(f"ace2005:{tmp_path}").records("train"))


def test_between_is_measured_from_head_to_head(tmp_path):
    write_ace(
        tmp_path, "D", "[a PER NOM|The {man} from [b GPE NAM|Oslo]] met [c PER NOM|the [d ORG NAM|Acme] {chief}]."
    )
    record, _ = read_one(Ace2005, tmp_path, max_intervening=0)
    assert [[heads(record)[index] for index in pair] for pair in record["pairs"]] == [
        ["man", "Oslo"],
        ["chief", "Acme"],
    ]


def test_domains_make_the_splits_and_what_is_in_none_is_reported(tmp_path, lists_folder, log):
    write(lists_folder / "ace05-bc-pm13" / "bc1.files", "bc_b\nbc_absent\n")
    for name in ["bn_a", "nw_a", "bc_a", "bc_b", "bc_c", "cts_a", "wl_a.1-x_2005.01", "un_a"]:
        write_ace(tmp_path, name, STORY, RUNS, folder=f"English/{name.split('_')[0]}/adj")
    write_ace(tmp_path, "foreign", STORY, folder="Arabic/nw/adj")
    assert ids_by_split(f"ace2005:{tmp_path}") == {
        "train": ["bn_a", "nw_a"],
        "validation": ["bc_a"],
        "test_bc": ["bc_b"],
        "test_cts": ["cts_a"],
        "test_wl": ["wl_a.1-x_2005.01"],
    }
    assert "left out 2 documents that are in no list of the published split (bc_c; un_a)" in log.text
    assert "listed documents that this copy lacks (bc_absent)" in log.text
    by_chance = ids_by_split(f"ace2005:{tmp_path}", split="random")
    assert {split: len(ids) for split, ids in by_chance.items()} == {"train": 6, "validation": 1, "test": 1}


def test_files_outside_the_releases_folders_are_placed_by_their_ids(tmp_path):
    for name in ["CNN_ENG_19990101_000000.1", "fsh_00001"]:
        write_ace(tmp_path, name, STORY, folder="")
    assert ids_by_split(f"ace2005:{tmp_path}") == {"train": ["CNN_ENG_19990101_000000.1"], "test_cts": ["fsh_00001"]}


def test_one_pass_is_read(tmp_path):
    for name in ["fp1", "fp2", "adj", "timex2norm"]:
        write_ace(tmp_path, "D", f"[a PER NAM|{name}]", folder=f"English/nw/{name}")
    write_ace(tmp_path, "E", STORY, folder="English/nw/timex2norm")
    record, report = read_one(Ace2005, tmp_path)
    assert mentions(record) == ["adj"]
    assert listed(report.left_out, "other passes") == ["E"]
    assert mentions(read(Ace2005, tmp_path, annotation_pass="timex2norm")[0]["D"]) == ["timex2norm"]


def test_a_copy_without_adj_says_which_pass_it_read_and_a_requested_pass_is_never_swapped(tmp_path, log):
    write_ace(tmp_path, "D", STORY, folder="English/nw/timex2norm")
    corpus = open_corpus(f"ace2005:{tmp_path}")
    assert corpus.options["annotation_pass"] == "timex2norm"
    assert "ACE 2005, timex2norm pass" in corpus.protocol
    assert "lacks the papers' adj pass" in log.text
    with pytest.raises(InputError, match="no adj folder; annotation_pass can be timex2norm"):
        Ace2005(tmp_path, annotation_pass="adj")


def test_a_partial_copy_reports_files_that_lack_their_partner(tmp_path):
    write_ace(tmp_path, "D", STORY)
    write_ace(tmp_path, "E", STORY).unlink()
    write_ace(tmp_path, "F", STORY).with_name("F.sgm").unlink()
    _, report = read_one(Ace2005, tmp_path)
    assert report.left_out == {
        "source files with no annotation file": ["data/English/nw/adj/E.sgm"],
        "annotation files with no source file": ["data/English/nw/adj/F.apf.xml"],
    }


def test_no_documents_is_an_error_that_shows_the_layout(tmp_path):
    with pytest.raises(InputError, match=r"data/English/\{bc,bn"):
        open_corpus(f"ace2005:{tmp_path}")


@pytest.mark.parametrize(
    "options",
    [{"labels": "all"}, {"max_intervening": -1}, {"max_intervening": "few"}, {"split": "dev"}, {"kind": "rich"}],
)
def test_bad_options_are_named(tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        Ace2005(tmp_path, **options)


def test_the_script_reads_accents_in_an_ascii_locale_with_no_shell_or_java(tmp_path):
    for domain in ["nw", "cts", "wl"]:
        write_ace(tmp_path, domain, "Café déjà vu: [a PER NAM|Zoë] left.", folder=f"English/{domain}/adj")
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PATH": ""}
    script = Path(__file__).parents[3] / "dataset_scripts" / "ace2005.py"
    done = subprocess.run(
        [sys.executable, script, tmp_path / "data", "--output", tmp_path / "out", "--max_intervening", "3"],
        env={**os.environ, **locale, "HF_DATASETS_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert "ace2005, train: read 1 documents, 1 mentions" in done.stderr
    splits = load_dataset(str(tmp_path / "out"))
    assert list(splits) == ["train", "test_cts", "test_wl"]
    assert mentions(splits["test_wl"][0]) == ["Zoë"]
    assert splits["test_wl"][0]["pairs"] == []
