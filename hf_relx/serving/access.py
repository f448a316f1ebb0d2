"""Who may use the service: whoever has the token or, if there is none, programs on this machine."""

import hmac
import ipaddress
import re

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hf_relx.serving.refusal import refusal

# These tell nothing about the model, and a browser must load the page before it can send a token.
_OPEN_PATHS = ("/", "/health", "/openapi.json")
_PORT = re.compile(r":\d*$")


class Access:
    """Middleware that decides from the headers alone, so a stranger's body is never read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = None
        if scope["type"] == "http":
            request = Request(scope)
            refused = _check_token(request, self._token) if self._token else _check_local(request)
        await (refused or self._app)(scope, receive, send)


def is_loopback(host: str) -> bool:
    """For a literal address or `localhost`. No other name is trusted, since its owner chooses where it points."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check_token(request: Request, token: str) -> Response | None:
    if request.method == "GET" and request.scope["path"] in _OPEN_PATHS:
        return None
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode()):
        return None
    cause = "the token is missing or wrong; send the header 'Authorization: Bearer TOKEN'"
    return refusal(401, cause, {"WWW-Authenticate": "Bearer"})


def _check_local(request: Request) -> Response | None:
    """Any web page can make a browser call loopback: directly, or under its own name by DNS rebinding."""
    host = request.headers.get("host", "")
    if not is_loopback(_PORT.sub("", host).strip("[]")):
        return refusal(403, f"a server with no token answers only as localhost or a loopback address, not as {host!r}")
    if request.headers.get("origin") not in (None, f"http://{host}"):
        return refusal(403, "a server with no token does not answer other sites' pages")
    return None
