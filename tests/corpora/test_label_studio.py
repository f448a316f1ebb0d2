import pytest

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.errors import InputError
from tests.corpora.samples import IDA, Sample, annotation, link, mentions, read, region, task, triples, write_tasks

FORWARD, BACKWARD = ("Ida Voss", "leads", "Pike & Reed"), ("Pike & Reed", "leads", "Ida Voss")


def test_left_right_and_two_way_relations(tmp_path):
    spec = write_tasks(tmp_path, *(task(annotation(link(direction))) for direction in ("right", "left", "bi")))
    assert [triples(item) for item in read(spec)] == [[FORWARD], [BACKWARD], [FORWARD, BACKWARD]]
    assert open_corpus(spec).symmetric == []


def test_a_type_that_is_always_two_way_is_symmetric_and_one_row(tmp_path):
    [item] = read(write_tasks(tmp_path, task(annotation(link("bi", ["knows"]), link()))))
    assert item["relations"] == [
        {"head": 0, "tail": 1, "type": "knows", "symmetric": True},
        {"head": 0, "tail": 1, "type": "leads"},
    ]


def test_gold_is_the_ground_truth_else_the_newest_and_never_cancelled_or_predicted(tmp_path, caplog):
    def labelled(label, day, **fields):
        return annotation(link(labels=[label]), updated_at=f"2024-01-0{day}T00:00:00Z", **fields)

    spec = write_tasks(
        tmp_path,
        task(labelled("new", 2), labelled("old", 1), labelled("cancelled", 3, was_cancelled=True), id=1),
        task(labelled("truth", 1, ground_truth=True), labelled("new", 2), id=2),
        task(labelled("cancelled", 1, was_cancelled=True), id=3),
        task(predictions=[labelled("guess", 1)], id=4),
    )
    assert [(item["id"], item["relations"][0]["type"]) for item in read(spec)] == [(1, "new"), (2, "truth")]
    for said in ("2 cancelled", "1 predictions", "2 tasks that have no annotation", "2 annotations of a task"):
        assert said in caplog.text


def test_a_span_with_a_leading_space_covers_its_words_alone(tmp_path):
    results = [region("a", (13, 25), "Pike & Reed"), region("b", (0, 6), "Ida Vo")]
    assert mentions(read(write_tasks(tmp_path, task({"result": results})))[0]) == ["Pike & Reed", "Ida Vo"]


def test_offsets_that_count_a_windows_line_end_once(tmp_path):
    shown = Sample("Hi\nIda\nruns Pike", (3, 6), (12, 16))
    stored = shown._replace(text=shown.text.replace("\n", "\r\n"))
    [item] = read(write_tasks(tmp_path, task(annotation(link(), sample=shown), sample=stored)))
    assert triples(item) == [("Ida", "leads", "Pike")]


def test_other_controls_add_no_mention(tmp_path, caplog):
    choice = {"id": "a", "type": "choices", "to_name": "text", "value": {"start": 0, "end": 8, "choices": ["x"]}}
    [item] = read(write_tasks(tmp_path, task(annotation(choice, {"type": "rating", "value": {"rating": 2}}))))
    assert [entity["type"] for entity in item["entities"]] == ["Thing", "Thing"]
    assert "choices" in caplog.text and "rating" in caplog.text


def test_an_unlabelled_relation_is_refused_until_it_is_given_a_type(tmp_path):
    spec = write_tasks(tmp_path, task(annotation(link(labels=[])), id=12))
    with pytest.raises(InputError, match=r"item 1 \(task 12\).*has no label.*unlabelled=TYPE.*unlabelled=no_relation"):
        read(spec)
    assert triples(read(spec, unlabelled="leads")[0]) == [FORWARD]
    assert triples(read(spec, unlabelled="no_relation")[0]) == []


def test_the_text_field_is_found_or_asked_for(tmp_path):
    assert read(write_tasks(tmp_path, task(annotation(), data={"body": IDA.text, "n": 1})))[0]["data"] == {"n": 1}
    spec = write_tasks(tmp_path, task(annotation(), data={"title": "News", "body": IDA.text}))
    with pytest.raises(InputError, match="text_field=NAME"):
        read(spec)
    assert read(spec, text_field="body")[0]["text"] == IDA.text


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"text": "a", "label": [], "annotator": 1, "annotation_id": 2}, "not JSON-MIN"),
        (task(annotation(link(ends="az"))), "refers to the region z"),
        (task(annotation(link("up"))), "right, left or bi"),
        (task({"result": [region("a", (1, 9), "Ida Voss")]}), "region a: its text is 'Ida Voss'"),
        (task({"result": [{"type": "hypertextlabels", "value": {"start": "/p", "startOffset": 1}}]}), "HyperText"),
    ],
)
def test_a_faulty_task_is_named(tmp_path, item, message):
    with pytest.raises(InputError, match=f"export.json, item 1.*{message}"):
        read(write_tasks(tmp_path, item))
