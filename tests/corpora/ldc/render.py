"""Write invented documents in the LDC's formats. Offsets follow the formats' rules and owe nothing to the readers.

A mention is marked `[id TYPE LEVEL|its text, with the {head} in braces]`. Mentions nest, and the level FILLER makes
a rich ERE filler. A relation is `"type subtype first second"`.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

_MARK = re.compile(r"\[(\S+) (\S+) (\w+)\||[\]{}]")


@dataclass
class Marked:
    id: str
    type: str
    level: str
    extent: list[int]
    head: list[int]


def unmark(marked: str) -> tuple[str, list[Marked]]:
    source, mentions, open_mentions, position = "", [], [], 0
    for mark in _MARK.finditer(marked):
        source += marked[position : mark.start()]
        position = mark.end()
        if mark[1]:
            mentions.append(Marked(mark[1], mark[2], mark[3], [len(source)], []))
            open_mentions.append(mentions[-1])
        elif mark[0] == "]":
            open_mentions.pop().extent.append(len(source))
        else:
            open_mentions[-1].head.append(len(source))
    return source + marked[position:], mentions


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_bytes().decode()
    assert old in text
    write(path, text.replace(old, new))


def sgm(name: str, body: str) -> str:
    return (
        f'<DOC>\n<DOCID> {name} </DOCID>\n<DOCTYPE SOURCE="invented"> STORY </DOCTYPE>\n'
        f"<DATETIME> 2001-02-03 </DATETIME>\n<BODY>\n<TEXT>\n{body}\n</TEXT>\n</BODY>\n</DOC>\n"
    )


def write_ace(root: Path, name: str, body: str, relations=(), *, folder="English/nw/adj", extra="") -> Path:
    """Returns the annotation file. `extra` is further XML for it."""
    source, mentions = unmark(sgm(name, body))

    def charseq(span):
        start, end = (len(re.sub("<[^>]*>", "", source[:offset])) for offset in span)
        # The source's own escapes stay as they are, and a bare "&" gains one.
        text = re.sub("&(?!#|amp;|lt;)", "&amp;", re.sub("<[^>]*>", "", source[slice(*span)]).replace("&AMP;", "&"))
        return f'<charseq START="{start}" END="{end - 1}">{text}</charseq>'

    lines = [
        f'<entity ID="E-{mention.id}" TYPE="{mention.type}" SUBTYPE="Group" CLASS="SPC">\n'
        f'<entity_mention ID="{mention.id}" TYPE="{mention.level}">\n<extent>{charseq(mention.extent)}</extent>\n'
        f"<head>{charseq(mention.head or mention.extent)}</head>\n</entity_mention>\n</entity>"
        for mention in mentions
    ]
    for number, (kind, subtype, first, second) in enumerate(map(str.split, relations)):
        lines.append(
            f'<relation ID="R{number}" TYPE="{kind}" SUBTYPE="{subtype}" MODALITY="Asserted" TENSE="Past">\n'
            f'<relation_argument REFID="E-{first}" ROLE="Arg-1"/><relation_argument REFID="E-{second}" ROLE="Arg-2"/>\n'
            f'<relation_mention ID="r{number}" LEXICALCONDITION="Verbal">\n'
            f'<relation_mention_argument REFID="{second}" ROLE="Arg-2"/>\n'
            f'<relation_mention_argument REFID="{first}" ROLE="Arg-1"/>\n</relation_mention>\n</relation>'
        )
    content = "\n".join([*lines, extra])
    write(root / "data" / folder / f"{name}.sgm", source)
    return write(
        root / "data" / folder / f"{name}.apf.xml",
        '<?xml version="1.0"?>\n<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">\n'
        f'<source_file URI="{name}.sgm" TYPE="text">\n<document DOCID="{name}">\n{content}\n'
        f"</document>\n</source_file>\n",
    )


def write_ere(root: Path, name: str, marked: str, relations=(), *, kind="rich", annotation=None, source=None) -> Path:
    """Returns the annotation file. `annotation` and `source` are paths under `data`, with {} for the name."""
    text, mentions = unmark(marked)
    rich = kind == "rich"

    def place(span):
        return f'source="{name}" offset="{span[0]}" length="{span[1] - span[0]}"'

    entities, fillers, related = [], [], []
    for mention in mentions:
        inside = escape(text[slice(*mention.extent)])
        if mention.level == "FILLER":
            fillers.append(f'<filler id="{mention.id}" type="{mention.type}" {place(mention.extent)}>{inside}</filler>')
            continue
        if rich:
            inside = f"<mention_text>{inside}</mention_text>"
        if rich and mention.head:
            inside += f"<nom_head {place(mention.head)}>{escape(text[slice(*mention.head)])}</nom_head>"
        entities.append(
            f'<entity id="ent-{mention.id}" type="{mention.type}">\n<entity_mention id="{mention.id}" '
            f'noun_type="{mention.level}" {place(mention.extent)}>{inside}</entity_mention>\n</entity>'
        )
    filler_ids = {mention.id for mention in mentions if mention.level == "FILLER"}

    def argument(number, target):
        reference = "filler_id" if target in filler_ids else f'entity_id="ent-{target}" entity_mention_id'
        return (
            f'<rel_arg{number} {reference}="{target}" role="x"/>' if rich else f'<arg type="x" {reference}="{target}"/>'
        )

    for number, (relation_type, subtype, first, second) in enumerate(map(str.split, relations)):
        related.append(
            f'<relation id="R{number}" type="{relation_type}" subtype="{subtype}">\n<relation_mention id="r{number}">'
            f"{argument(1, first)}{argument(2, second)}<trigger/></relation_mention>\n</relation>"
        )
    parts = {"entities": entities, "fillers": fillers, "relations": related}
    content = "".join("\n".join([f"<{tag}>", *items, f"</{tag}>\n"]) for tag, items in parts.items() if items)
    write(root / "data" / (source or "source/{}.txt").format(name), text)
    return write(
        root / "data" / (annotation or ("ere/{}.rich_ere.xml" if rich else "ere/{}.ere.xml")).format(name),
        f'<?xml version="1.0" encoding="UTF-8"?>\n<deft_ere {"doc_id" if rich else "docid"}="{name}">\n'
        f"{content}{'<hoppers/>' if rich else '<events/>'}\n</deft_ere>\n",
    )


def write_lists(folder: Path, subfolder: str, lists: dict[str, list[str]]) -> None:
    for name, ids in lists.items():
        write(folder / subfolder / name, "".join(f"{line}\n" for line in ids))
