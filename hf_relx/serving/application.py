"""The HTTP application: its routes and its page, and how errors become responses."""

import asyncio
import base64
import hashlib
import json
import reprlib
from functools import cache
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic import ValidationError
from pydantic_core import to_json

from hf_relx.bulk.inputs import report_costs
from hf_relx.data.errors import InputError
from hf_relx.data.normalize import normalize_records
from hf_relx.data.record import Entity, Record, without_mentions
from hf_relx.data.rendering import render
from hf_relx.extractor import Extractor
from hf_relx.serving.admission import Access, Admission, refusal
from hf_relx.serving.batcher import Batcher
from hf_relx.serving.messages import ExtractRequest, ModelDescription, Prediction, Refusal, SchemaDescription
from hf_relx.serving.server import Limits

_FIELDS = "inputs, threshold, min_precision and schema"


def create_application(
    extractor: Extractor, *, token: str | None = None, limits: Limits | None = None, replace_mentions: bool = False
) -> FastAPI:
    """With no `token`, it answers only under a loopback name. `replace_mentions` drops those that records come with."""
    limits = limits or Limits()
    batcher, description = Batcher(extractor), _describe(extractor)

    async def answer(body: bytearray, request: Request) -> Response:
        try:
            asked = _parsed(body)
            _check_schema(asked.schema_name, description)
            records = _records_of(asked.inputs, limits)
            if replace_mentions:
                records = list(map(without_mentions, records))
            predictions = await _unless_client_leaves(batcher.predict(records, asked.options(), len(body)), request)
        except InputError as error:
            return refusal(422, str(error))
        content = to_json(predictions if isinstance(asked.inputs, list) else predictions[0], inf_nan_mode="null")
        return Response(content, media_type="application/json")

    # FastAPI's pages of documentation load their scripts from a CDN.
    application = FastAPI(title="hf-relx", version=version("hf_relx"), docs_url=None, redoc_url=None)
    application.add_middleware(Admission, limits=limits, path="/extract", answer=answer)
    application.add_middleware(Access, token=token)  # added last, so it runs first
    # This only tells OpenAPI of the token. `Access` checks it.
    secured = [Depends(HTTPBearer(auto_error=False))] if token else []

    # This too is only for OpenAPI: FastAPI's routing and parsing would add a sixth to the time of a sentence.
    @application.post(
        "/extract",
        response_model=Prediction | list[Prediction],
        responses={"4XX": {"model": Refusal}, 503: {"model": Refusal}},
        dependencies=secured,
    )
    async def extract(body: ExtractRequest) -> None:
        """Find mentions and relations. A string or a record gives a record, and a list gives a list."""

    @application.get("/schema", dependencies=secured)
    async def schema() -> ModelDescription:
        """The relation types and entity types of each of the model's heads."""
        return description

    @application.get("/health", response_model=dict[str, str], responses={503: {"model": Refusal}})
    async def health() -> Response:
        """Succeeds however busy the model is, and fails if it is stuck."""
        if (seconds := batcher.seconds_in_step()) > limits.stuck_seconds:
            return refusal(503, f"the model has made no progress for {seconds:.0f} seconds")
        return JSONResponse({"status": "ok"})

    @application.get("/", include_in_schema=False)
    async def page() -> Response:
        html, policy = _page_and_policy()
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    @application.exception_handler(Exception)
    async def failure(_: Request, error: Exception) -> Response:
        # uvicorn logs the error, and then closes the connection.
        return refusal(500, "the server failed on this request; its log has the cause", {"Connection": "close"})

    return application


async def _unless_client_leaves(answer: asyncio.Future[list[Record]], request: Request) -> list[Record]:
    """Once the body is read, a connection's only event is its end."""
    leaving = asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: answer.cancel())
    try:
        return await answer
    finally:
        leaving.cancel()


def warm_up(extractor: Extractor) -> None:
    """Taggers and parsers load on first use. A fault in them, or in the options, should stop the server's start."""
    chosen = extractor.options.get("schema")
    for name in [chosen] if chosen else [head.schema.name for head in extractor.settings.heads]:
        predictor = extractor.predictor(schema=name)
        report_costs(predictor)
        record: dict[str, object] = {"text": "Ida met Omar."}
        if not predictor.reads_raw_text:
            kind = next(iter(extractor.settings.entity_types_of(predictor.head)), "")
            record["entities"] = [Entity(start=0, end=3, type=kind), Entity(start=8, end=12, type=kind)]
            record["pairs"] = [[0, 1]]
        # The server's min_precision may be within reach for only the other kind of input.
        extractor.predict(record, schema=name, threshold=1)


def _check_schema(name: str | None, description: ModelDescription) -> None:
    names = [schema.name for schema in description.schemas]
    if (description.default if name is None else name) not in names:
        problem = "has several schemas" if name is None else f"has no schema {reprlib.repr(name)}"
        raise InputError(f"the model {problem}; set 'schema' to one of: {', '.join(names)}")


def _records_of(inputs: object, limits: Limits) -> list[Record]:
    items = inputs if isinstance(inputs, list) else [inputs]
    if len(items) > limits.inputs:
        raise InputError(f"there are {len(items):,} inputs and the limit is {limits.inputs:,}; send fewer at a time")
    return list(normalize_records(items, source="inputs", needs_entities=False))


def _parsed(body: bytearray) -> ExtractRequest:
    try:
        return ExtractRequest.model_validate(json.loads(body or b"null"))
    except ValidationError as error:
        raise InputError(_cause_of(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not JSON: {error}") from None


def _cause_of(error: ValidationError) -> str:
    fault = error.errors()[0]
    field = fault["loc"][-1] if fault["loc"] else None
    if fault["type"] == "extra_forbidden":
        return f"a request cannot set {reprlib.repr(field)}; its fields are {_FIELDS}"
    if field is None:
        return 'the body must be a JSON object such as {"inputs": "Some text."}'
    return f"{field!r}: {fault['msg']}"


def _describe(extractor: Extractor) -> ModelDescription:
    schemas = [
        SchemaDescription(
            name=head.schema.name,
            relation_types=head.schema.types,
            symmetric=head.schema.symmetric,
            entity_types=extractor.settings.mention_types_of(head),
            reads_raw_text=extractor.predictor(schema=head.schema.name, screen=None).reads_raw_text,
            needs_pairs=head.provenance.needs_pairs,
        )
        for head in extractor.settings.heads
    ]
    default = extractor.options.get("schema") or (schemas[0].name if len(schemas) == 1 else None)
    return ModelDescription(default=default, schemas=schemas)


@cache
def _page_and_policy() -> tuple[str, str]:
    """The page for trying the model needs no network, and is the same for every model."""
    script, style = (render(f"serving/templates/page.{kind}.jinja") for kind in ("js", "css"))
    # The browser runs this script alone, and lets it talk to this server alone.
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)}; style-src {_hash_source(style)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return render("serving/templates/page.html.jinja", script=script, style=style), policy


def _hash_source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
