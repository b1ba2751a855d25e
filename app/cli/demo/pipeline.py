"""A toy pipeline on the real client library. Its agent only lets time pass."""

import contextlib
import queue
import re
import threading
import time
from collections.abc import Callable

from steersman import Aborted, Client, Conflict, Parked, Phase, Run, Step

PHASES: list[str | Phase] = ["plan", "implement", {"name": "review", "gate": True}, "ship"]
_PASSAGE = re.compile(r"\[BEGIN (\S+): [^\n]*, from operator @(\S+)\]\n(.*?)\n\[END \1\]", re.DOTALL)
_LOOK_EVERY = 0.3

Agent = Callable[[Run, Step], None]


class Pipeline(threading.Thread):
    """Steps last until `finish_step`, or for `step_seconds` once that is set."""

    def __init__(self, client: Client, issue: str, agent: Agent, say: Callable[[str], None]) -> None:
        super().__init__(daemon=True)
        self._client, self._issue, self._agent, self._say = client, issue, agent, say
        self._finish = threading.Semaphore(0)
        self.step_seconds: float | None = None
        # How long after its end a run is followed by a fresh one. None for never.
        self.idle_seconds: float | None = None
        # Each phase as it starts, and `done`.
        self.reached: queue.SimpleQueue[str] = queue.SimpleQueue()

    def finish_step(self) -> None:
        self._finish.release()

    def run(self) -> None:
        fresh = False
        while True:
            try:
                self._take_steps(fresh)
            except Aborted as stop:
                self._say(f"stopped: {stop.reason}" + (f", until `{stop.clears}`" if stop.clears else ""))
            except Conflict:
                pass  # A `/redo` reopened the run just as a fresh one was to start.
            fresh = self._idle()

    def _take_steps(self, fresh: bool) -> None:
        run = self._client.run(self._issue, PHASES, fresh=fresh, on_wait=self._wait)
        for step in run:
            self._say(f"step {step.step}: **{step.phase}**{', again' if step.redo else ''}")
            for _, login, text in _PASSAGE.findall(step.guidance):
                self._say(f"its prompt quotes {login}: “{text}”")
            self.reached.put(step.phase)
            self._finish.acquire(timeout=self.step_seconds)
            with contextlib.suppress(Conflict):  # It has used up its questions, or was stopped meanwhile.
                self._agent(run, step)
        self._say("**done**")
        self.reached.put("done")

    def _wait(self, parked: Parked) -> None:
        # Requests speak for themselves, in their comments.
        if parked.reason not in ("gate", "question"):
            self._say(f"waiting: {parked.reason}" + (f", until `{parked.clears}`" if parked.clears else ""))

    def _idle(self) -> bool:
        """Until the run can move again (False), or it is time for a fresh one (True)."""
        since = time.monotonic()
        while all(item.issue != self._issue for item in self._client.feed().items):
            run = self._client.state(self._issue).run
            idled = self.idle_seconds is not None and time.monotonic() >= since + self.idle_seconds
            if idled and run and run.status in ("done", "cancelled"):
                self._say("starting a fresh run")
                return True
            time.sleep(_LOOK_EVERY)
        return False


def rate_limiter(run: Run, step: Step) -> None:
    if step.phase == "review":
        run.ask(
            "Two old clients exceed the new rate limit. What should happen to them?",
            options=["Exempt them for 30 days", "Limit them now"],
        )
        step.report(evidence={"summary": "Adds a rate limit per token. 3 files changed, 41 tests pass."})


def migration(run: Run, step: Step) -> None:
    if step.phase == "plan":
        run.ask(
            "Which database should the job queue move to?",
            reason="Both fit. Postgres needs a new server, and SQLite allows one writer.",
            options=["Postgres", "SQLite"],
        )


def upgrade(run: Run, step: Step) -> None:
    if step.phase == "review":
        step.report(evidence={"summary": "Upgrades the TLS library, and drops TLS 1.0. All 212 tests pass."})


def flaky_test(run: Run, step: Step) -> None:
    if step.phase == "implement":
        run.escalate("The test fails only against the staging database, which I may not read.", key="staging")
