import json

import pytest

from tests import toy
from tests.browser import needs_chromium
from tests.serving.servers import TOKEN, serving
from tests.serving.tab import new_tab

pytestmark = needs_chromium

TEXT = "Mei runs Norvik today."
MARKUP = "<img src=x onerror=\"document.title='ran'\">"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with new_tab(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def submit(tab, **fields):
    """Fill in the fields, press the button, and return what the page then says."""
    tab.wait_for("byId('about').textContent || byId('status').textContent")
    for name, value in fields.items():
        tab.run(f"byId('{name}').value = {json.dumps(value)}")
    tab.run("byId('extract').click()")
    tab.wait_for("!byId('extract').disabled")
    return tab.run("byId('status').textContent")


def texts_of(tab, selector):
    return tab.run(f"[...document.querySelectorAll('{selector}')].map((each) => each.textContent)")


def test_pasted_text_gets_its_mentions_and_relations_marked(tab, client):
    tab.open(client.url)
    assert submit(tab, text=TEXT).startswith("2 mentions and 1 relation.")
    assert texts_of(tab, "#marked mark") == ["Mei", "Norvik"]
    assert texts_of(tab, "#relations button")[0].endswith("Mei leads → Norvik")
    assert submit(tab, threshold="1") == "2 mentions and 0 relations."
    tab.run("byId('schema').options[0].value = 'other'")
    assert "has no schema 'other'" in submit(tab) and tab.run("byId('result').hidden")


def test_text_stays_text_and_offsets_are_code_points_on_a_narrow_screen(tab, extractor):
    word = "w" * 200
    parts = ["😀😀 ", (f"Bank of 𝒪slo {word}", "ORG"), " and\n", (MARKUP, MARKUP), " </script>"]
    record = toy.record(*parts, relations=[(0, 1, MARKUP)])
    record["entities"].append({"start": 11, "end": 15, "type": "LOC"})
    record["relations"][0]["score"] = 0.5
    extractor.predict = lambda records, **options: [record]
    with serving(extractor) as client:
        tab.open(client.url, width=340)
        submit(tab, text=record["text"])
    assert texts_of(tab, "#marked") == [record["text"]]
    assert texts_of(tab, "#marked .nested") == ["𝒪slo"]
    tab.run("document.querySelector('#relations button').click()")
    assert texts_of(tab, "#marked .chosen") == ["Bank of ", "𝒪slo", f" {word}", MARKUP]
    assert tab.run("document.images.length") == 0
    assert tab.run("[document.documentElement, byId('marked')].every((e) => e.scrollWidth <= e.clientWidth)")


def test_the_page_asks_for_the_token_and_works_with_it(tab, extractor):
    with serving(extractor, token=TOKEN) as client:
        tab.open(client.url)
        tab.wait_for("!byId('token-field').hidden")
        assert submit(tab, text=TEXT, token="wrong") == "That token is wrong."
        assert submit(tab, token=TOKEN).startswith("2 mentions")
