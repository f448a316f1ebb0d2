import re
import runpy
from pathlib import Path

from tests.corpora.samples import read, triples, write

PAGE = Path(__file__).parents[2] / "docs" / "corpora.md"


def test_the_converter_that_opens_the_page_writes_records(tmp_path, monkeypatch):
    example = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(write(tmp_path / "converter.py", example)))
    assert triples(read("train.jsonl")[0]) == [("Ida Voss", "leads", "Pike & Reed")]
