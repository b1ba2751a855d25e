import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.sandbox.clients import fetch


@pytest.fixture(autouse=True)
def signals_are_heard():
    """Under nohup or in the background, the commands would inherit that these are ignored."""
    ignored = [each for each in (signal.SIGHUP, signal.SIGINT) if signal.getsignal(each) == signal.SIG_IGN]
    for each in ignored:
        signal.signal(each, lambda *_: None)
    yield
    for each in ignored:
        signal.signal(each, signal.SIG_IGN)


@pytest.fixture
def slow_conversion(github):
    """Give a command its `variables`, and GitHub spends the code but its answer waits for `release`."""
    held = SimpleNamespace(spent=threading.Event(), release=threading.Event())

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path.startswith(github.api_url)
            answer = fetch("POST", self.path)
            held.spent.set()
            held.release.wait()
            self.wfile.write(f"HTTP/1.0 {answer.status} OK\r\n\r\n{answer.text}".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.handle_error = lambda *_: None  # a killed command has hung up
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        held.variables = {"http_proxy": f"http://127.0.0.1:{server.server_port}"}
        yield held
        held.release.set()
        server.shutdown()
