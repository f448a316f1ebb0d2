"""One UIMA CAS as INCEpTION writes it: span layers give the mentions, and relation layers the relations."""

import json
import warnings
from functools import lru_cache
from typing import Any

import cassis

from hf_relx.corpora.files.json_items import parse_json
from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.linking import Annotations, first_label
from hf_relx.corpora.kit.offsets import Quote, Ruler

_ANNOTATION = "uima.tcas.Annotation"
# Tokens, sentences, syntax and INCEpTION's own bookkeeping.
_BUILT_IN = ("uima.", "de.tudarmstadt.ukp.", "org.dkpro.")
_HEAD, _TAIL = "Governor", "Dependent"
_load_type_system = lru_cache(maxsize=1)(cassis.load_typesystem)


def cas_fields(
    content: str,
    type_system: str | None,
    layers: list[str] | None,
    features: list[str] | None,
    place: str,
    report: Report,
) -> Fields:
    cas = _load(content, type_system)
    if unknown := set(layers or ()) - {kind.short_name for kind in cas.typesystem.get_types()}:
        raise Fault(f"it has no layer {min(unknown)!r}")
    chosen = [item for item in cas.select(_ANNOTATION) if _is_read(item.type, layers)]
    chosen.sort(key=lambda item: (item.begin or 0, item.end or 0, item.xmiID))
    arrows = [item for item in chosen if item.type.get_feature(_HEAD)]
    # A relation layer may also be attached to tokens.
    ends = [end for arrow in arrows for side in (_HEAD, _TAIL) if (end := arrow.get(side)) is not None]
    spans = {item.xmiID: item for item in (*chosen, *ends) if not item.type.get_feature(_HEAD)}
    found, ruler = Annotations(report), Ruler(cas.sofa_string or "")
    for name, span in spans.items():
        labels = _labels(span, features) if _is_read(span.type, layers) else []
        with found.reading_mention(name, f"{place}, annotation {name}"):
            start, end = ruler.span(Quote(span.get("begin") or 0, span.get("end") or 0))
            found.add_mention(name, {"start": start, "end": end, "type": first_label(labels, report)})
        for feature in span.type.all_features:
            if feature.rangeType.name == "uima.cas.FSArray":
                report.left_out.count("slots of link features", len(getattr(span.get(feature.name), "elements", ())))
    for arrow in arrows:
        labels = _labels(arrow, features)
        with report.at(f"{place}, annotation {arrow.xmiID}", "relation"):
            if not labels:
                raise Fault("the relation has no label")
            for label in labels:
                found.relate(getattr(arrow.get(_HEAD), "xmiID", None), getattr(arrow.get(_TAIL), "xmiID", None), label)
    return {"text": ruler.text, **found.fields()}


def _load(content: str, type_system: str | None) -> Any:
    is_xmi = content.lstrip().startswith("<")
    if is_xmi and type_system is None:
        raise Fault("an XMI file needs the TypeSystem.xml that was exported with it, in its folder")
    parsed = None if is_xmi else parse_json(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            # cassis would go on with an offset that lies outside the text or inside a character.
            warnings.filterwarnings("error", "Not mapping external offset")
            if is_xmi:
                return cassis.load_cas_from_xmi(content.lstrip(), _load_type_system(type_system))
            return cassis.load_cas_from_json(json.dumps(_with_types(parsed)))
    except Exception as error:  # cassis checks nothing, so a faulty file can raise anything
        raise Fault(f"not a usable UIMA CAS ({type(error).__name__}: {error!s:.200})") from None


def _with_types(cas: Any) -> Any:
    """CAS JSON may leave out its type system and its views, which cassis needs. Its annotations show them."""
    if cas.get("%TYPES"):
        return cas
    items, types = cas["%FEATURE_STRUCTURES"], {}  # type: ignore[var-annotated]
    for item in (item for item in items if not item["%TYPE"].startswith("uima.")):
        kind = types.setdefault(item["%TYPE"], {"%SUPER_TYPE": _ANNOTATION if "@sofa" in item else "uima.cas.TOP"})
        for name, value in item.items():
            if name[0] != "%" and name not in ("@sofa", "begin", "end"):
                kind[name.lstrip("@#")] = {"%RANGE": "uima.cas.String" if isinstance(value, str) else "uima.cas.TOP"}
    views = {"_InitialView": {"%MEMBERS": [item["%ID"] for item in items if "@sofa" in item]}}
    return {**cas, "%TYPES": types, "%VIEWS": cas.get("%VIEWS") or views}


def _is_read(kind: Any, layers: list[str] | None) -> bool:
    # DKPro has a subtype of NamedEntity for each usual label.
    names = {kind.short_name, kind.supertype.short_name}
    if layers is not None:
        return not names.isdisjoint(layers)
    is_chain_link = kind.get_feature("referenceRelation")
    return "NamedEntity" in names or not (kind.name.startswith(_BUILT_IN) or is_chain_link)


def _labels(item: Any, features: list[str] | None) -> list[str]:
    """A layer that has no feature of strings is its own label."""
    kinds = ("uima.cas.String", "uima.cas.StringArray")
    own = [feature.name for feature in item.type.all_features if feature.rangeType.name in kinds]
    # cassis calls the feature "type" `type_`.
    names = {name.removesuffix("_").casefold(): name for name in own}
    named = [names[key] for name in (*(features or ()), "label", "value") if (key := name.casefold()) in names]
    if not named and len(own) > 1:
        listed = ", ".join(names)
        raise Fault(
            f"the layer {item.type.short_name} has the features {listed}; name its label's with features=[NAME]"
        )
    value = item.get((named or own)[0]) if own else item.type.short_name
    return [label for label in getattr(value, "elements", [value]) or () if label]
