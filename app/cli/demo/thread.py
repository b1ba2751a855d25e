"""Shows what happens on an issue as it happens: its comments, its steps' logs and its pull request."""

import re
import threading
from typing import Self

from app.cli.demo.screen import Screen
from app.cli.demo.stage import REPOSITORY, Stage
from sandbox.records import SeenComment, SeenPullRequest

_REACTIONS = {
    "+1": "👍 accepted and stored",
    "rocket": "🚀 the pipeline has received `{verb}`",
    "confused": "😕 not understood",
    "-1": "👎 refused",
}
_STATUS_COMMENT = "<!-- steersman:status."
_NOT_TEXT = re.compile(
    r"^(<!-- steersman:.*|(> )?`{3,}\w*|>)$|</?(details|summary|sub)\b[^>]*>", re.MULTILINE
)
# A plan is shown in its comment, and a test runner's rules say nothing.
_NOT_NEWS = re.compile(r"\d+\. |[-.]*$")
_STANDINGS = ("paused", "aborted", "done", "cancelled", "closed", "no_worker")
_LOOK_EVERY = 0.2


class IssueThread:
    def __init__(self, stage: Stage, issue: str, screen: Screen) -> None:
        self._stage, self._client, self.issue, self._screen = stage, stage.client(), issue, screen
        self._reactions_shown: dict[int, int] = {}
        self._heads_shown: dict[str, str] = {}
        self._reviewers_shown: dict[str, list[str]] = {}
        self._last_event = self._step = self._cursor = 0
        self._unended = ""
        self._standing: str | None = None
        self._lock, self._over = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._follow, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._over.set()

    def _follow(self) -> None:
        while not self._over.wait(_LOOK_EVERY):
            self.show_news()

    def pull_requests(self) -> list[SeenPullRequest]:
        """One for each of its runs that got so far."""
        ours = re.compile(rf"steersman/{self.issue.rpartition('#')[2]}(-\d+)?")
        return [
            each for each in self._stage.github.pull_requests(REPOSITORY) if ours.fullmatch(each.branch or "")
        ]

    def show_news(self) -> None:
        """Outcomes are read before the steps that led to them, and shown after."""
        with self._lock:
            if self._over.is_set():
                return
            run, pulls = self._client.state(self.issue).run, self.pull_requests()
            threads = (self.issue, *(pull.name for pull in pulls))
            comments = [each for name in threads for each in self._stage.github.comments(name)]
            for comment in sorted(comments, key=lambda each: each.arrived_at):
                self._show_comment(comment)
            self._show_steps()
            for pull in pulls:
                self._show_pull_request(pull)
                if pull.reviewers and pull.reviewers != self._reviewers_shown.get(pull.name):
                    self._screen.say(
                        "steersman", f"asks {' and '.join(pull.reviewers)} to review {pull.name}"
                    )
                self._reviewers_shown[pull.name] = pull.reviewers
            standing = run.standing if run else None
            if standing != self._standing and standing in _STANDINGS:
                self._screen.say("steersman", f"The run is **{standing.replace('no_worker', 'not taken')}**.")
            self._standing = standing

    def _show_comment(self, comment: SeenComment) -> None:
        author = comment.by.removesuffix("[bot]")
        # The status comment is edited in place, which only the issue's page can show.
        if author != comment.by and _STATUS_COMMENT in comment.body:
            return
        if comment.id not in self._reactions_shown:
            if author != comment.by:
                self._show_steps()
            text = re.sub(r"(?m)^> ", "│ ", _NOT_TEXT.sub("", comment.body))
            if comment.kind == "review":
                text = f"reviews {comment.issue}: {text}"
            self._screen.say(author, re.sub(r"\A(/\w+)", r"**\1**", text))
        verb = next(iter(comment.body.split()), "")
        for reaction in comment.reactions[self._reactions_shown.get(comment.id, 0) :]:
            self._screen.say(author, _REACTIONS[reaction].format(verb=verb), aside=True)
        self._reactions_shown[comment.id] = len(comment.reactions)

    def _show_steps(self) -> None:
        for event in self._client.events(self.issue, after=self._last_event):
            self._last_event = event.seq
            if event.kind == "step_started" and event.detail["step"] != self._step:
                self._show_log()
                self._step, self._cursor, self._unended = event.detail["step"], 0, ""
                self._screen.say("worker", f"step {self._step}: **{event.detail['phase']}**")
        self._show_log()

    def _show_log(self) -> None:
        if self._step:
            log = self._client.activity(self.issue, step=self._step, after=self._cursor)
            self._cursor = log.cursor
            *lines, self._unended = (self._unended + log.text).split("\n")
            for line in lines:
                if not _NOT_NEWS.match(line):
                    self._screen.say("worker", f"  {line}")

    def _show_pull_request(self, pull: SeenPullRequest) -> None:
        if (shown := self._heads_shown.get(pull.name)) == pull.head_sha:
            return
        self._heads_shown[pull.name] = pull.head_sha
        changes = self._stage.git("diff", "--stat=60", f"main...{pull.head_sha}") or "no changes"
        if shown:
            self._screen.say(
                "worker", f"pushes to {pull.name}, which now has {changes.splitlines()[-1].strip()}"
            )
        else:
            self._screen.say("steersman", f"opens pull request **{pull.name}** from {pull.branch}\n{changes}")
