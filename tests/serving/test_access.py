"""Every connection here goes to the test's own server. Other names appear only in headers."""

import pytest

from tests.serving.servers import TOKEN, answer_on, serving


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "127.0.0.1:9000", "[::1]", "[::1]:9000"])
def test_loopback_names_are_answered_on_any_port_as_through_a_tunnel(client, host):
    assert client.extract("a", {"Host": host, "Origin": f"http://{host}"})[0] == 200


@pytest.mark.parametrize("host", ["rebound.example", "localhost.example:80", "127.0.0.1.example", ""])
def test_another_name_for_loopback_is_refused(client, host):
    assert client.extract("a", {"Host": host})[0] == client.get("/schema", {"Host": host})[0] == 403


def test_another_sites_page_cannot_post(client):
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        assert client.extract("a", {"Origin": origin})[0] == 403
    for kind in ("text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"):
        assert client.extract("a", {"Content-Type": kind})[0] == 415
    assert client.extract("a", {"Content-Type": "Application/JSON; charset=utf-8"})[0] == 200


def test_a_token_guards_the_model_under_any_name(extractor):
    with serving(extractor, token=TOKEN) as client:
        for wrong in ("", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"):
            headers = {"Authorization": wrong}
            assert client.extract("a", headers)[0] == client.get("/schema", headers)[0] == 401
        with client.unfinished({"Content-Length": "50"}) as unread:
            assert answer_on(unread)[0] == 401
        assert (client.get("/health")[0], client.request("POST", "/health")[0]) == (200, 401)
        assert client.extract("a", {"Authorization": f"Bearer {TOKEN}", "Host": "relx.example"})[0] == 200
        assert client.get("/openapi.json")[1]["paths"]["/extract"]["post"]["security"]
