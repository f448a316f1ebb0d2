import pytest
from lxml import html

from hf_relx.evaluation import report
from hf_relx.evaluation.scorer import match
from tests.browser import needs_chromium, result_in_browser
from tests.evaluation.records import SPANS, record

MARKUP = '"><script>document.title="ran"</script><img src=x> &amp; {{ 7 }}'
GOLD = [record((0, 1, "met"), (0, 3, "at"), id="a"), record((1, 3, "at"), (0, 2, "met"), id="b")]
PREDICTED = [record((0, 1, "met", 0.95), (0, 3, "met", 0.6), id="a"), record((3, 1, "at", 0.8), id="b")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report é.html"


def written(path, matchings, title="Pike", **options):
    report.write_report(path, matchings, title=title, **options)
    return html.fromstring(path.read_bytes())


def test_the_page_holds_scores_plots_and_ranked_errors_and_loads_nothing(path):
    page = written(path, {"test": match(GOLD, PREDICTED)})
    assert page.xpath("//dt[.='micro-F1']/../dd/text()") == ["28.57", "0.00 to 50.00"]
    assert len(page.xpath("//svg[polyline]")) == len(page.xpath("//table")) == 2
    assert page.xpath("//li/@data-kind") == ["wrong direction", "wrong type", "missed"]
    assert page.xpath("string(//li[1]/p)") == GOLD[1]["text"]
    assert [(mark.get("class"), mark.text) for mark in page.xpath("//li[1]//mark")] == [
        ("tail", "Bob"),
        ("head", "Pike"),
    ]
    assert not page.xpath("//*[@src or @href]")


def test_the_page_shows_both_figures_and_names_mention_errors(path):
    found = record((0, 1, "met", 0.9), id="a", spans=[(0, 3), (8, 15)])
    raw = match(GOLD[:1], [found], strict=True)
    page = written(path, {"test": match(GOLD[:1], GOLD[:1])}, end_to_end={"test": raw})
    assert page.xpath("//h2/text()") == ["test, with gold mentions", "test, from raw text"]
    assert page.xpath("//dt[.='micro-F1']/../dd/text()") == ["100.00", "0.00"]
    assert page.xpath("//dt[.='mention F1']/../dd/text()") == ["33.33"]
    assert page.xpath("//li/@data-kind") == ["wrong mention", "missed mention", "missed mention"]
    assert [" ".join(note.text_content().split()) for note in page.find_class("mention-error")] == [
        "Where the model has Bob and (PER), gold has Bob (PER).",
        "Where gold has Bob (PER), the model has Bob and (PER).",
        "Where gold has Pike (ORG), the model has no mention.",
    ]


def test_users_text_labels_and_ids_stay_text(path):
    hostile = record((0, 1, MARKUP), id=MARKUP, text=f"Ida met {MARKUP}", spans=[(0, 3), (8, 8 + len(MARKUP))])
    page = written(path, dict.fromkeys([MARKUP, "b"], match([hostile], [], protocol=[MARKUP])), title=MARKUP)
    assert len(page.xpath("//script")) == 1
    assert not page.xpath("//img")
    for place in ("//title", "//h1", "//nav//a", "//th[@scope]", "//mark[@class='tail']", "//*[@class='id']"):
        assert page.xpath(f"string({place})") == MARKUP


@pytest.mark.parametrize(
    ("gold", "predicted"), [([], []), (GOLD, GOLD), (GOLD, []), ([record()], [record((0, 1, "met", 12))])]
)
def test_a_page_is_written_without_errors_scores_or_relations(path, gold, predicted):
    assert written(path, {"test": match(gold, predicted)}).xpath("//h3[.='Errors']")


def test_only_listed_errors_are_explained_by_the_predictions_own_indexes(path, monkeypatch):
    monkeypatch.setattr(report, "MAX_LISTED_ERRORS", 2)
    predicted, calls = record((3, 2, "met", 0.9), (3, 1, "met", 0.8), spans=SPANS[::-1]), []

    def explain(*arguments):
        calls.append(arguments)
        return [(4, 7, 2.0), (12, 15, -1.0)]

    page = written(path, {"test": match([record((1, 3, "at"))], [predicted])}, explain=explain)
    assert calls == [(predicted, 3, 2), (predicted, 2, 0)]
    assert "lists 2 of 3 errors" in page.text_content()
    shaded = [(span.text, span.get("class"), span.get("style")) for span in page.xpath("//li[1]/p/span")]
    assert shaded == [("met", "toward", "--share: 1.0"), ("and", "against", "--share: 0.5")]


def test_a_pair_that_the_model_never_saw_is_not_explained(path):
    matching = match([record((0, 3, "at"), (1, 1, "is"))], [record(spans=SPANS[:2])])
    assert len(written(path, {"test": matching}, explain=lambda *_: pytest.fail("called")).xpath("//li")) == 2


def test_a_failure_keeps_the_earlier_report(path):
    path.write_text("earlier")
    with pytest.raises(UnicodeEncodeError):
        written(path, {"test": match(GOLD, PREDICTED)}, title="\ud800")
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "earlier")]


DRIVER = """
const [errors, otherSplit] = document.querySelectorAll(".errors");
const visible = list => [...list.querySelectorAll("li")].filter(li => li.offsetHeight).map(li => li.dataset.kind);
function choose(name, label) {
  const select = errors.querySelector(`select[name=${name}]`);
  select.value = [...select.options].find(option => option.text.startsWith(label)).value;
  select.dispatchEvent(new Event("change", {bubbles: true}));
  return [visible(errors), errors.querySelector("output").value, visible(otherSplit).length];
}
return [choose("type", "at"), choose("type", "met"), choose("kind", "missed"), choose("type", '">'), document.title];
"""


@needs_chromium
def test_the_filters_work_in_a_browser(path):
    matching = match([*GOLD, record((0, 1, MARKUP))], PREDICTED)
    written(path, {"test_a": matching, "test_b": matching})
    assert result_in_browser(path, DRIVER) == [
        [["wrong direction", "wrong type"], "2", 4],
        [["wrong type", "missed"], "2", 4],
        [["missed"], "1", 4],
        [["missed"], "1", 4],
        "Pike",
    ]
