"""Opening a run's pull request, or bringing it up to date. GitHub has no idempotency key, so the branch is one."""

import asyncio
import time
from functools import partial
from typing import Any
from urllib.parse import quote

from msgspec import convert

from app import core
from app.core import receive
from app.core.model.change import Change, Conflict
from app.core.model.inputs import IssueKey, Merged
from app.core.model.pipeline import Publish
from app.core.present import pull_request as wording
from app.github.client import GitHub
from app.github.errors import Refused
from app.github.job import WorkerContext, job
from app.github.lookups import default_branch
from app.github.payloads import PullRequest
from app.github.refusals import lacks_permission, with_current_permissions
from app.service.steering import Steering

# The runner's own push is delivered just as it calls.
_WAIT_FOR_UNREAD = 3
_POLL = 0.05


@job(timeout=60)
async def publish(
    worker: WorkerContext, github: GitHub, key: list[int], asked: dict[str, Any]
) -> dict[str, Any]:
    """The API's answer, or else the `code` and `detail` of its refusal."""
    publisher = _Publisher(worker.steering, github, IssueKey(*key), Publish(**asked))
    try:
        return await publisher.publish()
    except Conflict as conflict:
        return {"code": conflict.code, "detail": str(conflict)}


class _Publisher:
    def __init__(self, steering: Steering, github: GitHub, key: IssueKey, asked: Publish) -> None:
        self._steering, self._github, self._key, self._asked = steering, github, key, asked
        snapshot = steering.load(key)
        self._repository, self._slug = snapshot.repository, snapshot.server.slug

    async def publish(self) -> dict[str, Any]:
        title, body, began = await self._once_read()
        try:
            pull = await self._find(began)
            created = pull is None
            pull = await self._open(title, body, began) if pull is None else pull
            await self._link(pull)
            await self._update(pull, title, body)
        except Refused as refusal:
            raise self._explained(refusal) from None
        # GitHub takes a moment to move a pull request's head after a push.
        commit = self._asked.commit or pull.head.sha
        self._steering.change(self._steering.load(self._key), lambda change: core.published(change, commit))
        return {"number": pull.number, "url": pull.html_url, "commit": commit, "created": created}

    async def _once_read(self) -> tuple[str, str, int]:
        """The rule is asked here, and not as the job is queued, since a stop may come while it waits."""

        def draft(change: Change) -> tuple[str, str, int]:
            run, context = core.may_publish(change), change.context
            title = wording.title(self._asked.title, change.state, run, context)
            return title, wording.body(self._asked.body, run, context), run.began.at

        until = time.monotonic() + _WAIT_FOR_UNREAD
        while True:
            try:
                return self._steering.change(self._steering.load(self._key), draft).result
            except Conflict as conflict:
                if conflict.code != "syncing" or time.monotonic() > until:
                    raise
            await asyncio.sleep(_POLL)

    async def _call(self, method: str, path: str, body: object = None) -> Any:
        name, installation = self._repository.name, self._repository.installation
        call = partial(self._github.call, method, f"/repos/{name}{path}", body, installation=installation)
        return (await with_current_permissions(self._github, installation, call)).data

    async def _find(self, began: int) -> PullRequest | None:
        """One that was closed before the run began is another run's."""
        head = quote(f"{self._repository.name.partition('/')[0]}:{self._asked.branch}", safe="")
        found = convert(await self._call("GET", f"/pulls?head={head}&state=all"), list[PullRequest])
        ours = [each for each in found if each.closed_at is None or each.closed_at.timestamp() >= began]
        return min(ours, key=lambda each: (each.closed_at is not None, -each.number), default=None)

    async def _open(self, title: str, body: str, began: int) -> PullRequest:
        fields = {
            "head": self._asked.branch,
            "base": await default_branch(self._github, self._repository),
            "title": title,
            "body": wording.sealed(body, title),
        }
        try:
            return convert(await self._call("POST", "/pulls", fields), PullRequest)
        except Refused as refusal:
            # Another try of this job was quicker.
            if "already exists" in str(refusal) and (found := await self._find(began)):
                return found
            raise

    async def _link(self, pull: PullRequest) -> None:
        steering = self._steering
        if pull.closed_at and not pull.merged_at:
            raise Conflict(
                "github-refused",
                f"Pull request {pull.number} was closed without being merged. Reopen it, or cancel the run.",
            )
        steering.link(steering.load(self._key), pull.number)
        if pull.merged_at:
            merge = Merged(
                pull_request=self._key._replace(number=pull.number), at=int(pull.merged_at.timestamp())
            )
            steering.change(steering.load(self._key), lambda change: receive.receive(change, [merge]))
            raise Conflict(
                "merged", f"Pull request {pull.number} has been merged, so there is nothing to publish."
            )

    async def _update(self, pull: PullRequest, title: str, body: str) -> None:
        """What a person opened stays as they wrote it, and so does a title that the caller leaves to us."""
        if pull.user is None or pull.user.login != f"{self._slug}[bot]":
            return
        if changes := wording.changes(pull.title, pull.body or "", self._asked.title and title, body):
            await self._call("PATCH", f"/pulls/{pull.number}", changes)

    def _explained(self, refusal: Refused) -> Conflict:
        why, branch = str(refusal), self._asked.branch
        if "No commits between" in why:
            return Conflict("no-changes", f"The branch {branch} has no commit that the default branch lacks.")
        if lacks_permission(refusal):
            return Conflict(
                "missing-permission",
                "To open pull requests, the App needs the permissions 'Contents: Read-only' and 'Pull requests: Read "
                "and write'. Add them in the App's settings on GitHub, under Permissions & events, and have an owner "
                f"accept them for the installation. The work is on the branch {branch}.",
            )
        advice = f" Push the branch {branch} first." if "head invalid" in why else ""
        return Conflict("github-refused", f"The pull request cannot be opened or updated. {why}.{advice}")
