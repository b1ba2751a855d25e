"""The real thing: a store, web and worker processes, and the sandbox in GitHub's place."""

import http.client
import itertools
import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from redis import Redis

from app.cli.private_store import PrivateStore
from app.notify.links import Links
from app.notify.reach import Reach
from app.service.steering import Steering
from app.settings import load_settings
from app.store.store import Store
from sandbox import Sandbox
from tests.support.conversation import Issue
from tests.support.waiting import eventually

TOKEN = "test-token"
PEOPLE = ("maya", "sam", "noor")
UNLIMITED = {
    "STEERSMAN_GITHUB_WRITES_PER_MINUTE": "0",
    "STEERSMAN_GITHUB_WRITES_PER_HOUR": "0",
    "STEERSMAN_DIRECTIVES_PER_MINUTE": "0",
}
SERVER = str(Path(sys.executable).with_name("steersman-server"))

_ports = itertools.count(os.getpid() % 200 * 100)


def free_port():
    """Below the range that the kernel hands out, so that nobody takes it while its process restarts."""
    while True:
        port = 10_000 + next(_ports) % 20_000
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


class Process:
    def __init__(self, command, environment, log):
        self.command, self.environment, self.log, self.popen = command, environment, log, None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                [SERVER, self.command],
                env=self.environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    def kill(self):
        if self.popen:
            self.popen.kill()
            self.popen.wait()

    def stop(self):
        self.popen.terminate()
        return self.popen.wait(20)


class Stack:
    """`variables` override the defaults, and None unsets one. `rules` is the text of the settings file."""

    def __init__(self, directory, *, webs=1, workers=1, rules=None, github=None, **variables):
        self.directory = directory
        self._owns_github = github is None
        self.github = github or Sandbox.start()
        self.store = PrivateStore(directory)
        self.ports = [free_port() for _ in range(webs)]
        self.url = f"http://127.0.0.1:{self.ports[0]}"
        self.token = TOKEN
        if rules:
            (directory / "steersman.toml").write_text(rules)
        defaults = {
            "PATH": os.environ["PATH"],
            "HOME": str(directory),
            "PORT": str(self.ports[0]),
            "STEERSMAN_DATA_DIR": str(directory),
            "STEERSMAN_AUTHORIZED_USERS": ",".join(PEOPLE),
            "STEERSMAN_API_TOKEN": TOKEN,
            **UNLIMITED,
            **self.github.environment(),
        }
        self.environment = {
            name: value for name, value in (defaults | variables).items() if value is not None
        }
        self.webs = [self._process("web", PORT=str(port)) for port in self.ports]
        self.workers = [self._process("worker") for _ in range(workers)]
        self._repositories = itertools.count(1)

    def _process(self, command, **extra):
        return Process(command, self.environment | extra, self.directory / "server.log")

    def configure(self, **variables):
        """Takes effect when the processes next start."""
        for environment in (self.environment, *(process.environment for process in self.processes)):
            environment.update(variables)

    @property
    def processes(self):
        return [*self.webs, *self.workers]

    @property
    def log(self):
        return (self.directory / "server.log").read_text()

    @cached_property
    def steering(self):
        return Steering(self.settings, self.stored)

    @cached_property
    def settings(self):
        return load_settings(self.environment)

    @cached_property
    def stored(self):
        """The store's parts."""
        return Store(self.settings)

    @property
    def links(self):
        return Links(self.stored.chats, self.stored.notices)

    @property
    def reach(self):
        return Reach(self.settings, self.stored.chats, self.stored.notices, self.stored.directory.rosters)

    @cached_property
    def redis(self):
        return Redis.from_url(self.store.url)

    def start(self, *, synced=True):
        """Start whatever is not running, and wait until it serves."""
        if self.store.process is None or self.store.process.poll() is not None:
            self.store.start()
        for process in self.processes:
            if not process.running:
                process.start()
        self.github.deliver_to(*(f"http://127.0.0.1:{port}/webhook" for port in self.ports))
        for port in self.ports:
            eventually(lambda port=port: self._is_up(port, synced), timeout=60, describe=lambda: self.log)
        return self

    def _is_up(self, port, synced):
        assert all(process.running for process in self.processes), self.log
        try:
            reply = self.call("GET", "/readyz" if self.workers else "/healthz", port=port)
        except OSError:
            return False
        return reply.status == 200 and not (synced and reply.json.get("catching_up"))

    def kill(self):
        for process in self.processes:
            process.kill()
        self.store.kill()

    def close(self):
        self.kill()
        if self._owns_github:
            self.github.__exit__(None, None, None)

    def send(self, method, path, body=None, headers=(), port=None):
        connection = http.client.HTTPConnection("127.0.0.1", port or self.ports[0], timeout=70)
        try:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return Reply(response.status, {k.lower(): v for k, v in response.getheaders()}, response.read())
        finally:
            connection.close()

    def call(self, method, path, body=None, *, token=TOKEN, port=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.send(method, path, None if body is None else json.dumps(body), headers, port)

    def command(self, *arguments, **options):
        """Run `steersman-server` with this stack's settings."""
        options = {
            "env": self.environment,
            "cwd": self.directory,
            "capture_output": True,
            "text": True,
        } | options
        return subprocess.run([SERVER, *arguments], timeout=60, check=False, **options)

    def add_repository(self, name=None, *, private=True):
        name = name or f"acme/repo{next(self._repositories)}"
        self.github.add_repo(name, private=private, collaborators=dict.fromkeys(PEOPLE, "write"))
        return name

    def add_issue(self, repository=None, *, private=True):
        """An issue in that repository, or in a new one."""
        return Issue(self, self.github.add_issue(repository or self.add_repository(private=private)))

    def add_pull_request(self, repository, **options):
        return Issue(self, self.github.add_pull_request(repository, **options))

    def queue(self, **options):
        return self.call("GET", "/v1/queue", **options).json

    def drained(self):
        """Wait until the workers have applied everything that was delivered."""
        eventually(lambda: self.stored.intake.backlog()[0] == 0)

    def next_second(self):
        """GitHub's times are whole seconds, so "later" sometimes has to be waited for."""
        second = int(time.time())
        eventually(lambda: int(time.time()) > second)
