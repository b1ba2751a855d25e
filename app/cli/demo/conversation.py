"""The scripted part. Only the people are scripted here: each cue waits for the real server and worker."""

import re
import time
from dataclasses import dataclass, field

from app.cli.demo.project import TASKS
from app.cli.demo.screen import Screen
from app.cli.demo.stage import Stage
from app.cli.demo.thread import IssueThread

LABEL = "steersman"
# The status comment may offer the command first, and is passed over.
_OFFERED = re.compile(r"`(/approve (\w-\w+)).*<!-- steersman:\2\.", re.DOTALL)


@dataclass(frozen=True)
class Conversation:
    stage: Stage
    thread: IssueThread
    screen: Screen
    # Seconds between lines, so that a person can follow.
    beat: float
    _seen: set[str] = field(default_factory=set)

    def play(self) -> None:
        issue = self.thread.issue
        title = TASKS[int(issue.rpartition("#")[2])].title
        self.screen.say("maya", f"gives the label **{LABEL}** to {issue}, “{title}”")
        self.stage.github.label(issue, LABEL, by="maya")
        self._await_request("a plan")

        self._narrate("Maya does not like the plan, and says so on the issue.")
        self._comment("maya", "/redo plan keep the v1 API working")
        self._comment("maya", self._await_request("a second plan"))

        command = self._await_request("the agent's request")
        self._narrate("The pipeline does not allow that command, so any teammate decides, for this once.")
        self._comment("sam", command)
        self.stage.wait_for("a pull request", self._is_done)
        self._pause(2)

    def _is_done(self) -> bool:
        run = self.stage.client().state(self.thread.issue).run
        return run is not None and run.status == "done"

    def _pause(self, beats: float = 1) -> None:
        self.thread.show_news()
        time.sleep(beats * self.beat)

    def _narrate(self, text: str) -> None:
        self.screen.narrate(text)
        self._pause(1.5)

    def _comment(self, login: str, body: str) -> None:
        github = self.stage.github
        comment = github.comment(self.thread.issue, body, by=login)
        self.stage.wait_for(f"a 👍 on `{body}`", lambda: "+1" in github.get_comment(comment.id).reactions)
        self._pause()

    def _await_request(self, what: str) -> str:
        """The command that the App's next request offers."""

        def offered() -> str | None:
            found = (_OFFERED.search(reply.body) for reply in self.stage.github.replies(self.thread.issue))
            return next((each[1] for each in found if each and each[1] not in self._seen), None)

        self._seen.add(command := self.stage.wait_for(what, offered))
        self._pause(4)
        return command
