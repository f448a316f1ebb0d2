"""Listen on an address, and run the application there."""

import os
import socket

import uvicorn
from fastapi import FastAPI

from hf_relx.data.errors import InputError
from hf_relx.serving.access import is_loopback

TOKEN_VARIABLE = "HF_RELX_SERVE_TOKEN"
_SHORTEST_TOKEN = 16
_MAKE_TOKEN = f"export {TOKEN_VARIABLE}=$(openssl rand -hex 24)"


def token_from_environment() -> str | None:
    """Not an argument, since every user of a machine can see those."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN_VARIABLE} must be {_SHORTEST_TOKEN} or more ASCII characters. Try: {_MAKE_TOKEN}")
    return token or None


def listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    """Port 0 takes any that is free."""
    if not 0 <= port <= 65535:
        raise InputError(f"port must be from 0 to 65535, not {port}")
    if not has_token and not is_loopback(host):
        raise InputError(f"{host!r} is not a loopback address, so requests must carry a token. Set one: {_MAKE_TOKEN}")
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}. Choose another --port or --host") from None
    # Connections inherit this. Without it, a response's body waits for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}"


def server_for(application: FastAPI) -> uvicorn.Server:
    """Start it with `.run([listener])`."""
    return uvicorn.Server(uvicorn.Config(application, ws="none", log_level="warning", access_log=False))
