"""A git server on loopback that, like a private repository, serves only whoever has the job's token."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wanted = base64.b64encode(f"x-access-token:{Origin.TOKEN}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {wanted}":
            self.wfile.write(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        request = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "job",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        answer = subprocess.run(["git", "http-backend"], env=request, input=body, capture_output=True)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class Origin:
    TOKEN = "the-jobs-own-token"

    def __init__(self, folder, files):
        self.path, seed = folder / "origin.git", folder / "seed"
        self.git("init", "-q", "-b", "main", seed, cwd=folder)
        for name, text in files.items():
            (seed / name).write_text(text)
        self.git("add", ".", cwd=seed)
        self.git(
            "-c", "user.name=Maya", "-c", "user.email=maya@example.com", "commit", "-qm", "Start", cwd=seed
        )
        self.git("clone", "-q", "--bare", seed, self.path, cwd=folder)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.root = folder
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def git(self, *words, cwd=None):
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(["git", *words], cwd=cwd or self.path, env=environment, text=True)

    def check_out(self, folder):
        """As actions/checkout does without `persist-credentials`."""
        self.git("clone", "-q", "--depth=1", f"file://{self.path}", folder)
        url = f"http://127.0.0.1:{self.server.server_port}/origin.git"
        self.git("remote", "set-url", "origin", url, cwd=folder)

    def close(self):
        self.server.shutdown()
        self.server.server_close()
