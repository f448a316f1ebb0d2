"""ERE's annotation files. One parser takes the light and the rich spellings, which later editions may mix."""

import re
from typing import Literal

from hf_relx.corpora.ldc.annotation import (
    Annotation,
    Element,
    Mention,
    Quote,
    Relation,
    integer,
    optional,
    parse_xml,
    required,
    text_of,
)
from hf_relx.corpora.ldc.files import File

Kind = Literal["light", "rich"]

ROOT = "deft_ere"

_KIND_OF_TYPE: dict[str, Kind] = {
    "affiliation": "light",
    "social": "light",
    "orgaffiliation": "rich",
    "generalaffiliation": "rich",
    "personalsocial": "rich",
}
_RICH_MARKS = "hoppers | fillers | .//nom_head | .//entity[@specificity] | .//relation_mention[@realis]"
_LIGHT_MARKS = "events | .//relation_mention/arg | @docid"


def kind_of(file: File, root: Element) -> Kind:
    """Whether a file is light or rich ERE: by its relation types, else by its elements, else by its name."""
    for relation in root.iter("relation"):
        if kind := _KIND_OF_TYPE.get(_plain(relation.get("type", ""))):
            return kind
    if root.xpath(_RICH_MARKS):
        return "rich"
    return "rich" if file.path.name.endswith("rich_ere.xml") and not root.xpath(_LIGHT_MARKS) else "light"


def is_chinese(root: Element) -> bool:
    """The parallel releases give a document and its translation one id, and not every layout is known."""
    quoted = "".join(text_of(mention) for mention in root.iter("entity_mention"))
    return len(re.findall("[\u4e00-\u9fff]", quoted)) > len(re.findall("[A-Za-z]", quoted))


def read_ere(file: File, fillers: str) -> Annotation:
    """`fillers` says which of rich ERE's titles, times, ages and the like become mentions: all, title or none."""
    root = parse_xml(file, ROOT)
    annotation = Annotation()
    for entity in root.iter("entity"):
        for mention in entity.iterfind("entity_mention"):
            level = mention.get("noun_type", "").upper()
            head, quoted = mention.find("nom_head"), mention.find("mention_text")
            annotation.mentions.append(
                Mention(
                    id=required(file, mention, "id"),
                    type=required(file, entity, "type").upper(),
                    level=level if level in ("NAM", "NOM", "PRO") else None,
                    extent=_quote(file, mention, (mention.text or "") if quoted is None else text_of(quoted)),
                    head=None if head is None else _quote(file, head, text_of(head)),
                )
            )
    for filler in root.iter("filler"):
        filler_type = required(file, filler, "type").upper()
        if fillers in ("all", filler_type.lower()):
            extent = _quote(file, filler, text_of(filler))
            annotation.mentions.append(
                Mention(_filler_id(required(file, filler, "id")), filler_type, None, extent, None)
            )
    for relation in root.iter("relation"):
        mentions = relation.findall("relation_mention")
        if not mentions:
            annotation.unmentioned.append(required(file, relation, "id"))
        subtype = _plain(relation.get("subtype", ""))
        for mention in mentions:
            first, second = _arguments(mention)
            annotation.relations.append(
                Relation(
                    id=required(file, mention, "id"),
                    type=_plain(required(file, relation, "type")),
                    subtype="employmentmembership" if subtype == "employment" else subtype or None,
                    first=first,
                    second=second,
                )
            )
    return annotation


def _plain(name: str) -> str:
    return re.sub(r"(?<=\w)[-_ ]+(?=\w)", "", name.strip().lower())


def _filler_id(name: str) -> str:
    """Ids are opaque, so nothing says that a filler's differs from every mention's."""
    return f"filler {name}"


def _quote(file: File, element: Element, text: str) -> Quote:
    offset = integer(file, element, "offset")
    return Quote(offset, offset + integer(file, element, "length"), text)


def _arguments(mention: Element) -> list[str | None]:
    light = mention.findall("arg")
    arguments = light if len(light) == 2 else [mention.find("rel_arg1"), mention.find("rel_arg2")]
    return [None if argument is None else _argument_id(argument) for argument in arguments]


def _argument_id(argument: Element) -> str | None:
    filler = optional(argument, "filler_id")
    return optional(argument, "entity_mention_id") or (filler and _filler_id(filler))
