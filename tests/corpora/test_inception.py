import io
import json
import zipfile

import cassis
import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.formats import inception
from hf_relx.data.errors import InputError
from tests.corpora.samples import mentions, read, triples, write

TEXT = "😀 Ida Voss runs\r\nthe Bank of Oslo."
DKPRO = "de.tudarmstadt.ukp.dkpro.core.api"
NAMED_ENTITY, TOKEN = f"{DKPRO}.ner.type.NamedEntity", f"{DKPRO}.segmentation.type.Token"
DEPENDENCY = f"{DKPRO}.syntax.type.dependency.Dependency"
LAYERS = {
    NAMED_ENTITY: ["value", "identifier"],
    TOKEN: ["id"],
    DEPENDENCY: ["DependencyType"],
    "custom.Span": ["label"],
    "custom.Relation": ["label"],
    "webanno.custom.Thing": ["type"],
    "webanno.custom.Link": ["kind", "comment"],
}
TYPES = cassis.TypeSystem()
for layer, features in LAYERS.items():
    kind = TYPES.create_type(layer)
    for feature in features:
        TYPES.create_feature(kind, feature, "uima.cas.String")
    for end in ("Governor", "Dependent") if layer.endswith(("Dependency", "Relation", "Link")) else ():
        TYPES.create_feature(kind, end, "uima.tcas.Annotation")
pytestmark = pytest.mark.filterwarnings("ignore:Trying to add feature")


def document(spans="custom.Span", arrows="custom.Relation", label="leads"):
    cas = cassis.Cas(TYPES)
    cas.sofa_string = TEXT

    def add(layer, words, value, **ends):
        begin = TEXT.index(words)
        item = TYPES.get_type(layer)(begin=begin, end=begin + len(words), **ends)
        item.set(LAYERS[layer][0].replace("type", "type_"), value)
        cas.add(item)
        return item

    add(DEPENDENCY, "Ida", "nsubj", Governor=add(TOKEN, "runs", "1"), Dependent=add(TOKEN, "Ida", "0"))
    if spans:
        add(spans, "Oslo", "LOC")
        add(arrows, "Oslo", label, Governor=add(spans, "Ida Voss", "PER"), Dependent=add(spans, "Bank of Oslo", "ORG"))
    return cas


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_xmi_zip(cas, name):
    return zipped({f"{name}.xmi": cas.to_xmi(), "TypeSystem.xml": TYPES.to_xml()})


def without_types(cas):
    return json.dumps({"%FEATURE_STRUCTURES": json.loads(cas.to_json())["%FEATURE_STRUCTURES"]})


@pytest.mark.parametrize("spans", ["custom.Span", NAMED_ENTITY, "webanno.custom.Thing"])
def test_every_form_gives_the_same_record_without_tokens_or_syntax(tmp_path, spans):
    cas = document(spans)
    write(tmp_path / "xmi" / "TypeSystem.xml", TYPES.to_xml())
    forms = {"a.json": cas.to_json(), "bare/a.json": without_types(cas), "xmi/a.xmi": cas.to_xmi()}
    for name, content in {**forms, "a.zip": as_xmi_zip(cas, "a")}.items():
        [item] = read(f"inception:{write(tmp_path / name, content)}")
        assert (item["id"], item["text"], mentions(item)) == ("a", TEXT, ["Ida Voss", "Bank of Oslo", "Oslo"])
        assert [entity["type"] for entity in item["entities"]] == ["PER", "ORG", "LOC"]
        assert triples(item) == [("Ida Voss", "leads", "Bank of Oslo")]


def test_layers_and_features_can_be_named(tmp_path):
    spec = f"inception:{write(tmp_path / 'a.json', document(arrows='webanno.custom.Link').to_json())}"
    with pytest.raises(InputError, match=r"Link has the features kind, comment.*features=\[NAME\]"):
        read(spec)
    assert triples(read(spec, features=["kind"])[0]) == [("Ida Voss", "leads", "Bank of Oslo")]
    assert triples(read(spec, layers=["Dependency"])[0]) == [("runs", "nsubj", "Ida")]
    with pytest.raises(InputError, match="no layer 'Spam'"):
        read(spec, layers=["Spam"])


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_project_gives_the_curated_version_else_the_only_annotators(tmp_path, caplog, is_zipped):
    files = {
        "exportedproject.json": "{}",
        "source/a.json": "{}",
        "annotation/a.txt/ida.json": document(label="first").to_json(),
        "annotation/a.txt/bo.json": document(label="second").to_json(),
        "curation/a.txt/CURATION_USER.zip": as_xmi_zip(document(label="curated"), "CURATION_USER"),
        "annotation/blood_test.txt/INITIAL_CAS.json": document(label="imported").to_json(),
        "annotation/blood_test.txt/ida.json": document(label="only").to_json(),
        "annotation/opened/ida.json": document(None).to_json(),
        "annotation/untouched.txt/INITIAL_CAS42.json": document().to_json(),
    }

    def project(name):
        for file, content in files.items():
            write(tmp_path / name / file, content)
        return f"inception:{write(tmp_path / f'{name}.zip', zipped(files)) if is_zipped else tmp_path / name}"

    assert open_corpus(spec := project("curated")).splits == ["train"]
    assert [(item["id"], triples(item)[0][1]) for item in read(spec)] == [("a", "curated"), ("blood_test", "only")]
    assert "1 documents that nobody has opened" in caplog.text and "1 texts that have no annotation" in caplog.text
    del files["curation/a.txt/CURATION_USER.zip"]
    with pytest.raises(InputError, match=r"a\.txt: it has the annotations of .*ida.*curate it"):
        read(project("disputed"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xmi", document().to_xmi(), "needs the TypeSystem.xml"),
        ("a.json", document().to_json()[:-40], "not valid JSON"),
        ("a.json", document().to_json().replace('"end": 11', '"end": 1'), r"offset \[1\]"),
        ("a.json", document(label=None).to_json(), "annotation .*has no label"),
        ("a.json", "{}", "not a usable UIMA CAS"),
        ("a.zip", as_xmi_zip(document(), "a")[:-40], "cannot be unpacked"),
        ("a.zip", zipped({"annotation_ser/a.txt/ida.ser": ""}), "secondary format"),
        ("a.zip", zipped({"a.json": " " * 100_001}), "limit of 100,000 bytes"),
    ],
    ids=range(8),
)
def test_a_faulty_file_is_named(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(inception, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(f"inception:{write(tmp_path / name, content)}")


def test_an_xmi_file_cannot_pull_in_another_file(tmp_path):
    secret = write(tmp_path / "secret.txt", "secret")
    write(tmp_path / "TypeSystem.xml", TYPES.to_xml())
    declaration, _, body = document().to_xmi().partition("?>")
    body = body.replace(
        "</xmi:XMI>", '<cas:StringArray xmi:id="99"><elements>&x;</elements></cas:StringArray></xmi:XMI>'
    )
    file = write(tmp_path / "a.xmi", f'{declaration}?><!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>{body}')
    with pytest.raises(InputError, match="Entity 'x' not defined"):
        read(file)


def test_a_missing_library_is_named_with_its_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(inception, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"hf_relx\[inception\]"):
        read(f"inception:{tmp_path}")
