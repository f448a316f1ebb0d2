import pytest

import hf_relx
from hf_relx.serving.application import warm_up
from hf_relx.serving.messages import Prediction
from tests import toy
from tests.serving.servers import JSON, serving

TEXT = "Mei runs Norvik today."


def test_a_string_a_record_and_a_list_get_the_answers_of_predict(client, extractor):
    record = toy.records(1)[0] | {"source": {"page": 3}}
    several_chunks = [TEXT + " " * 15_000] * 7
    for inputs in (TEXT, record, [TEXT, record, "", "😀 Kofi lives in Oslo."], [], several_chunks):
        assert client.extract(inputs) == (200, extractor.predict(inputs))
    answer = client.extract(TEXT)[1]
    assert toy.triples(answer) == [("Mei", "leads", "Norvik")]
    assert not Prediction.model_validate(answer).model_extra


def test_a_screened_answer_says_what_was_not_read(trained):
    extractor = hf_relx.Extractor.from_pretrained(trained("cnn"), screen=trained("cnn"))
    warm_up(extractor)
    with serving(extractor) as client:
        answer = Prediction.model_validate(client.extract(f"Again quietly. {TEXT}")[1])
        assert (answer.unread_sentences, len(answer.relations)) == ([0], 1)
        assert client.extract(TEXT, screen="a-name")[0] == 422


def test_a_request_overrides_the_servers_threshold_for_itself_alone(trained):
    with serving(hf_relx.Extractor.from_pretrained(trained("cnn"), threshold=1)) as client:
        for options, found in (({"threshold": 0}, 1), ({"min_precision": 0.1}, 1), ({"threshold": None}, 0), ({}, 0)):
            assert len(client.extract(TEXT, **options)[1]["relations"]) == found


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"inputs": "a"', "not JSON"),
        ("", "must be a JSON object"),
        ('["a"]', "must be a JSON object"),
        ("{}", "'inputs': Field required"),
        ('{"inputs": null}', "must be an object"),
        ('{"inputs": ["a", 7]}', "inputs, item 2"),
        ('{"inputs": {"text": "a", "entities": [{"start": 0, "end": 9}]}}', "past the end"),
        ('{"inputs": "\\ud83d"}', "surrogate"),
        ('{"inputs": {"\\ud83d": 1}}', "'text' is missing"),
        ('{"inputs": "a", "\\ud83d": 1}', "must be a JSON object"),
        ('{"inputs": "a", "threshold": 2}', "'threshold'"),
        ('{"inputs": "a", "threshold": NaN}', "'threshold'"),
        ('{"inputs": "a", "threshold": 0.1, "min_precision": 0.1}', "only one of the two"),
        ('{"inputs": "a", "schema": "other"}', "one of: news"),
        ('{"inputs": "a", "tagger": "a-name"}', "cannot set 'tagger'"),
        ('{"inputs": "a", "model": "a-name"}', "cannot set 'model'"),
        pytest.param('{"inputs": [' + '"",' * 10_000 + '""]}', "10,001 inputs", id="many"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        (b'{"inputs": "\xff"}', "not JSON"),
    ],
)
def test_bad_input_gets_its_cause(client, body, cause):
    status, answer = client.request("POST", "/extract", body, JSON)
    assert status == 422 and cause in answer["detail"]


def test_a_number_that_json_lacks_comes_back_as_null(client):
    assert client.extract({"text": "a", "sizes": [float("inf")]})[1]["sizes"] == [None]


def test_the_schema_the_health_check_and_openapi(client):
    status, answer = client.get("/schema")
    (schema,) = answer["schemas"]
    assert (status, answer["default"], schema["symmetric"], schema["reads_raw_text"]) == (200, "news", ["spouse"], True)
    assert set(schema["relation_types"]) == {"leads", "lives in", "spouse"}
    assert set(schema["entity_types"]) == {"PER", "ORG", "LOC"}
    assert client.get("/health") == (200, {"status": "ok"})
    fields = client.get("/openapi.json")[1]["components"]["schemas"]["ExtractRequest"]["properties"]
    assert list(fields) == ["inputs", "threshold", "min_precision", "schema"] and len(fields["inputs"]["anyOf"]) == 3
    assert client.get("/docs")[0] == client.get("/redoc")[0] == 404


def test_a_model_with_several_schemas_and_no_mention_head(trained):
    extractor = hf_relx.Extractor.from_pretrained(trained("gru", "news", "trade"))
    warm_up(extractor)
    record = toy.records(1, 0, toy.TRADE)[0]
    with serving(extractor) as client:
        described = client.get("/schema")[1]
        assert described["default"] is None and not any(each["reads_raw_text"] for each in described["schemas"])
        assert "one of: news, trade" in client.extract(record)[1]["detail"]
        assert client.extract(record, schema="trade") == (200, extractor.predict(record, schema="trade"))
        status, answer = client.extract(TEXT, schema="news")
        assert status == 422 and "cannot find mentions" in answer["detail"]


@pytest.mark.parametrize("kind", [ValueError, SystemExit, BaseException])
def test_a_failure_in_the_model_is_not_disclosed_and_the_server_goes_on(kind, extractor, monkeypatch):
    def fail(records):
        raise kind("a secret")

    with serving(extractor) as client:
        with monkeypatch.context() as patch:
            patch.setattr(extractor, "predict", fail)
            status, answer = client.extract(TEXT)
        assert status == 500 and "secret" not in answer["detail"]
        assert client.extract(TEXT)[0] == 200
