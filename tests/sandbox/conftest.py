import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox import Sandbox
from tests.sandbox.clients import as_installation


@pytest.fixture
def github():
    with Sandbox.start() as github:
        github.add_repo("acme/api", collaborators={"maya": "write"})
        yield github


@pytest.fixture
def issue(github):
    return github.add_issue("acme/api")


@pytest.fixture
def api(github):
    return as_installation(github)


@pytest.fixture
def receiver(github):
    """Takes the sandbox's deliveries, and keeps each one's path, headers and body."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503 if self.path == "/down" else 202)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.url, server.received = f"http://127.0.0.1:{server.server_port}", received
        github.deliver_to(server.url)
        yield server
        server.shutdown()
