"""Each step's log. It is kept beside the issue's state, so that a post rewrites nothing and wakes no transition."""

from dataclasses import dataclass

from app.core.model.inputs import IssueKey
from app.store.connection import Connection
from app.store.snapshots import read_latest

BYTES_A_STEP = 128 * 1024
STEPS_AN_ISSUE = 20
# Logs must never fill the store that stops depend on.
BYTES_IN_ALL = 64 * 2**20


@dataclass(slots=True, frozen=True, kw_only=True)
class Log:
    # None while no step has a log.
    step: int | None
    text: str
    # Bytes from the step's start to the end of `text`.
    cursor: int
    # Bytes that were asked for, and are no longer kept.
    skipped: int
    # These two are known for the step that posted last.
    tool: str | None
    at: float | None
    steps: list[int]


def topic(issue: IssueKey) -> str:
    return f"activity:{issue}"


class ActivityLogs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def post(
        self,
        issue: IssueKey,
        step: int,
        text: str,
        *,
        tool: str | None,
        key: str | None,
        at: float,
        quiet_after: float,
    ) -> int:
        """Returns the log's new cursor. A repeat of the last post's `key` adds nothing."""
        written = text.encode()
        cursor: int = self._connection.run(
            "post_activity",
            written[-BYTES_A_STEP:],
            length=len(written),
            issue=str(issue),
            topic=topic(issue),
            step=str(step),
            tool=tool,
            key=key,
            at=at,
            quiet_after=quiet_after,
            bytes_a_step=BYTES_A_STEP,
            steps_an_issue=STEPS_AN_ISSUE,
            bytes_in_all=BYTES_IN_ALL,
        )
        return cursor

    def read(self, issue: IssueKey, step: int | None = None, after: int = 0) -> Log:
        """By default, of the latest step that has a log."""
        steps, cursor, end, latest = self._connection.run(
            "read_activity",
            issue=str(issue),
            step=None if step is None else str(step),
            after=after,
            most=BYTES_A_STEP,
        )
        steps = [int(each) for each in steps]
        step = max(steps, default=None) if step is None else step
        posted = read_latest(latest)
        posted = posted if posted and posted.step == step else None
        # Dropping the beginning may have split a character.
        text = end.decode(errors="ignore")
        return Log(
            step=step,
            text=text,
            cursor=cursor,
            skipped=max(0, cursor - len(text.encode()) - after),
            tool=posted.tool or None if posted else None,
            at=posted.at if posted else None,
            steps=steps,
        )
