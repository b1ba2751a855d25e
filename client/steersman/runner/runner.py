"""Takes one issue through a pipeline."""

import contextlib
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

from steersman.agents import END_THE_ATTEMPT
from steersman.api import FOREVER
from steersman.cli import WAIT
from steersman.client import Client
from steersman.errors import BadInput, Conflict, Parked, Refused, SteersmanError, Unreachable
from steersman.loop import stop_of
from steersman.runner.child import Child, environment
from steersman.runner.guard import clock
from steersman.runner.journal import Journal
from steersman.runner.pipeline import Pipeline
from steersman.values import Checkpoint, Decision, Fresh, Step

# A command that keeps ending unfinished, with nothing to wait for, would otherwise be run without end.
MOST_RESTARTS = 3
# No hook can end Codex's turn. By its third denied tool it is not going to, and is not writing either.
MOST_DENIALS = 2


class StoppableClient(Client):
    """Gives up its retries when the process is told to stop, in whichever thread it runs."""

    stopping: threading.Event

    def _sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise KeyboardInterrupt


class Runner:
    def __init__(
        self,
        pipeline: Pipeline,
        *,
        wait: bool,
        lease: float,
        kill_on_abort: bool,
        say: Callable[[object], None],
    ) -> None:
        self.pipeline, self.wait, self.lease, self.say = pipeline, wait, lease, say
        self.kill_on_abort = kill_on_abort or pipeline.kill_on_abort
        self.name = f"{socket.gethostname()[:32]}-{os.getpid()}-{os.urandom(3).hex()}"
        self.stopping = threading.Event()
        self.client = StoppableClient(
            retry_for=FOREVER if wait else 30, on_retry=lambda error: say(f"{error} Trying again.")
        )
        self.client.stopping = self.stopping
        # For heartbeats, which are worth nothing late.
        self.prompt_client = Client(retry_for=0, timeout=min(10, lease / 3))

    def drive(self, issue: str, *, fresh: Fresh = False) -> None:
        """Returns when the run is done. Raises Aborted, or Parked if the runner does not wait."""
        with contextlib.ExitStack() as held:
            tries = 0
            while True:
                try:
                    journal = held.enter_context(Journal(self.client.url, issue))
                    break
                except BlockingIOError:
                    if not self.wait:
                        raise Parked(issue, "leased") from None
                    if not tries:
                        self.say(f"{issue} has another runner on this machine. Waiting for it.")
                    tries += 1
                    self.client._sleep(0.2)
            try:
                _Drive(self, issue, journal).to_the_end(fresh)
            except OSError as error:
                raise SteersmanError(f"Cannot run a command for {issue}: {error}.") from error


class _Drive:
    def __init__(self, runner: Runner, issue: str, journal: Journal) -> None:
        self.runner, self.client, self.issue, self.journal = runner, runner.client, issue, journal
        self.claim: dict[str, Any] = {"runner": runner.name, "lease": runner.lease}
        self.restarts = 0
        self.linked: object = None

    def to_the_end(self, fresh: Fresh) -> None:
        pipeline = self.runner.pipeline
        self.client.start(
            self.issue,
            pipeline.phases,
            budget=pipeline.budget,
            approve_each_step=pipeline.approve_each_step,
            pipeline=pipeline.name,
            fresh=fresh,
        )
        # We hold the lock, so the runner in the journal is dead and its lease need not be waited out.
        self.release()
        try:
            decision = self.ask_again()
            while step := self.next_step(decision):
                decision = self.take(step)
        finally:
            self.release()
        self.journal.clear()
        self.runner.say(f"{self.issue} is done.")

    def ask_again(self) -> Decision:
        return self.client._decide(self.issue, **self.claim)

    def try_again(self) -> Decision:
        """The attempt did not finish its step, but what it spent counts against the budget."""
        self.journal.run_again()
        cost = self.journal.cost()
        spent = {"attempt": self.journal.notes["id"], "cost": cost} if cost else {}
        decision = self.client._decide(self.issue, **spent, **self.claim)
        self.journal.note_cost_counted()
        return decision

    def next_step(self, decision: Decision) -> Step | None:
        shown = ""
        while stop := stop_of(self.issue, decision):
            self.restarts = 0
            if not (isinstance(stop, Parked) and self.runner.wait):
                raise stop
            if str(stop) != shown:
                self.runner.say(shown := str(stop))
                self.release()
            decision = self.client.transition(self.issue, wait=25, **self.claim)
        return decision.step

    def take(self, step: Step) -> Decision:
        """Run the step's command, unless it ended before a crash, and act on how it ended."""
        journal = self.journal
        journal.note(lease=[step.step, self.runner.name])
        if self.runner.stopping.is_set():
            raise KeyboardInterrupt
        try:
            if journal.status(step) is None:
                self.execute(step)
            else:
                self.tell(step, "had ended before the last runner stopped; reporting it")
            self.observe(self.client.heartbeat(self.issue, step=step.step, runner=self.runner.name))
        except Conflict as conflict:
            self.tell(step, f"is no longer ours: {conflict}")
            return self.ask_again()

        status, reported = journal.status(step), journal.report()
        self.link(step, self.client)
        if status in (None, WAIT) or reported.unfinished:
            why = reported.unfinished or ("it waits for a person" if status else "it was ended")
            self.tell(step, f"is left unfinished ({why})")
            self.restarts += 1
            if self.restarts > MOST_RESTARTS:
                return self.escalate(step, f"keeps ending unfinished ({why})")
            return self.try_again()
        if status:
            how = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
            return self.escalate(step, how)
        if reported.problem:
            return self.escalate(step, f"left a report that cannot be read: {reported.problem}")
        return self.finish(step)

    def execute(self, step: Step) -> None:
        runner, journal = self.runner, self.journal
        if not (command := runner.pipeline.commands.get(step.phase.casefold())):
            raise SteersmanError(f"{self.issue} is at phase `{step.phase}`, which the pipeline file lacks.")
        journal.begin(step)
        # Counted from before each request, so the lease never ends later for us than for the server.
        usable = runner.lease * 0.95
        while True:
            sent = clock()
            self.observe(self.client.heartbeat(self.issue, step=step.step, runner=runner.name))
            if clock() - sent < runner.lease / 3:
                break
        if journal.report().unfinished:
            return

        self.tell(step, "starts again, as asked" if step.redo else "starts")
        env = environment(self.client, self.issue, step, journal)
        interval = min(runner.lease / 6, 1 if runner.kill_on_abort else 5)
        with Child(command, step, env, journal, sent + usable, grace=min(10, runner.lease / 5)) as child:
            warned = ""
            while not child.ended_within(0.1):
                if runner.stopping.is_set():
                    raise KeyboardInterrupt
                if clock() < sent + interval:
                    continue
                if journal.report().denied > MOST_DENIALS:
                    self.tell(step, "is being ended (its agent keeps trying tools that are denied)")
                    return
                sent, warning = clock(), ""
                try:
                    answer = runner.prompt_client.heartbeat(self.issue, step=step.step, runner=runner.name)
                    child.renew(sent + usable)
                    self.observe(answer)
                    self.link(step, runner.prompt_client)
                except Unreachable as error:
                    warning = f"will be ended if its lease runs out. {error}"
                else:
                    if answer.action == "stop":
                        if runner.kill_on_abort or answer.reason == "superseded":
                            self.tell(step, f"is being ended ({answer.reason})")
                            return
                        warning = f"is told to stop ({answer.reason}); waiting for its command to end"
                if warning and warning != warned:
                    self.tell(step, warning)
                warned = warning

    def observe(self, answer: Checkpoint) -> None:
        """An agent may have stopped for any of these and still exit 0."""
        if answer.action == "stop" or answer.reason in END_THE_ATTEMPT:
            self.journal.leave_unfinished(answer.reason)

    def link(self, step: Step, client: Client) -> None:
        wanted = self.journal.report().pull_request
        if wanted is None or wanted == self.linked:
            return
        try:
            client.link(self.issue, wanted)
        except (Refused, BadInput) as error:
            # The work stands, but people must not believe that comments there can stop it.
            self.tell(step, f"could not link its pull request: {error}")
            with contextlib.suppress(Refused):
                client.flag(self.issue, f"The pull request could not be linked: {error}"[:500])
        self.linked = wanted

    def finish(self, step: Step) -> Decision:
        reported, cost = self.journal.report(), self.journal.cost()
        try:
            decision = self.client._decide(
                self.issue,
                finished=step.step,
                cost=cost or None,
                evidence=reported.evidence or None,
                next=reported.next,
                **self.claim,
            )
        except Refused as refusal:
            if refusal.code in ("stale-step", "lease-lost"):
                self.tell(step, f"is no longer ours: {refusal}")
                return self.ask_again()
            if refusal.status in (401, 403, 404):
                raise
            return self.escalate(step, f"left a report that was refused: {refusal.detail.rstrip('.')}")
        self.journal.clear()
        self.restarts = 0
        self.tell(step, f"finished, at a cost of {cost:g}" if cost else "finished")
        return decision

    def escalate(self, step: Step, what: str) -> Decision:
        self.tell(step, what)
        reason = f"The command for phase {step.phase} {what[:400]}. It runs again on /resume."
        try:
            # With the attempt as its key, a crash just here cannot ask twice.
            self.client.escalate(self.issue, reason, key=self.journal.notes["id"])
        except Conflict as conflict:
            if conflict.code != "run-stopped":
                raise SteersmanError(
                    f"{self.issue} cannot escalate: {conflict} "
                    f"To run the command again, comment: /redo {step.phase}"
                ) from conflict
        return self.try_again()

    def release(self) -> None:
        if lease := self.journal.notes.get("lease"):
            # If this fails, the lease runs out by itself.
            with contextlib.suppress(Refused, Unreachable):
                self.runner.prompt_client.heartbeat(self.issue, step=lease[0], runner=lease[1], release=True)

    def tell(self, step: Step, what: str) -> None:
        self.runner.say(f"{self.issue} step {step.step}, {step.phase}, {what.rstrip('.')}.")
