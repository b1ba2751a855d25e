"""The real thing: a store, web and worker processes, and the sandbox in GitHub's place."""

import itertools
import json
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property

from redis import Redis

from app.cli.local_stack import PEOPLE, SERVER, LocalStack, free_port  # noqa: F401
from app.notify.links import Links
from app.notify.reach import Reach
from app.service.steering import Steering
from app.settings import load_settings
from app.store.store import Store
from sandbox import Sandbox
from tests.support.conversation import Issue
from tests.support.waiting import eventually

TOKEN = "test-token"


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


class Stack(LocalStack):
    """`rules` is the text of the settings file. As a context manager, it ends whatever was started."""

    def __init__(self, directory, *, webs=1, workers=1, rules=None, github=None, **variables):
        self._owns_github = github is None
        super().__init__(directory, github or Sandbox.start(), TOKEN, webs, workers, **variables)
        if rules:
            (directory / "steersman.toml").write_text(rules)
        if not workers:
            self.probe = "/healthz"
        self._repositories = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.kill()
        if self._owns_github:
            self.github.stop()

    def configure(self, **variables):
        """Takes effect when the processes next start."""
        for environment in (self.environment, *(process.environment for process in self.processes)):
            environment.update(variables)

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
        self.github.deliver_to(*(f"http://127.0.0.1:{port}/webhook" for port in self.ports))
        return super().start(synced=synced)

    def send(self, method, path, body=None, headers=(), port=None):
        status, answered, content = self.request(method, path, body, dict(headers), port)
        return Reply(status, {name.lower(): value for name, value in answered}, content)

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
        return subprocess.run([self.webs[0].command[0], *arguments], timeout=60, check=False, **options)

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
