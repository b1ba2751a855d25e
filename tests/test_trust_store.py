"""Every HTTPS call trusts what OpenSSL trusts, and nothing else."""

import json
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox import Sandbox

pytestmark = pytest.mark.slow

# Each runs in a process of its own, because libraries read the trusted certificates once.
PRELUDE = """
import asyncio, os
from app.settings import load_settings
settings, url = load_settings(), os.environ["STEERSMAN_URL"]
"""
CALLERS = {
    "github": """
from app.github.client import GitHub
from app.github.credentials import Credentials
async def call():
    async with GitHub(Credentials(settings)) as github:
        await github.call("GET", "/app")
asyncio.run(call())
""",
    "sign-in": """
from flask import Flask
from app.web.backend import Backend
from app.web.inbox import as_user
app = Flask("test")
app.extensions["steersman"] = Backend(settings)
with app.test_request_context():
    as_user.redeem("http://127.0.0.1/auth/callback", "code", "verifier")
""",
    "telegram": """
from app.notify.telegram.bot import Bot
async def call():
    async with Bot(settings) as bot:
        await bot.name()
asyncio.run(call())
""",
    "channel": """
from app.notify.channels import post
from app.settings.channels import Channel
post(Channel(url=url.replace("https", "jsons"), repositories=["acme/*"]), "Title", "Body")
""",
    "client": """
from steersman import Client
Client(retry_for=0).checkpoint("acme/api#42")
""",
}
ANSWER = {
    "ok": True,
    "result": {"username": "bot"},
    "access_token": "token",
    "action": "continue",
    "guidance": "",
}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        body = json.dumps(ANSWER).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


def certificate(folder, name):
    """In a folder of its own, under the name by which OpenSSL looks for it there too."""
    (home := folder / name).mkdir()
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
    for command in (f"{make} -keyout key -out certificate.pem", "openssl rehash ."):
        subprocess.run(command.split(), cwd=home, capture_output=True, check=True)
    return home / "certificate.pem"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trust")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served, Sandbox.start() as github:
        served.own, served.other = certificate(folder, "own"), certificate(folder, "other")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(served.own, served.own.with_name("key"))
        served.socket = tls.wrap_socket(served.socket, server_side=True)
        url = f"https://127.0.0.1:{served.server_port}"
        served.environment = github.environment() | {
            "STEERSMAN_DATA_DIR": str(folder),
            "STEERSMAN_GITHUB_API_URL": url,
            "STEERSMAN_TELEGRAM_API_URL": url,
            "STEERSMAN_TELEGRAM_TOKEN": "4242:" + "a" * 35,
            "STEERSMAN_URL": url,
            "STEERSMAN_TOKEN": "secret",
        }
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("trusted_by", ["file", "folder", "nothing"])
def test_a_server_is_called_only_if_openssl_trusts_it(server, tmp_path, caller, trusted_by):
    server.paths = []
    trust = {
        "SSL_CERT_FILE": server.own if trusted_by == "file" else server.other,
        "SSL_CERT_DIR": (server.own if trusted_by == "folder" else server.other).parent,
        "REQUESTS_CA_BUNDLE": server.own if trusted_by == "nothing" else server.other,
    }

    ran = subprocess.run(
        [sys.executable, "-I", "-c", PRELUDE + CALLERS[caller]],
        env=server.environment | trust,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert (ran.returncode, len(server.paths)) == ((1, 0) if trusted_by == "nothing" else (0, 1)), ran.stderr
