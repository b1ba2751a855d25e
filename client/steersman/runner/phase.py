"""What surrounds every way to do a phase: its workspace, its credentials and what it shows."""

from dataclasses import dataclass
from pathlib import Path

from steersman.runner.attempt import Attempt
from steersman.runner.command import Command
from steersman.runner.way import Ending, Failed, Finished, Way
from steersman.runner.workspace.checkout import Checkout
from steersman.runner.workspace.steps import Interrupted, Workspace
from steersman.text import code_span

# Far more than a summary holds, so that the cut is marked.
_LARGEST_SHOWN = 2**20


@dataclass(frozen=True)
class Setup:
    command: Command
    credentials: bool


@dataclass(frozen=True)
class Surroundings:
    credentials: bool
    show: str | None
    setup: Setup | None
    # Going back to this phase undoes their work.
    later_phases: list[str]
    # Its gate approves a commit, if its step changed something.
    binds_commit: bool

    def perform(
        self, way: Way, attempt: Attempt, checkout: Checkout | None, recalled: Ending | None
    ) -> Ending:
        """`recalled` is how the work ended before a crash. Only what follows it is left to do."""
        if not checkout:
            return self._work(way, attempt, recalled)
        try:
            attempt.workspace = workspace = Workspace(checkout, attempt)
            goes_on = workspace.prepare(self.later_phases)
            attempt.cwd = workspace.cwd
            if goes_on and (outcome := workspace.tree.record.finished) is not None:
                attempt.report(**outcome)
                ending: Ending = Finished()
            else:
                if recalled and not goes_on:
                    recalled = None
                    attempt.journal.begin(attempt.step)
                if self.setup and way.uses_files and not (recalled or workspace.tree.record.set_up):
                    self._set_up(self.setup, attempt, workspace)
                ending = self._work(way, attempt, recalled)
            workspace.keep(ending)
            if ending == Finished() and self.binds_commit and self._changed_code(workspace):
                attempt.report(evidence={"commit": workspace.tree.tip})
        except Interrupted as interrupted:
            return interrupted.ending
        return ending

    def _work(self, way: Way, attempt: Attempt, recalled: Ending | None) -> Ending:
        attempt.has_credentials = self.credentials
        ending = recalled or way.perform(attempt)
        if ending != Finished():
            return ending
        attempt.journal.note_finished()
        return _show(attempt, self.show) if self.show and not attempt.journal.report().feedback else ending

    def _set_up(self, setup: Setup, attempt: Attempt, workspace: Workspace) -> None:
        attempt.tell("sets up its workspace")
        attempt.has_credentials = setup.credentials
        with attempt.journal.aside():
            ending = setup.command.perform(attempt)
        workspace.note_set_up(succeeded=ending == Finished())
        if isinstance(ending, Failed):
            raise Interrupted(Failed(f"could not start, as `setup` {ending.what}"))
        if ending != Finished():
            raise Interrupted(ending)

    def _changed_code(self, workspace: Workspace) -> bool:
        """A plan in a file is approved as text, which later pushes leave as it is."""
        shown = {str(Path(workspace.tree.checkout.prefix, self.show))} if self.show else set()
        return bool(workspace.changed_by_this_step() - shown)


def _show(attempt: Attempt, name: str) -> Ending:
    path = (attempt.cwd / name).resolve()
    # A link could put any file of the user's on the issue.
    if not path.is_relative_to(attempt.cwd.resolve()):
        return Failed(f"left {code_span(name)} as a link that leads out of its folder, so it is not shown")
    if not path.is_file():
        return Failed(f"did not write {code_span(name)}, the file that this phase shows")
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_SHOWN)
    except OSError as error:
        return Failed(f"left {code_span(name)} unreadable: {error.strerror}")
    if not text.strip():
        return Failed(f"left {code_span(name)} empty, the file that this phase shows")
    attempt.report(evidence={"summary": text})
    return Finished()
