"""A worker's round trips. Each hands in what it has finished, and claims more."""

from collections.abc import Sequence
from typing import NamedTuple

from app.store.connection import LoopConnection, Wait
from app.store.intake import Batch, Intake, read_batch
from app.store.issues import Commit, Issues
from app.store.outbox import Claim, Outbox, SendResult, read_claim


class Claimed(NamedTuple):
    # For each commit, whether it was written.
    committed: list[bool]
    batch: Batch
    effects: list[Claim]
    # Seconds until more is due, if anything is.
    next_due: float | None


class Work:
    def __init__(self, issues: Issues, intake: Intake, outbox: Outbox) -> None:
        self._issues, self._intake, self._outbox = issues, intake, outbox

    async def claim(
        self, line: LoopConnection, commits: Sequence[Commit] = (), *, room: int = 0, timeout: float = 0
    ) -> Claimed:
        """`room` is how many more effects the caller can send at once."""
        *committed, (server, batch, inputs_due), (effects, effects_due) = await line.run_together(
            *([self._issues.commit_call(commits)] if commits else []),
            Wait(("inbox", "outbox") if room else ("inbox",), timeout),
            self._intake.claim_call(),
            self._outbox.claim_call(room),
        )
        return Claimed(
            committed=[applied == 1 for reply in committed for applied in reply],
            batch=read_batch(server, batch),
            effects=[read_claim(*reply) for reply in effects],
            next_due=min((float(due) for due in (inputs_due, room and effects_due) if due), default=None),
        )

    async def record(self, line: LoopConnection, results: Sequence[SendResult], *, room: int) -> list[Claim]:
        """Record how sends ended, and claim the effects that were waiting for their places."""
        _, (effects, _) = await line.run_together(
            self._outbox.record_call(results), self._outbox.claim_call(room)
        )
        return [read_claim(*reply) for reply in effects]
