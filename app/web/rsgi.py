"""Granian's own interface, RSGI, which costs a request about half of what ASGI does."""

import io
import sys
from collections.abc import Awaitable
from contextlib import closing
from typing import Any, Protocol

from granian.rsgi import Scope


class Exchange(Protocol):
    def read(self) -> Awaitable[bytes]: ...
    def reader(self) -> Any: ...
    def watch(self) -> Awaitable[None]: ...
    def write_bytes(self, status: int, headers: list[tuple[str, str]], body: bytes) -> None: ...


def _wsgi_text(text: str) -> str:
    """WSGI wants the bytes that were sent, one to a character."""
    return text.encode().decode("latin-1")


def wsgi_environ(scope: Scope, body: bytes, length: int) -> dict[str, Any]:
    """Granian has already left out any header whose value is not ASCII."""
    environ: dict[str, Any] = {}
    for name, value in scope.headers.items():
        # An underscore would let one header pose as another.
        if "_" not in name and name not in ("content-length", "transfer-encoding"):
            key = "CONTENT_TYPE" if name == "content-type" else f"HTTP_{name.upper().replace('-', '_')}"
            environ[key] = f"{environ[key]},{value}" if key in environ else value
    host, _, port = scope.server.rpartition(":")
    return environ | {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": _wsgi_text(scope.path),
        "QUERY_STRING": _wsgi_text(scope.query_string),
        "CONTENT_LENGTH": str(length),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0],
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": io.BytesIO(body),
        "wsgi.errors": sys.stderr,
    }


def call_wsgi(app: Any, environ: dict[str, Any]) -> tuple[int, list[tuple[str, str]], bytes]:
    started: list[Any] = []
    with closing(app(environ, lambda *arguments: started.extend(arguments))) as chunks:
        body = b"".join(chunks)
    return int(started[0][:3]), started[1], body
