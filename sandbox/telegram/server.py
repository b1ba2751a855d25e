"""Serves the stand-in on a loopback port, from threads."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from sandbox.telegram.messages import Refusal
from sandbox.telegram.world import Telegram


@contextlib.contextmanager
def serving() -> Iterator[Telegram]:
    telegram = Telegram()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            token, _, method = self.path.removeprefix("/bot").partition("/")
            given = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"] or 0)).decode()))
            try:
                status, answer = 200, {"ok": True, "result": telegram.call(token, method, given)}
            except Refusal as refusal:
                status = refusal.status
                answer = {"ok": False, "error_code": status, "description": refusal.description}
                if refusal.retry_after:
                    answer["parameters"] = {"retry_after": refusal.retry_after}
            if method == "sendMessage":
                time.sleep(telegram.acknowledges_after)
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

        def log_message(self, format: str, *args: object) -> None:
            """Its lines would hold the token."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        telegram.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), name="telegram", daemon=True).start()
        try:
            yield telegram
        finally:
            telegram.hang_up()
            server.shutdown()
