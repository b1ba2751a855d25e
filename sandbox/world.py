"""All of the sandbox's state. One event loop owns it, so nothing here locks."""

import asyncio
import itertools
import secrets
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any

from aiohttp import ClientSession
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import rsa

from sandbox.faults import Faults
from sandbox.limits import Limits
from sandbox.model import (
    Account,
    App,
    Attempt,
    Comment,
    CommentKind,
    Delivery,
    Installation,
    Issue,
    Json,
    Refusal,
    Repo,
    Team,
    Token,
)
from sandbox.records import ApiCall, Dispatch, Exchange

PERMISSIONS = {"issues": "write", "pull_requests": "write", "contents": "read", "metadata": "read"}
EVENTS = [
    "issue_comment",
    "issues",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "repository",
]
MAX_BODY = 65_536
# Each kind counts by itself, as on GitHub. Comment ids pass 2^32 and attempt ids 2^53.
FIRST_IDS = {
    "account": 1001,
    "app": 4242,
    "team": 8_000_001,
    "installation": 70_000_001,
    "repo": 900_000_001,
    "issue": 1_500_000_001,
    "diff": 2_000_000_001,
    "review": 3_000_000_001,
    "comment": 5_000_000_001,
    "reaction": 1,
    "attempt": 3_800_000_000_000_000_001,
}


def new_private_key() -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return key.private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.TraditionalOpenSSL, pem.NoEncryption()
    ).decode()


# Making a key takes longer than most tests, so the sandboxes of one process share theirs.
shared_private_key = cache(new_private_key)


class World:
    def __init__(self, url: str, http: ClientSession) -> None:
        self.url, self.api_url, self.http = url, f"{url}/api/v3", http
        self._ids = {kind: itertools.count(first) for kind, first in FIRST_IDS.items()}
        self.clock_offset = 0.0
        self.accounts: dict[str, Account] = {}
        self.installations: dict[int, Installation] = {}
        self.teams: dict[tuple[int, str], Team] = {}  # by organisation and slug
        self.repos: dict[int, Repo] = {}
        self.repo_names: dict[str, Repo] = {}  # former names too
        self.comments: dict[int, Comment] = {}
        self.tokens: dict[str, Token] = {}
        self.app = self.new_app("Steersman", self.account("acme", "Organization"), shared_private_key())
        self.manifest_codes: dict[str, tuple[float, App]] = {}
        self.sign_in_codes: dict[str, tuple[float, Account, Json]] = {}

        self.deliveries: dict[str, Delivery] = {}
        self.attempts: list[Attempt] = []
        self.attempted: set[str] = set()
        self.retention = 3 * 86_400.0
        self.log_lag = self.graphql_lag = 0.0
        self.echo = True
        self.turns = itertools.count()

        self.faults, self.limits = Faults(), Limits()
        self.calls: list[ApiCall] = []
        self.refusals: Counter[str] = Counter()
        self.dispatches: list[Dispatch] = []
        self.exchanges: list[Exchange] = []
        self.recording = False
        self.reaction_counts: Counter[str] = Counter()

        self.tasks: set[asyncio.Task[Any]] = set()
        self._change = asyncio.Event()

    def now(self) -> float:
        return time.time() + self.clock_offset

    def next_id(self, kind: str) -> int:
        return next(self._ids[kind])

    def spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def changed(self) -> None:
        self._change.set()
        self._change.clear()

    async def until(self, holds: Callable[[], object], timeout: float, what: Callable[[], str]) -> None:
        try:
            async with asyncio.timeout(timeout):
                while not holds():
                    await self._change.wait()
        except TimeoutError:
            raise Refusal(408, f"Waited {timeout:g} s for {what()}") from None

    def account(self, login: str, type: str = "User") -> Account:
        """The account with this login, made at first mention."""
        if login.lower() not in self.accounts:
            type = "Bot" if login.endswith("[bot]") else type
            self.accounts[login.lower()] = Account(self.next_id("account"), login, type)
        return self.accounts[login.lower()]

    def new_app(self, name: str, owner: Account, private_key: str) -> App:
        slug = "-".join("".join(c if c.isalnum() else " " for c in name.lower()).split())
        return App(
            id=self.next_id("app"),
            slug=slug,
            name=name,
            owner=owner,
            bot=self.account(f"{slug}[bot]"),
            client_id=f"Iv23li{secrets.token_hex(7)}",
            client_secret=secrets.token_hex(20),
            webhook_secret=secrets.token_hex(20),
            pem=private_key,
            permissions=dict(PERMISSIONS),
            events=list(EVENTS),
        )

    def installation_on(self, account: Account) -> Installation | None:
        return next((each for each in self.installations.values() if each.account is account), None)

    def install_on(self, account: Account) -> Installation:
        installation = self.installation_on(account) or Installation(
            self.next_id("installation"), account, self.now(), dict(self.app.permissions)
        )
        self.installations[installation.id] = installation
        return installation

    def repos_of(self, installation: Installation) -> list[Repo]:
        return [
            repo for repo in self.repos.values() if repo.installation is installation and not repo.deleted
        ]

    def repo(self, full_name: str) -> Repo:
        repo = self.repo_names.get(full_name.lower())
        if repo is None or repo.deleted:
            raise Refusal(404, f"There is no repository {full_name}. Make it with add_repo.")
        return repo

    def issue(self, ref: str) -> Issue:
        name, _, number = ref.partition("#")
        issue = self.repo(name).issues.get(int(number)) if number.isdecimal() else None
        if issue is None:
            raise Refusal(
                404, f"There is no issue {ref}. Make it with add_issue, and write it as acme/api#1."
            )
        while issue.moved_to:
            issue = issue.moved_to
        return issue

    def comment(self, comment_id: int) -> Comment:
        if comment_id not in self.comments:
            raise Refusal(404, f"There is no comment {comment_id}.")
        return self.comments[comment_id]

    def add_comment(
        self,
        issue: Issue,
        author: Account,
        body: str,
        kind: CommentKind = "comment",
        created_at: float | None = None,
        via_app: str | None = None,
    ) -> Comment:
        check_body(body)
        at = int(self.now() if created_at is None else created_at)
        comment = Comment(self.next_id(kind), kind, issue, author, body, at, at, time.time(), via_app)
        comment.commit = issue.head_sha
        self.comments[comment.id] = comment
        issue.comments.append(comment)
        issue.updated_at = max(issue.updated_at, at)
        self.changed()
        return comment

    def edit_comment(self, comment: Comment, body: str, editor: Account) -> Json:
        """Returns the `changes` of the event."""
        check_body(body)
        changes = {"body": {"from": comment.body}}
        comment.body, comment.updated_at = body, int(self.now())
        comment.edits += 1
        comment.edited_at, comment.editor = comment.updated_at, editor
        self.changed()
        return changes


def check_body(body: str) -> None:
    if len(body) > MAX_BODY:
        raise Refusal(422, f"Validation Failed: body is too long (maximum is {MAX_BODY} characters)")
    try:
        body.encode()
    except UnicodeEncodeError:
        raise Refusal(422, "Validation Failed: body holds half of a surrogate pair") from None


def new_sha() -> str:
    return secrets.token_hex(20)
