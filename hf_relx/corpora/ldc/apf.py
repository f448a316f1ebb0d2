"""ACE's annotation files (APF)."""

from hf_relx.corpora.ldc.annotation import (
    Annotation,
    Element,
    Mention,
    Quote,
    Relation,
    fault,
    integer,
    optional,
    parse_xml,
    required,
    text_of,
)
from hf_relx.corpora.ldc.files import File

ROOT = "source_file"


def read_apf(file: File) -> Annotation:
    root = parse_xml(file, ROOT)
    annotation = Annotation()
    for entity in root.iter("entity"):
        for mention in entity.iterfind("entity_mention"):
            if (extent := _quote(file, mention, "extent")) is None:
                raise fault(file, mention, "has no <extent> with a <charseq>")
            annotation.mentions.append(
                Mention(
                    id=required(file, mention, "ID"),
                    type=required(file, entity, "TYPE"),
                    level=optional(mention, "TYPE"),
                    extent=extent,
                    head=_quote(file, mention, "head"),
                )
            )
    for relation in root.iter("relation"):
        mentions = relation.findall("relation_mention")
        if not mentions:
            annotation.unmentioned.append(required(file, relation, "ID"))
        for mention in mentions:
            # Arguments come in any order, and those with other roles are times.
            by_role = {part.get("ROLE"): optional(part, "REFID") for part in mention.iter("relation_mention_argument")}
            annotation.relations.append(
                Relation(
                    id=required(file, mention, "ID"),
                    type=required(file, relation, "TYPE"),
                    subtype=optional(relation, "SUBTYPE"),
                    first=by_role.get("Arg-1"),
                    second=by_role.get("Arg-2"),
                )
            )
    return annotation


def _quote(file: File, mention: Element, part: str) -> Quote | None:
    if (characters := mention.find(f"{part}/charseq")) is None:
        return None
    # END is the last character.
    return Quote(integer(file, characters, "START"), integer(file, characters, "END") + 1, text_of(characters))
