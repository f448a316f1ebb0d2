"""The one form of an error response."""

import json

from fastapi import Response


def refusal(status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    # As ASCII, since the cause may quote input that is not valid Unicode.
    return Response(json.dumps({"detail": cause}), status, headers, "application/json")
