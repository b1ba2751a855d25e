"""The scripted part. Only the people's comments are scripted: each cue waits for the real server."""

import queue
import re
import time
from dataclasses import dataclass

from app.cli.demo.pipeline import Pipeline
from app.cli.demo.screen import Screen
from app.cli.demo.thread import IssueThread
from sandbox import Sandbox

_TIMEOUT = 60


@dataclass(frozen=True)
class Conversation:
    github: Sandbox
    issue: str
    pipeline: Pipeline
    thread: IssueThread
    screen: Screen
    # Seconds between lines, so that a person can follow.
    beat: float

    def play(self) -> None:
        self.pipeline.start()
        self._expect("plan")
        self._go_on_to("implement")

        self._narrate("Maya does not like the plan, and says so on the issue.")
        redo = self._comment("maya", "/redo plan keep the v1 API working")
        self._go_on_to("plan")
        self._await_rocket(redo)
        self._go_on_to("implement")
        self._go_on_to("review")

        self._narrate("The agent can stop to ask, and a gate holds the run until a person approves.")
        self.pipeline.finish_step()
        self._await_request("/answer")
        self._await_rocket(self._comment("sam", "/answer 1"))
        approval = self._comment("maya", self._await_request("/approve"))
        self._expect("ship")
        self._await_rocket(approval)
        self._go_on_to("done")

    def _pause(self, beats: float = 1) -> None:
        self.thread.show_news()
        time.sleep(beats * self.beat)

    def _narrate(self, text: str) -> None:
        self.screen.narrate(text)
        self._pause(1.5)

    def _expect(self, phase: str) -> None:
        try:
            reached = self.pipeline.reached.get(timeout=_TIMEOUT)
        except queue.Empty:
            reached = "nothing"
        if reached != phase:
            raise TimeoutError(f"the pipeline should have reached {phase}, and reached {reached}")
        self._pause()

    def _go_on_to(self, phase: str) -> None:
        self.pipeline.finish_step()
        self._expect(phase)

    def _comment(self, login: str, body: str) -> int:
        comment = self.github.comment(self.issue, body, by=login)
        self.github.wait_for_reaction(comment.id, content="+1", timeout=_TIMEOUT)
        self._pause()
        return comment.id

    def _await_rocket(self, comment: int) -> None:
        self.github.wait_for_reaction(comment, content="rocket", timeout=_TIMEOUT)
        self.thread.show_news()

    def _await_request(self, verb: str) -> str:
        """The command that the App's comment offers. The status comment may offer it first, so it is passed over."""
        offered = re.compile(rf"`({verb} (\w-\w+)).*<!-- steersman:\2\.", re.DOTALL)
        deadline = time.monotonic() + _TIMEOUT
        while time.monotonic() < deadline:
            for reply in self.github.replies(self.issue):
                if found := offered.search(reply.body):
                    self._pause(3.5)
                    return found[1]
            time.sleep(0.02)
        raise TimeoutError(f"no comment asked for {verb}")
