"""The typed, synchronous handle. Its methods take their signatures from the operations that they call."""

import json
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, closing
from functools import cache, wraps
from http.client import HTTPConnection
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from sandbox import hooks, launch
from sandbox.control import comments as writing
from sandbox.control import conditions, issues, pulls, repos, teams, watch
from sandbox.world import World

P = ParamSpec("P")
R = TypeVar("R")


class SandboxError(Exception):
    """The sandbox refused a control call."""


def _remote(
    operation: Callable[Concatenate[World, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate["Sandbox", P], R]:
    adapter = cache(lambda: TypeAdapter[R](operation.__annotations__["return"]))

    @wraps(operation)
    def method(self: "Sandbox", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return adapter().validate_json(self._post(operation.__name__, {"args": args, "kwargs": kwargs}))

    return method


class Sandbox:
    """A running stand-in for GitHub. Safe to share between threads."""

    def __init__(self, url: str, running: ExitStack | None = None) -> None:
        if not hooks.is_loopback(url):
            raise SandboxError(f"A sandbox is at http://127.0.0.1:PORT, not at {url}.")
        self.url = url.rstrip("/")
        self.api_url = f"{self.url}/api/v3"
        self._running = running or ExitStack()

    @classmethod
    def start(cls, *, port: int = 0, process: bool = False) -> Self:
        """Starts one in a background thread or, for load, in a process of its own."""
        running = ExitStack()
        return cls(running.enter_context((launch.in_process if process else launch.in_thread)(port)), running)

    @classmethod
    def connect(cls, url: str) -> Self:
        return cls(url)

    def stop(self) -> None:
        """Stops the sandbox, if this handle started it."""
        self._running.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def issue_url(self, issue: str) -> str:
        return f"{self.url}/{issue.replace('#', '/issues/')}"

    def _post(self, name: str, given: dict[str, Any]) -> bytes:
        with closing(HTTPConnection(urlsplit(self.url).netloc)) as connection:
            body = json.dumps(given, default=vars).encode()
            connection.request("POST", f"/_sandbox/{name}", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
        if response.status != 200:
            raise (TimeoutError if response.status == 408 else SandboxError)(answer.decode())
        return answer

    environment = _remote(conditions.environment)
    deliver_to = _remote(conditions.deliver_to)
    configure_app = _remote(conditions.configure_app)
    now = _remote(conditions.now)
    set_clock_offset = _remote(conditions.set_clock_offset)
    set_retention = _remote(conditions.set_retention)
    set_log_lag = _remote(conditions.set_log_lag)
    set_graphql_lag = _remote(conditions.set_graphql_lag)
    forget_deliveries = _remote(conditions.forget_deliveries)
    expire_tokens = _remote(conditions.expire_tokens)
    fail = _remote(conditions.fail)
    fail_randomly = _remote(conditions.fail_randomly)
    heal = _remote(conditions.heal)
    set_latency = _remote(conditions.set_latency)
    enforce_limits = _remote(conditions.enforce_limits)
    record = _remote(conditions.record)

    add_user = _remote(repos.add_user)
    rename_user = _remote(repos.rename_user)
    set_members = _remote(repos.set_members)
    add_repo = _remote(repos.add_repo)
    repository = _remote(repos.repository)
    set_role = _remote(repos.set_role)
    set_workflows = _remote(repos.set_workflows)
    rename_repo = _remote(repos.rename_repo)
    transfer_repo = _remote(repos.transfer_repo)
    archive_repo = _remote(repos.archive_repo)
    make_public = _remote(repos.make_public)
    delete_repo = _remote(repos.delete_repo)
    install = _remote(repos.install)
    uninstall = _remote(repos.uninstall)
    select_repos = _remote(repos.select_repos)
    suspend = _remote(repos.suspend)
    unsuspend = _remote(repos.unsuspend)
    remove_installation = _remote(repos.remove_installation)

    allow_teams = _remote(teams.allow_teams)
    add_team = _remote(teams.add_team)
    join_team = _remote(teams.join_team)
    leave_team = _remote(teams.leave_team)
    delete_team = _remote(teams.delete_team)

    add_issue = _remote(issues.add_issue)
    add_issues = _remote(issues.add_issues)
    add_pull_request = _remote(issues.add_pull_request)
    edit_issue = _remote(issues.edit_issue)
    close = _remote(issues.close)
    reopen = _remote(issues.reopen)
    lock = _remote(issues.lock)
    label = _remote(issues.label)
    unlabel = _remote(issues.unlabel)
    delete_issue = _remote(issues.delete_issue)
    transfer_issue = _remote(issues.transfer_issue)

    set_origin = _remote(pulls.set_origin)
    pull_requests = _remote(pulls.pull_requests)
    review = _remote(pulls.review)
    dismiss_review = _remote(pulls.dismiss_review)
    merge = _remote(pulls.merge)

    comment = _remote(writing.comment)
    comment_many = _remote(writing.comment_many)
    diff_comment = _remote(writing.diff_comment)
    edit = _remote(writing.edit)
    touch = _remote(writing.touch)
    delete = _remote(writing.delete)
    push = _remote(writing.push)
    deliver = _remote(writing.deliver)
    deliver_many = _remote(writing.deliver_many)
    log_attempt = _remote(writing.log_attempt)
    signed = _remote(writing.signed)
    signed_many = _remote(writing.signed_many)

    get_comment = _remote(watch.get_comment)
    comments = _remote(watch.comments)
    replies = _remote(watch.replies)
    labels = _remote(watch.labels)
    locate = _remote(watch.locate)
    head_sha = _remote(watch.head_sha)
    dispatches = _remote(watch.dispatches)
    attempts = _remote(watch.attempts)
    calls = _remote(watch.calls)
    call_count = _remote(watch.call_count)
    refusals = _remote(watch.refusals)
    exchanges = _remote(watch.exchanges)
    reaction_count = _remote(watch.reaction_count)
    wait_for_reaction = _remote(watch.wait_for_reaction)
    wait_for_reactions = _remote(watch.wait_for_reactions)
    wait_for_replies = _remote(watch.wait_for_replies)
    wait_for_label = _remote(watch.wait_for_label)
    wait_for_dispatches = _remote(watch.wait_for_dispatches)
    wait_for_calls = _remote(watch.wait_for_calls)
    wait_for_attempts = _remote(watch.wait_for_attempts)
