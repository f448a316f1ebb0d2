"""The page for trying the model: one response that needs no network and is the same for every model."""

import base64
import hashlib
from functools import cache

import jinja2
from fastapi.responses import HTMLResponse


def page_response() -> HTMLResponse:
    html, policy = _page_and_policy()
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


@cache
def _page_and_policy() -> tuple[str, str]:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("hf_relx.serving"), undefined=jinja2.StrictUndefined)
    script, style = (environment.get_template(f"page.{kind}.jinja").render() for kind in ("js", "css"))
    # The browser runs this script alone, and lets it talk to this server alone.
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)}; style-src {_hash_source(style)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return environment.get_template("page.html.jinja").render(script=script, style=style), policy


def _hash_source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
