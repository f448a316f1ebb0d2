"""Records written as marked-up text, for the tests of triples and graphs."""

import re

from hf_relx.corpora.files.table_writer import write_table
from hf_relx.graphs.triples import TripleTable

_MENTION = re.compile(r"\{(.*?)\|(\w*)\}", re.DOTALL)
# Each of these has broken some reader or writer.
AWKWARD_NAMES = [
    'Pike, "Reed" & Sons; Ltd\\',
    "two\nlines\r\nand\ra\ttab",
    "</script><!--<svg onload=\"document.title='ran'\">]]> &",
    "=1+1",
    "'=quoted",
    "Ærø 北京\u2028😀",
    "NA",
    "007",
]


def record(marked, *relations, id="d1", **fields):
    """record("{Ida|PER} runs {Pike|ORG}.", (0, "runs", 1, 0.9)). The score is optional."""
    text, entities = "", []
    pieces = _MENTION.split(marked)
    for before, words, kind in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        text += before
        entities.append({"start": len(text), "end": len(text + words)} | ({"type": kind} if kind else {}))
        text += words
    rows = [dict(zip(("head", "type", "tail", "score"), relation, strict=False)) for relation in relations]
    return {"id": id, "text": text + pieces[-1], "entities": entities, "relations": rows, **fields}


def fact(head, tail="Oslo", id="d1", relation="in", score=0.5, head_type="ORG"):
    return record(f"{{{head}|{head_type}}} is in {{{tail}|LOC}}.", (0, relation, 1, score), id=id)


def awkward_records():
    return [fact(name, id=name, relation=f"{name} of") for name in AWKWARD_NAMES]


def written(records, path):
    table = TripleTable()
    write_table(path, table.columns, table.rows(records))
    return path
