"""Shows an issue's comments and reactions as they arrive on the stand-in."""

import re
import threading
from typing import Self

from app.cli.demo.screen import Screen
from sandbox import Sandbox

_REACTIONS = {
    "+1": "👍 accepted and stored",
    "rocket": "🚀 the pipeline has received `{verb}`",
    "confused": "😕 not understood",
    "-1": "👎 refused",
}
_STATUS_COMMENT = "<!-- steersman:status."
_NOT_TEXT = re.compile(r"^(<!-- steersman:.*|`{3,}\w*)$", re.MULTILINE)
_LOOK_EVERY = 0.1


class IssueThread:
    def __init__(self, github: Sandbox, issue: str, screen: Screen) -> None:
        self._github, self._issue, self._screen = github, issue, screen
        self._reactions_shown: dict[int, int] = {}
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

    def show_news(self) -> None:
        with self._lock:
            for comment in () if self._over.is_set() else self._github.comments(self._issue):
                author = comment.by.removesuffix("[bot]")
                # The status comment is edited in place, which only the issue's page can show.
                if author != comment.by and _STATUS_COMMENT in comment.body:
                    continue
                if comment.id not in self._reactions_shown:
                    text = _NOT_TEXT.sub("", comment.body)
                    self._screen.say(author, re.sub(r"\A(/\w+)", r"**\1**", text))
                verb = next(iter(comment.body.split()), "")
                for reaction in comment.reactions[self._reactions_shown.get(comment.id, 0) :]:
                    self._screen.say(author, _REACTIONS[reaction].format(verb=verb), aside=True)
                self._reactions_shown[comment.id] = len(comment.reactions)
