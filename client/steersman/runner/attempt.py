"""One try at one step: all that a way of doing a phase is given."""

import contextlib
import os
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from steersman import report
from steersman.agents import END_THE_ATTEMPT
from steersman.api import FOREVER
from steersman.client import Client
from steersman.errors import BadInput, Refused, SteersmanError
from steersman.masking import Secrets
from steersman.runner.activity import STDERR, STDOUT, Activity, LabelledLines, Tap
from steersman.runner.child import Child
from steersman.runner.credentials import without_credentials
from steersman.runner.environment import environment
from steersman.runner.journal import Journal
from steersman.runner.lease import Lease
from steersman.runner.runner import Runner
from steersman.runner.workspace.early_look import EarlyLook
from steersman.runner.workspace.git import LOCATION
from steersman.values import Checkpoint, Evidence, Step

if TYPE_CHECKING:
    from steersman.runner.workspace.steps import Workspace

File = IO[bytes] | int | None


class Attempt:
    """Its methods may be called from any thread."""

    def __init__(self, runner: Runner, issue: str, step: Step, journal: Journal) -> None:
        self.issue, self.step, self.journal = issue, step, journal
        self.client, self.kill_on_abort = runner.patient_client, runner.kill_on_abort
        # For the attempt's own files. The next attempt finds it empty.
        self.folder = journal.attempt
        # Where the work is done.
        self.cwd = Path.cwd()
        self.workspace: Workspace | None = None
        self.early_look: EarlyLook | None = None
        # Whether its programs may act on GitHub as the user.
        self.has_credentials = False
        self.secrets = Secrets(os.environ, runner.client.token, step.token)
        self._runner = runner
        self._activity = Activity(
            self.secrets, partial(runner.prompt_client.post_activity, issue, step=step.step), self.tell
        )
        self._printed = LabelledLines(issue)
        self._children: list[Child] = []
        self._told = ""
        self._linked: object = None
        self._lease = Lease(
            runner.lease,
            min(runner.lease / 6, 1 if runner.kill_on_abort else 5),
            self.client.retry_for,
            first_beat=self.heartbeat,
            beat=lambda: self.heartbeat(runner.prompt_client),
            renewed=self._renewed,
            tell=self.tell,
        )

    def environment(self) -> dict[str, str]:
        """Ours without its secrets, and the step's `STEERSMAN_` variables."""
        variables = environment(self.client, self.issue, self.step, self.journal)
        if self.workspace:
            # Poetry would install every workspace into the one environment that is active here.
            elsewhere = (*LOCATION, "VIRTUAL_ENV")
            variables = {name: value for name, value in variables.items() if name not in elsewhere}
            variables["PWD"] = str(self.cwd)
        return variables if self.has_credentials else without_credentials(variables, self.cwd, self.folder)

    @contextlib.contextmanager
    def spawn(
        self,
        arguments: list[str],
        *,
        env: dict[str, str] | None = None,
        stdin: File = None,
        stdout: File = None,
        stderr: File = None,
    ) -> Iterator[Child]:
        """Start a program that works only while the step is ours, and is gone when the block ends.

        An output that is not given goes to the activity, and to the runner's own.
        """
        with contextlib.ExitStack() as stack:
            outputs = {STDOUT: stdout, STDERR: stderr}
            # Where both go to one place anyway, one pipe keeps their order.
            targets = {STDOUT: STDOUT, STDERR: STDOUT if os.path.sameopenfile(STDOUT, STDERR) else STDERR}
            wanted = {targets[number] for number, given in outputs.items() if given is None}
            taps = {target: stack.enter_context(Tap(self._activity, target)) for target in wanted}
            child = Child(
                arguments,
                self.journal,
                lease_end=self._lease.end,
                grace=min(10, self._lease.seconds / 5),
                readers=[tap.reading for tap in taps.values()],
                env=self.environment() if env is None else env,
                cwd=self.cwd,
                stdin=stdin,
                stdout=taps[targets[STDOUT]].writing if stdout is None else stdout,
                stderr=taps[targets[STDERR]].writing if stderr is None else stderr,
            )
            self._children.append(stack.enter_context(child))
            yield child

    def end_at_a_stop(self, child: Child) -> None:
        """Sooner than a heartbeat would. If the server cannot be asked, the heartbeats still tell."""

        def watch() -> None:
            runner = self._runner
            with contextlib.suppress(SteersmanError, KeyboardInterrupt):
                # It ends with the step, which the server then refuses as no longer ours.
                answer = runner.prompt_client.heartbeat(
                    self.issue, step=self.step.step, runner=runner.name, wait=FOREVER
                )
                if child.end():
                    self.tell(f"is being ended ({answer.reason})")

        threading.Thread(target=watch, daemon=True).start()

    @property
    def suspended(self) -> bool:
        """The lease has run out, so its programs stand still until the server says whose the step is."""
        return self._lease.ran_out

    @property
    def budget_left(self) -> float | None:
        """What it may still spend. The server hears of an attempt's cost only when that ends."""
        run = self.step.state.run
        if run is None or run.budget_left is None:
            return None
        return max(0.0, round(run.budget_left - self.journal.cost(), 9))

    def waits_for_people(self) -> bool:
        return self._runner.waits_for_people(self.issue)

    def check(self) -> Checkpoint:
        """The latest heartbeat's answer. Raises if the runner is stopping or the step is no longer ours."""
        if self._runner.stopping.is_set():
            raise KeyboardInterrupt
        if self._lease.lost:
            raise self._lease.lost
        return self._lease.answer

    def report(
        self,
        *,
        cost: float | None = None,
        evidence: Evidence | None = None,
        next: str | None = None,
        max_loops: int | None = None,
        feedback: str | None = None,
        pull_request: int | None = None,
    ) -> None:
        """Kept on disk at once. Costs add up, and otherwise the latest wins."""
        fields = {"cost": cost, "evidence": evidence, "next": next, "pull_request": pull_request}
        report.append(str(self.journal.report_file), {**fields, "max_loops": max_loops, "feedback": feedback})

    def activity(self, text: str, *, tool: str | None = None) -> None:
        """Show what the work is doing. `tool` names the tool that now runs, and "" says that none does."""
        self._activity.add(self, text.encode(errors="replace"))
        if tool is not None:
            self._activity.name_tool(tool)
        self._printed.write(text)

    def output(self) -> str:
        """The end of the activity so far, masked."""
        return self._activity.tail()

    def tell(self, what: str) -> None:
        """A line for whoever watches the runner, unless it would repeat the last."""
        if what != self._told:
            self._told = what
            self._runner.say(f"{self.issue} step {self.step.step}, {self.step.phase}, {what.rstrip('.')}.")

    # The rest is for the loop.

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
        with self._lease, self._activity.sending():
            yield

    def wind_up(self) -> None:
        """Raises Conflict if the step is no longer ours."""
        self._printed.write("", end=True)
        self.heartbeat()
        self._activity.finish()
        self.link(self.client)

    def heartbeat(self, client: Client | None = None) -> Checkpoint:
        answer = (client or self.client).heartbeat(self.issue, step=self.step.step, runner=self._runner.name)
        # An agent may have stopped for any of these and still exit 0.
        if answer.action == "stop" or answer.reason in END_THE_ATTEMPT:
            self.journal.leave_unfinished(answer.reason)
        if answer.detail:
            self.tell(f"is held at its next checkpoint. {answer.detail}")
        return answer

    def link(self, client: Client) -> None:
        wanted = self.journal.report().pull_request
        if wanted is None or wanted == self._linked:
            return
        try:
            client.link(self.issue, wanted)
        except (Refused, BadInput) as error:
            # The work stands, but people must not believe that comments there can stop it.
            self.tell(f"could not link its pull request: {error}")
            with contextlib.suppress(Refused):
                client.flag(self.issue, f"The pull request could not be linked: {error}"[:500])
        self._linked = wanted

    def _renewed(self) -> None:
        for child in self._children:
            child.renew(self._lease.end)
        self.link(self._runner.prompt_client)
