"""How much the service takes on. Apart from the application, so that the command's help needs no FastAPI."""

from dataclasses import dataclass

from hf_relx.data.errors import InputError


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 1_000_000
    # Requests that are being read, waiting or being answered.
    requests: int = 128
    # Texts and records in one request. A body of empty strings would otherwise hold hundreds of thousands.
    inputs: int = 10_000
    # A client that stalls must not keep its place for ever.
    upload_seconds: float = 30

    def __post_init__(self) -> None:
        for name, value in (("max_body_bytes", self.body_bytes), ("max_requests", self.requests)):
            if value < 1:
                raise InputError(f"{name} must be at least 1, not {value}")

    @property
    def held_bytes(self) -> int:
        """The bodies of all unanswered requests. This bounds the wait when requests are few but large."""
        return 8 * self.body_bytes
