"""A phase that opens the run's pull request, or brings it up to date."""

from dataclasses import dataclass

from steersman.errors import Conflict, Refused
from steersman.runner.attempt import Attempt
from steersman.runner.way import Ending, Failed, Finished, Unfinished, Way
from steersman.runner.workspace import message
from steersman.runner.workspace.steps import Workspace
from steersman.text import cut

_LONGEST_BODY = 30_000


@dataclass(frozen=True)
class PullRequest(Way):
    is_last: bool

    noun = "runner"
    uses_files = False

    def perform(self, attempt: Attempt) -> Ending:
        workspace = attempt.workspace
        assert workspace, "the pipeline file is refused without one"
        run = attempt.step.state.run
        if run and run.merged:
            return Finished()
        workspace.push()
        if not workspace.has_changes():
            return self._nothing_to_show(attempt)
        try:
            opened = attempt.client.open_pull_request(
                attempt.issue,
                workspace.branch,
                body=_body(attempt, workspace) or None,
                commit=workspace.tree.tip,
            )
        except Refused as refusal:
            match refusal.code:
                case "no-changes":
                    return self._nothing_to_show(attempt)
                case "merged":
                    return Finished()
                case "run-stopped":
                    return Unfinished(refusal.code)
            return Failed(f"pushed `{workspace.branch}`, but has no pull request for it: {refusal.detail}")
        attempt.activity(f"{'Opened' if opened.created else 'Updated'} {opened.url}\n")
        attempt.report(evidence={"url": opened.url})
        return Finished()

    def _nothing_to_show(self, attempt: Attempt) -> Ending:
        if not self.is_last:
            return Failed("has no change to show, and the phases after it need a pull request")
        try:
            attempt.client.flag(
                attempt.issue,
                "The run ends with no change to show in a pull request. "
                "To try again, comment `/redo` with a phase and what should change.",
                key=f"no-changes-{attempt.step.step}",
            )
        except Conflict as conflict:
            if conflict.code == "run-stopped":
                return Unfinished(conflict.code)
            raise
        return Finished()


def _body(attempt: Attempt, workspace: Workspace) -> str:
    """What the steps said of the work that stands. The server adds what was approved."""
    approved = {(each["summary"] or "").strip() for each in attempt.step.approved.values()}
    # Their earlier versions are the ones that people turned down.
    plans = {phase for phase, each in attempt.step.approved.items() if not each["commit"]}
    work = (commit for commit, author in reversed(workspace.standing_work()) if author.phase not in plans)
    said = (message.summary_of(commit.message) for commit in work)
    return cut(
        "\n\n".join(text for text in dict.fromkeys(said) if text and text not in approved), _LONGEST_BODY
    )
