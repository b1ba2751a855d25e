"""What the clients make of a network that misbehaves. The server here only replays bytes."""

import asyncio
import inspect
import json
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from steersman import AsyncClient, AsyncRun, BadInput, Client, Conflict, Refused, Run, Unreachable
from steersman.cli import main

ISSUE = "acme/api#42"


def http(status, body, *headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", "Connection: close", *headers, "", ""]
    return "\r\n".join(head).encode() + body


CONTINUE = http(200, {"action": "continue", "guidance": "é"})
FAULTS = {
    "lost response": b"",
    "cut short": CONTINUE[:-9],
    "not HTTP": b"\x00\xffSSH-2.0\r\n",
    "503": http(503, {"status": 503, "code": "store-unreachable", "detail": "No store."}),
    "a proxy's 502": http(502, b"<html>Bad Gateway</html>"),
    "a proxy's 404": http(404, b"<html>Tunnel not found</html>"),
    "a login page": http(200, b"<html>Sign in</html>"),
    "other JSON": http(200, {"ok": True}),
    "a list": http(200, []),
    "null": http(200, b"null"),
    "unknown action": http(200, {"action": "proceed"}),
    "a run without a step": http(200, {"action": "run"}),
    "deep nesting": http(200, b"[" * 100_000),
}


class Wire(ThreadingHTTPServer):
    """Answers with each reply in turn, then the last for ever. None holds until the client hangs up."""

    request_queue_size = 128

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), Replay)
        self.replies, self.requests = list(replies), []
        self.holding, self.hung_up = threading.Semaphore(0), threading.Semaphore(0)
        self.url = f"http://127.0.0.1:{self.server_port}"


class Replay(BaseHTTPRequestHandler):
    def do_GET(self):
        wire = self.server
        wire.requests.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        )
        reply = wire.replies.pop(0) if len(wire.replies) > 1 else wire.replies[0]
        if reply is None:
            wire.holding.release()
            self.rfile.read()
            wire.hung_up.release()
        else:
            self.wfile.write(reply)

    do_POST = do_PUT = do_CONNECT = do_GET


@pytest.fixture
def wire():
    started = []

    def start(*replies, tls=None):
        started.append(server := Wire(replies))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture(params=[Client, AsyncClient])
def call(request):
    def call(url, method, *arguments, token="secret", **options):
        result = getattr(request.param(url, token, **options), method)(*arguments)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    return call


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_never_a_decision(wire, call, fault):
    server = wire(FAULTS[fault])
    for method in ("transition", "checkpoint", "queue"):
        with pytest.raises(Unreachable, match=server.url):
            call(server.url, method, ISSUE, retry_for=0)


def test_a_retry_repeats_the_key_so_that_lost_guidance_comes_again(wire, call):
    server = wire(FAULTS["lost response"], FAULTS["503"], CONTINUE)
    assert call(server.url, "checkpoint", ISSUE, retry_for=60).guidance == "é"
    assert len(server.requests) == 3
    (key,) = {json.loads(body)["key"] for _, _, body in server.requests}

    call(server.url, "checkpoint", ISSUE)
    assert json.loads(server.requests[-1][2])["key"] != key


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_does_not_carry_the_token_elsewhere(wire, call, status):
    elsewhere = wire(CONTINUE)
    server = wire(http(status, b"", f"Location: {elsewhere.url}/x"))
    with pytest.raises(Unreachable, match="redirects to"):
        call(server.url, "checkpoint", ISSUE, retry_for=0)
    assert elsewhere.requests == []


@pytest.mark.parametrize(("status", "kind"), [(401, Refused), (422, Refused), (409, Conflict)])
def test_a_refusal_is_not_retried(wire, call, status, kind):
    server = wire(http(status, {"code": "no", "detail": "Do this instead."}))
    with pytest.raises(Refused, match="Do this instead") as raised:
        call(server.url, "state", ISSUE)
    assert (raised.type, raised.value.code, len(server.requests)) == (kind, "no", 1)


def test_a_silent_server_times_out(wire, call):
    with pytest.raises(Unreachable):
        call(wire(None).url, "state", ISSUE, retry_for=0, timeout=0.05)


def test_a_server_may_live_under_a_path(wire, call):
    server = wire(CONTINUE)
    call(f" {server.url}/steer/\r\n", "checkpoint", ISSUE, token="secret\r\n")
    path, headers, _ = server.requests[0]
    assert path == "/steer/v1/repos/acme/api/issues/42/checkpoint"
    assert headers["Authorization"] == "Bearer secret"


def test_a_proxy_tunnels_https_and_never_sees_the_token(wire, call, monkeypatch):
    proxy, server = wire(http(403, b"")), wire(CONTINUE)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("https_proxy", "http_proxy"):
        monkeypatch.setenv(name, proxy.url)

    call(server.url, "checkpoint", ISSUE)
    with pytest.raises(Unreachable):
        call(server.url.replace("http", "https"), "checkpoint", ISSUE, retry_for=0)
    ((target, headers, _),) = proxy.requests
    assert target == f"127.0.0.1:{server.server_port}"
    assert "secret" not in str(headers)


@pytest.mark.parametrize(
    "program",
    ["Client(retry_for=0).checkpoint(ISSUE)", "asyncio.run(AsyncClient(retry_for=0).checkpoint(ISSUE))"],
)
def test_https_gives_the_token_only_to_a_server_with_a_trusted_certificate(wire, tmp_path, program):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], capture_output=True, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = wire(CONTINUE, tls=tls)

    def call(**trust):
        # A process of its own, because aiohttp reads the trusted certificates once.
        code = f"import asyncio; from steersman import *; ISSUE = {ISSUE!r}; print({program}.action)"
        env = {"STEERSMAN_URL": server.url.replace("http", "https"), "STEERSMAN_TOKEN": "secret"} | trust
        return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)

    assert "CERTIFICATE_VERIFY_FAILED" in call().stderr.splitlines()[-1]
    assert server.requests == []
    assert call(SSL_CERT_FILE=certificate).stdout == "continue\n"
    assert [headers["Authorization"] for _, headers, _ in server.requests] == ["Bearer secret"]


def test_many_held_requests_run_at_once_and_cancelling_hangs_up(wire):
    server = wire(None)

    async def hold_and_cancel():
        client = AsyncClient(server.url, "secret")
        held = [asyncio.create_task(client.transition(ISSUE, wait=True)) for _ in range(50)]
        assert await asyncio.to_thread(lambda: all(server.holding.acquire(timeout=30) for _ in held))
        for task in held:
            task.cancel()
        await asyncio.wait(held)
        assert all(task.cancelled() for task in held)
        assert await asyncio.to_thread(lambda: all(server.hung_up.acquire(timeout=30) for _ in held))

    asyncio.run(hold_and_cancel())


@pytest.mark.parametrize(("blocking", "awaited"), [(Client, AsyncClient), (Run, AsyncRun)])
def test_both_clients_have_the_same_surface(blocking, awaited):
    def surface(kind):
        return {name: inspect.signature(getattr(kind, name)) for name in dir(kind) if name[0] != "_"}

    assert surface(blocking) == surface(awaited)
    assert "ask" in surface(blocking)


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://x", "http://", "http://x:port", "http://me:pw@x", "http://["]
)
def test_an_unusable_address_names_the_setting(url):
    with pytest.raises(BadInput, match="STEERSMAN_URL"):
        Client(url, "secret")


def test_a_mangled_token_is_refused_without_being_shown():
    with pytest.raises(BadInput, match="STEERSMAN_TOKEN") as raised:
        Client(token="hush\r\nX: y")
    assert "hush" not in str(raised.value)


def test_an_unreachable_server_is_not_an_empty_queue(wire, monkeypatch, capsys):
    monkeypatch.setenv("STEERSMAN_URL", wire(FAULTS["a login page"]).url)
    assert main(["queue"]) == 13
    out, err = capsys.readouterr()
    assert out == ""
    assert "Cannot reach Steersman" in err


def test_a_checkpoint_imports_nothing_heavy(wire):
    program = "import sys, steersman.cli as cli; cli.main(['checkpoint', 'a/b#1']); print(*sys.modules)"
    env = {"STEERSMAN_URL": wire(CONTINUE).url}
    out = subprocess.run(
        [sys.executable, "-I", "-c", program], env=env, capture_output=True, text=True
    ).stdout
    assert '"continue"' in out
    heavy = {
        "asyncio",
        "aiohttp",
        "dataclasses",
        "inspect",
        "logging",
        "shutil",
        "subprocess",
        "urllib.request",
    }
    assert heavy.isdisjoint(out.split())
