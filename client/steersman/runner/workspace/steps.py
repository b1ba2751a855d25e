"""What happens to a workspace before and after each attempt. The branch only ever moves forward."""

import contextlib
import socket
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import astuple
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from steersman.calls import unique
from steersman.errors import BadInput, Refused
from steersman.runner.attempt import Attempt
from steersman.runner.journal import run_of
from steersman.runner.way import Ending, Failed, Finished, Unfinished
from steersman.runner.workspace import ci_approval, message
from steersman.runner.workspace.checkout import Checkout, Origin
from steersman.runner.workspace.git import Git, GitFailed
from steersman.runner.workspace.history import Clash, Commit
from steersman.runner.workspace.message import Author
from steersman.runner.workspace.worktree import Worktree, name_of
from steersman.text import code_block, code_span

T = TypeVar("T")
# Seconds before each further try, so that a moment without the network wakes nobody.
_RETRIES = (1, 3)
_MOST_OVERTAKEN = 5
_BY_HAND = "Keep what was changed in the workspace between steps\n"


class Interrupted(Exception):
    """The attempt cannot go on, and ends like this."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Workspace:
    """For one attempt. Its methods raise Interrupted."""

    origin: Origin

    def __init__(self, checkout: Checkout, attempt: Attempt) -> None:
        self.attempt, step = attempt, attempt.step
        name = name_of(attempt.issue, step.state.run.number if step.state.run else 1)
        self._git = Git(checkout.root, locks=(attempt.journal.lock,), check=attempt.check)
        with self._explained("could not start, as its workspace cannot be read"):
            self.tree = Worktree(checkout, name, self._git)
        self.history, self.branch = self.tree.history, self.tree.branch
        self.cwd = self.tree.folder / checkout.prefix
        self.author = Author(f"{self.branch} {run_of(step)}", step.step, step.phase)

    @property
    def holds_this_step(self) -> bool:
        return self.tree.exists and self.tree.record.working == list(astuple(self.author))

    def prepare(self, later_phases: list[str]) -> bool:
        """Bring the files to where this step begins. Returns whether they hold an earlier attempt's work."""
        tree = self.tree
        with self._explained("could not start, as its workspace could not be made ready"):
            tree.recover()
            if early := self.attempt.early_look and self.attempt.early_look.result(self.attempt.check):
                self.origin = early
            else:
                self._look()
            if not tree.exists:
                tree.create(self.attempt.issue, self.origin.branch or self.origin.default)
                self.attempt.tell(f"has its workspace in {tree.folder}, on {self.branch}")
            if tree.record.working and not tree.record.settled:
                self._take_up(Author(*tree.record.working))
            self._follow_origin()
            later = {phase.casefold() for phase in later_phases}
            if stopped := self._stopped_work(later):
                self._save_the_rest()
                self._say(f"The stopped step's work is not pushed. It is set aside as {tree.set_aside()}.")
                tree.move_to(stopped[-1].parents[0])
            self._undo(later)
            if not (goes_on := self.holds_this_step):
                tree.note(working=list(astuple(self.author)), finished=None, asking="")
            tree.note(settled=False)
            if stopped := self._stopped_work({self.author.phase.casefold()}):
                # The phase keeps its own files. What this step takes out of them never reaches the origin.
                self._say(
                    f"This step has the stopped one's files. Its commits are set aside as {tree.set_aside()}."
                )
                tree.uncommit(stopped[-1].parents[0])
            self.cwd.mkdir(parents=True, exist_ok=True)
        return goes_on

    def note_set_up(self, *, succeeded: bool) -> None:
        with self._explained("could not start, as its workspace could not be made ready"):
            self.tree.leave_out_changes()
            self.tree.note(set_up=succeeded)

    def keep(self, ending: Ending) -> None:
        """Commit and push. Unfinished work is pushed too where it can be, so that any worker can go on."""
        reported = self.attempt.journal.report()
        finished = ending == Finished() and not reported.unfinished
        summary = self.attempt.secrets.mask(str(reported.evidence.get("summary") or ""))
        try:
            with self._explained("ended, but its work could not be committed"):
                if finished:
                    self.tree.note(finished=reported.outcome())
                text = message.of_work(self.author, summary if finished else "", finished=finished)
                # A step that had done all its work before it parked has yet to say what that is.
                untold = finished and summary.strip() and self._last_message() not in (None, text.strip())
                self.tree.save(text, self.origin.default_name, even_if_empty=bool(untold))
                if finished and (inner := self.tree.inner_repositories()):
                    raise Interrupted(
                        Failed(
                            f"left files that cannot be committed, as {_listed(inner)} has a `.git` of its "
                            f"own. In {self._place}, remove that `.git` or the folder, or have git ignore it"
                        )
                    )
            self.push(may_ask=finished)
        except Interrupted as interrupted:
            if finished:
                raise
            if isinstance(interrupted.ending, Failed):
                self.attempt.tell(interrupted.ending.what)
        if finished:
            self.tree.note(finished=None, settled=True)

    def push(self, *, may_ask: bool = True) -> None:
        with self._explained("has work that could not be pushed"):
            for tries_left in reversed(range(_MOST_OVERTAKEN)):
                if self._is_pushed():
                    return
                self._look()
                self._follow_origin()
                if self._is_pushed() or not self._may_push(may_ask):
                    return
                seen = self.origin.branch
                try:
                    self._retrying(self._send)
                    return
                except GitFailed as error:
                    self._look()
                    if not tries_left or (self.origin.branch == seen and not self._condense(error)):
                        raise

    def _condense(self, refusal: GitFailed) -> bool:
        """The origin refuses a secret or a huge file in any commit, even if a later one takes it out."""
        if "[remote rejected]" not in refusal.words:
            return False
        self._save_the_rest()
        if not (unpushed := self._unpushed()) or (tip := self.history.condensed(unpushed)) == self.tree.tip:
            return False
        self._say(f"The refused commits are set aside as {self.tree.set_aside()}. The files are the same.")
        self.tree.move_to(tip)
        return True

    def standing_work(self) -> list[tuple[Commit, Author]]:
        return self.history.standing_work(self.author.run, self.tree.tip, self.origin.default)

    def _own_commits(self) -> list[Commit]:
        return [commit for commit, author in self.standing_work() if author == self.author]

    def _last_message(self) -> str | None:
        return next((commit.message.strip() for commit in self._own_commits()), None)

    def changed_by_this_step(self) -> set[str]:
        own = self._own_commits()
        return {path for commit in own for path in self.history.changed(commit.parents[0], commit.id)}

    def has_changes(self) -> bool:
        fork = self.history.shared(self.tree.tip, self.origin.default) or self.origin.default
        return self.history.tree(fork) != self.history.tree(self.tree.tip)

    def _take_up(self, last: Author) -> None:
        """Commit what the last attempt here left, and give it up if another worker has done that step since."""
        tree, theirs, pushed = self.tree, self.origin.branch, self.tree.record.pushed
        # By their messages, which a person's rebase leaves as they are.
        overtaken = bool(theirs and theirs != pushed and self._steps(theirs) - self._steps(pushed))
        if overtaken and theirs and self.history.shared(tree.tip, theirs) == tree.tip != pushed:
            # Those are ours: the push arrived, and the runner died before it could note that.
            overtaken = bool(self._steps(theirs) - self._steps(tree.tip))
        if last == self.author and not overtaken:
            return
        tree.save(message.of_work(last, "", finished=False), self.origin.default_name)
        if self._unpushed() and (overtaken or last.run != self.author.run or self._has_finished(last.step)):
            self._give_up_unpushed("another worker has done that step")
        tree.note(working=None)

    def _steps(self, tip: str) -> Counter[str]:
        return Counter(
            each.message for each in self.history.log(tip, f"^{self.origin.default}") if each.author
        )

    def _has_finished(self, step: int) -> bool:
        events = self.attempt.client.events(self.attempt.issue)
        return any(event.kind == "step_finished" and event.detail["step"] == step for event in events)

    def _give_up_unpushed(self, why: str) -> None:
        self._say(f"Work that was never pushed is set aside as {self.tree.set_aside()}, because {why}.")
        self.tree.note(working=None, finished=None)
        self.tree.move_to(self.origin.branch or self.tree.record.pushed)
        self.tree.note(pushed=self.tree.tip)

    def _follow_origin(self) -> None:
        """Take in what others pushed. Our unpushed commits go on top, so even their force-push stands."""
        tree, theirs, pushed = self.tree, self.origin.branch, self.tree.record.pushed
        if theirs is None or theirs == pushed:
            return
        # First, since a person may have merged by hand.
        self._save_the_rest()
        if not self.history.contains(tree.tip, theirs) or self.history.contains(pushed, theirs):
            try:
                tree.move_to(self.history.replay(self._unpushed(), onto=theirs))
            except Clash as clash:
                if not self.holds_this_step:
                    self._give_up_unpushed("it conflicts with what was pushed since")
                    return
                raise Interrupted(
                    Failed(
                        f"has work that conflicts with what was pushed to `{self.branch}` meanwhile, in "
                        f"{_listed(clash.files)}. To have it done again on top of that, comment "
                        f"`/redo {self.author.phase}`. Or go to {self._place}, run "
                        f"`git merge origin/{self.branch}`, and resolve the conflict there"
                    )
                ) from None
        tree.note(pushed=theirs)

    def _stopped_work(self, phases: set[str]) -> list[Commit]:
        """The latest commits, if they are of steps that a redo replaced before they were pushed."""

        def is_stopped(commit: Commit) -> bool:
            by = commit.author
            return bool(
                by and by != self.author and by.run == self.author.run and by.phase.casefold() in phases
            )

        if not phases or self.tree.tip == self.tree.record.pushed:
            return []
        return list(takewhile(is_stopped, self._unpushed()))

    def _undo(self, later: set[str]) -> None:
        if not later or not (
            work := [each for each in self.standing_work() if each[1].phase.casefold() in later]
        ):
            return
        self._save_the_rest()
        before = self.tree.tip
        try:
            self.tree.move_to(self.history.undo(before, work, self.author))
        except Clash as clash:
            raise Interrupted(
                Failed(
                    f"could not start, as the work of later phases cannot be undone: someone has since changed "
                    f"the same lines, in {_listed(clash.files)}. On `{self.branch}`, run "
                    f"`git revert {clash.commit.id[:12]}`, keep what you want, and push"
                )
            ) from None
        phases = " and ".join(dict.fromkeys(author.phase for _, author in reversed(work)))
        files = _listed(self.history.changed(before, self.tree.tip)) or "no file"
        self._say(
            f"The work of {phases} is undone, which puts back {files}. It stays in the history, at {before[:12]}."
        )

    def _save_the_rest(self) -> None:
        """Before the files are moved. What changed in no step is a person's, and is never undone."""
        ours = message.of_work(self.author, "", finished=False)
        self.tree.save(ours if self.holds_this_step else _BY_HAND, self.origin.default_name)

    def _unpushed(self) -> list[Commit]:
        known = filter(None, (self.tree.record.pushed, self.origin.branch))
        return self.history.log("--first-parent", self.tree.tip, *(f"^{commit}" for commit in known))

    def _is_pushed(self) -> bool:
        if self.origin.branch:
            return self.tree.tip == self.origin.branch
        return self.history.contains(self.origin.default, self.tree.tip)

    def _may_push(self, may_ask: bool) -> bool:
        attempt = self.attempt
        if patch := ci_approval.changes(self.history, self.origin, self.tree.tip):
            if not may_ask:
                return False
            self._get_leave(patch)
        # Asked anew, and last: a push starts CI, so none follows an abort or the loss of the step.
        if (answer := attempt.heartbeat()).action == "stop":
            raise Interrupted(Unfinished(answer.reason))
        run = attempt.step.state.run
        if run and run.pull_request and (now := attempt.client.state(attempt.issue).run) and now.merged:
            self._say(
                f"Nothing is pushed, since the pull request is merged. The work stays in {self.tree.folder}."
            )
            return False
        return True

    def _get_leave(self, patch: str) -> None:
        tree = self.tree
        tree.note(asking=tree.record.asking or unique())
        try:
            asked = ci_approval.ask(
                self.attempt, patch, key=tree.record.asking, branch=self.branch, place=self._place
            )
        except BadInput as error:
            raise Interrupted(Failed(f"changed `.github/`, and cannot ask to push that: {error}")) from None
        except Refused as refusal:
            if refusal.code in ("run-stopped", "no-step"):
                raise Interrupted(Unfinished(refusal.code)) from None
            raise Interrupted(
                Failed(f"changed `.github/`, and cannot ask to push that: {refusal.detail}")
            ) from None
        if asked:
            return
        if asked.state == "pending":
            raise Interrupted(Unfinished("it waits for leave to push"))
        tree.note(asking="")
        if asked.state == "abandoned":
            unanswered = Failed("changed `.github/`, and nobody allowed the push within a day")
            raise Interrupted(unanswered if asked.expired else Unfinished("action abandoned"))
        kept = tree.set_aside()
        tree.note(finished=None)
        if unpushed := self._unpushed():
            tree.move_to(self.history.without(unpushed, ci_approval.FOLDER))
            self.push(may_ask=False)
        raise Interrupted(
            Failed(
                f"changed `.github/`, and {code_span(asked.by)} refused that. The change is taken out, and "
                f"kept as `{kept}` on {code_span(socket.gethostname())}. The rest of the work stands"
            )
        )

    def _send(self) -> None:
        tip = self.tree.tip
        if any((self.tree.checkout.git_folder / "lfs/objects").glob("*")):
            # Git LFS leaves this to a hook.
            self._git.transfer("lfs", "push", "origin", tip)
        self._git.transfer(
            *("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "origin"),
            f"{tip}:refs/heads/{self.branch}",
        )
        self.origin = Origin(self.origin.default_name, self.origin.default, tip)
        self.tree.note(pushed=tip)
        self.attempt.tell(f"pushed {tip[:12]} to {self.branch}")

    def _look(self) -> None:
        self.origin = self._retrying(lambda: self.tree.checkout.look(self._git, self.branch))

    def _retrying(self, transfer: Callable[[], T]) -> T:
        for pause in _RETRIES:
            try:
                return transfer()
            except GitFailed as error:
                if "rejected]" in error.words:
                    raise
                self.attempt.client.sleep(pause)
        return transfer()

    @property
    def _place(self) -> str:
        folder = self.tree.folder
        with contextlib.suppress(ValueError):
            folder = "~" / folder.relative_to(Path.home())
        return f"{code_span(folder)} on {code_span(socket.gethostname())}"

    def _say(self, line: str) -> None:
        self.attempt.activity(f"{line}\n")

    @contextlib.contextmanager
    def _explained(self, what: str) -> Iterator[None]:
        try:
            yield
        except GitFailed as error:
            words = code_block(self.attempt.secrets.mask(error.words)[-900:])
            tree = getattr(self, "tree", None)
            kept = f"The files are kept in {self._place}" if tree and tree.exists else "Nothing was changed"
            if tree and tree.record.finished is not None:
                kept += ", and what has been done there is not repeated"
            raise Interrupted(Failed(f"{what}. `git {error.command}` said:\n\n{words}\n\n{kept}")) from None


def _listed(files: list[str]) -> str:
    more = f" and {len(files) - 5:,} more" if len(files) > 5 else ""
    return ", ".join(code_span(path[-100:]) for path in files[:5]) + more
