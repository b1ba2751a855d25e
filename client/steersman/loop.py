"""The orchestrator's loop, written once for both clients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from steersman import calls
from steersman.api import FOREVER, Api, Plan
from steersman.errors import Aborted, Parked, Stopped
from steersman.issue import Issue
from steersman.values import Decision, Fresh, Phase, Step

C = TypeVar("C", bound=Api)
# `syncing` normally passes in milliseconds, and nobody would wake a caller that exited for it.
SYNC_WAIT = 10


class Loop(Generic[C]):
    """A run's steps. Nothing is sent until the first is asked for.

    With `wait` the loop waits for people and for the server, without limit; otherwise it raises Parked or
    Unreachable. `runner` takes a `lease` on each step, which you keep with `heartbeat()`.
    """

    def __init__(
        self,
        client: C,
        issue: str,
        phases: Sequence[str | Phase] | None = None,
        *,
        budget: float | None = None,
        approve_each_step: bool = False,
        pipeline: str | None = None,
        fresh: Fresh = False,
        on_changes_requested: str | None = None,
        ends_on_merge: bool = False,
        max_loops: int | None = None,
        wait: bool = True,
        on_wait: Callable[[Parked], object] | None = None,
        runner: str | None = None,
        lease: float | None = None,
    ) -> None:
        from copy import copy

        self.issue = str(Issue(issue))
        self._client = copy(client)
        self._client.waits, self._client.runner = wait, runner
        if wait:
            self._client.retry_for = FOREVER
        self._start: Callable[[], Plan[object]] | None = lambda: calls.start(
            self._client,
            self.issue,
            phases,
            budget=budget,
            approve_each_step=approve_each_step,
            pipeline=pipeline,
            fresh=fresh,
            on_changes_requested=on_changes_requested,
            ends_on_merge=ends_on_merge,
            max_loops=max_loops,
        )
        self._claim: dict[str, Any] = {"runner": runner, "lease": lease}
        self._on_wait = on_wait
        self._attempt = ""

    def _started(self) -> Plan[None]:
        if self._start:
            yield from self._start()
            self._start = None

    def _abandon(self) -> None:
        """A loop that begins again after a break or an exception must not finish the step that it left."""
        if self._client.open_step:
            self._client.open_step.leave_unfinished()

    def _next_step(self) -> Plan[Step | None]:
        yield from self._started()
        client, step = self._client, self._client.open_step
        report: dict[str, Any] = {}
        if step and not (step.unfinished or step.held):
            report = {
                "finished": step.step,
                "cost": step.cost or None,
                "evidence": step.evidence,
                "next": step.next,
                "max_loops": step.max_loops,
                "feedback": step.feedback,
            }
        elif step and step.cost:
            report = {"attempt": self._attempt, "cost": step.cost}
        decision = yield from calls.transition(
            client, self.issue, sync_wait=SYNC_WAIT, **report, **self._claim
        )
        client.open_step, self._attempt = None, calls.unique()

        if decision.action == "wait" and client.waits:
            if self._on_wait:
                self._on_wait(Parked(self.issue, decision.reason, decision.clears, decision.detail))
            decision = yield from calls.transition(client, self.issue, wait=True, **self._claim)
        if stop := stop_of(self.issue, decision):
            raise stop
        client.open_step = Step(decision.json) if decision.action == "run" else None
        return client.open_step


def stop_of(issue: str, decision: Decision) -> Stopped | None:
    kind = {"wait": Parked, "abort": Aborted}.get(decision.action)
    return kind(issue, decision.reason, decision.clears, decision.detail) if kind else None
