"""The loop that takes one issue through a pipeline, whichever way each phase is done."""

import contextlib
import errno
import os
from typing import Any

from steersman.errors import Conflict, Parked, Refused, SteersmanError
from steersman.loop import SYNC_WAIT, stop_of
from steersman.runner.attempt import Attempt
from steersman.runner.failure import describe, explain
from steersman.runner.journal import Journal
from steersman.runner.leftovers import release
from steersman.runner.pipeline import Pipeline
from steersman.runner.runner import Runner
from steersman.runner.way import Ending, Failed, Finished, Unfinished, Way
from steersman.runner.workspace.early_look import EarlyLook
from steersman.runner.workspace.tidy import tidy
from steersman.runner.workspace.worktree import branch_of, name_of
from steersman.text import money
from steersman.values import Decision, Fresh, RunState, Step

# A step that keeps ending unfinished, with nothing to wait for, would otherwise be run without end.
MOST_RESTARTS = 3


def drive(runner: Runner, pipeline: Pipeline, issue: str, *, fresh: Fresh = False) -> None:
    """Returns when the run is done. Raises Aborted, or Parked if the runner does not wait."""
    with contextlib.ExitStack() as held:
        tries = 0
        while True:
            try:
                journal = held.enter_context(Journal(runner.client.url, issue))
                break
            except BlockingIOError:
                if not runner.wait:
                    raise Parked(issue, "leased") from None
                if not tries:
                    runner.say(f"{issue} has another runner on this machine. Waiting for it.")
                tries += 1
                runner.client.sleep(0.2)
        try:
            _Drive(runner, pipeline, issue, journal).to_the_end(fresh)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                # Trying again would not help, and nobody may be watching this terminal.
                with contextlib.suppress(Refused):
                    runner.client.escalate(
                        issue, f"The runner's disk is full: {error.strerror}. Make room on it."
                    )
            raise SteersmanError(f"Cannot run a command for {issue}: {error}.") from error
    if runner.checkout:
        tidy(runner.checkout, runner.prompt_client, only=issue)


class _Drive:
    def __init__(self, runner: Runner, pipeline: Pipeline, issue: str, journal: Journal) -> None:
        self.runner, self.pipeline, self.issue, self.journal = runner, pipeline, issue, journal
        self.client = runner.client
        self.restarts = 0

    def to_the_end(self, fresh: Fresh) -> None:
        state = self.client.start(
            self.issue,
            self.pipeline.phases,
            budget=self.pipeline.budget,
            approve_each_step=self.pipeline.approve_each_step,
            pipeline=self.pipeline.name,
            on_changes_requested=self.pipeline.on_changes_requested,
            ends_on_merge=self.pipeline.ends_on_merge,
            max_loops=self.pipeline.max_loops,
            fresh=fresh,
        )
        # We hold the lock, so the runner in the journal is dead and its lease need not be waited out.
        self.release()
        try:
            decision = self.begin(state.run)
            while step := self.next_step(decision):
                decision = self.take(Attempt(self.runner, self.issue, step, self.journal))
        finally:
            self.release()
        self.journal.clear()
        self.runner.say(f"{self.issue} is done.")

    def begin(self, run: RunState | None) -> Decision:
        """The first transition. A new run's first step is taken here, with a look at the origin made meanwhile."""
        if not (self.runner.checkout and run and run.phase is None):
            return self.transition()
        with EarlyLook(self.runner.checkout, branch_of(name_of(self.issue, run.number))) as look:
            decision = self.transition()
            # Before a later phase or a redo, another worker may have pushed since.
            if decision.action != "run" or (step := Step(decision.json)).phase != run.phases[0] or step.redo:
                return decision
            attempt = Attempt(self.runner, self.issue, step, self.journal)
            attempt.early_look = look
            return self.take(attempt)

    def transition(self, **fields: Any) -> Decision:
        return self.client.transition(
            self.issue, runner=self.runner.name, lease=self.runner.lease, sync_wait=SYNC_WAIT, **fields
        )

    def next_step(self, decision: Decision) -> Step | None:
        shown = ""
        while stop := stop_of(self.issue, decision):
            self.restarts = 0
            if not (isinstance(stop, Parked) and self.runner.wait):
                raise stop
            if str(stop) != shown:
                self.runner.say(shown := str(stop))
                self.release()
            decision = self.transition(wait=25)
        return Step(decision.json) if decision.action == "run" else None

    def take(self, attempt: Attempt) -> Decision:
        """Do the step, unless that ended before a crash, and act on how it ended."""
        step = attempt.step
        self.journal.note(lease=[step.step, self.runner.name], issue=self.issue, pid=os.getpid())
        if self.runner.stopping.is_set():
            raise KeyboardInterrupt
        if not (way := self.pipeline.ways.get(step.phase.casefold())):
            raise SteersmanError(f"{self.issue} is at phase `{step.phase}`, which the pipeline file lacks.")
        try:
            ending = self.perform(way, attempt)
            attempt.wind_up()
        except Conflict as conflict:
            attempt.tell(f"is no longer ours: {conflict}")
            return self.transition()

        match self.weigh(attempt, ending):
            case Finished():
                return self.finish(way, attempt)
            case Failed(what):
                return self.escalate(way, attempt, what)
            case Unfinished():
                return self.try_again()

    def recall(self, way: Way, attempt: Attempt) -> Ending | None:
        if not self.journal.is_unsettled(attempt.step):
            return None
        if ending := Finished() if self.journal.is_finished() else way.recall(attempt):
            attempt.tell("had ended before the last runner stopped; reporting it")
        return ending

    def perform(self, way: Way, attempt: Attempt) -> Ending:
        if not (recalled := self.recall(way, attempt)):
            self.journal.begin(attempt.step)
        with attempt.under_way():
            if not recalled:
                if why := self.journal.report().unfinished:
                    return Unfinished(why)
                attempt.tell("starts again, as asked" if attempt.step.redo else "starts")
            around = self.pipeline.surroundings[attempt.step.phase.casefold()]
            return around.perform(way, attempt, self.runner.checkout, recalled)

    def weigh(self, attempt: Attempt, ending: Ending) -> Ending:
        """What happened during the attempt can outweigh how it ended."""
        reported = self.journal.report()
        if reported.unfinished:
            ending = Unfinished(reported.unfinished)
        if isinstance(ending, Unfinished):
            attempt.tell(f"is left unfinished ({ending.why})")
            # A person asked for a redo, so that is no loop.
            self.restarts = 0 if ending.why == "redo" else self.restarts + 1
            if self.restarts > MOST_RESTARTS:
                return Failed(f"keeps ending unfinished ({ending.why})")
        return ending

    def finish(self, way: Way, attempt: Attempt) -> Decision:
        """Work that is done stands even if its report is bad. A person then decides how the run goes on."""
        reported, cost = self.journal.report(), self.journal.cost()
        fault, asked = reported.problem and f"cannot be read: {reported.problem}", False
        for outcome in reported.less_and_less():
            if fault and not asked and not (asked := self.ask_about_report(way, attempt, fault)):
                return self.try_again()
            try:
                decision = self.transition(finished=attempt.step.step, cost=cost or None, **outcome)
                break
            except Refused as refusal:
                if refusal.code in ("stale-step", "lease-lost"):
                    attempt.tell(f"is no longer ours: {refusal}")
                    return self.transition()
                if refusal.status in (401, 403, 404) or not outcome:
                    raise
                fault = f"was refused: {refusal.detail.rstrip('.')}"
        self.journal.clear()
        self.restarts = 0
        attempt.tell(f"finished, at a cost of {money(cost)}" if cost else "finished")
        return decision

    def ask_about_report(self, way: Way, attempt: Attempt, fault: str) -> bool:
        attempt.tell(what := f"left a report that {fault}")
        phase = attempt.step.phase
        choice = f"Its work stands. `/resume` goes on without what is at fault, and `/redo {phase}` runs it again. "
        cause = f"The {way.noun} for phase {phase} {what}"
        return self.ask(way, attempt, describe(attempt, cause, choice, post_output=self.pipeline.post_output))

    def escalate(self, way: Way, attempt: Attempt, what: str) -> Decision:
        attempt.tell(what)
        cause = f"The {way.noun} for phase {attempt.step.phase} {what}"
        self.ask(way, attempt, explain(attempt, cause, post_output=self.pipeline.post_output))
        return self.try_again()

    def ask(self, way: Way, attempt: Attempt, reason: str) -> bool:
        """False if the run has been stopped meanwhile."""
        try:
            # With the attempt as its key, a crash just here cannot ask twice.
            self.client.escalate(self.issue, reason, key=self.journal.notes["id"])
        except Conflict as conflict:
            if conflict.code == "run-stopped":
                return False
            raise SteersmanError(
                f"{self.issue} cannot escalate: {conflict} "
                f"To run the {way.noun} again, comment: /redo {attempt.step.phase}"
            ) from conflict
        return True

    def try_again(self) -> Decision:
        """The attempt did not finish its step, but what it spent counts against the budget."""
        self.journal.note_settled()
        cost = self.journal.cost()
        decision = self.transition(**{"attempt": self.journal.notes["id"], "cost": cost} if cost else {})
        self.journal.note_cost_counted()
        return decision

    def release(self) -> None:
        release(self.runner, self.issue, self.journal)
