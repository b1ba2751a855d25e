# pathlib is slow to import.
# ruff: noqa: PTH103, PTH105, PTH108, PTH111, PTH118, PTH120, PTH123
"""What one agent or subagent was last told, kept in a file between calls of the hook."""

import os
import re
import time

from steersman import report
from steersman.agents import words

# Claude Code cuts a hook's text at 10,000 characters, and Codex at 10,000 bytes.
LONGEST = 9_500
KEPT_FOR = 30 * 86_400
# Equal to no fenced text, not even the empty one: the agent may remember guidance, but who knows which.
_UNKNOWN = "?"


class Told:
    def __init__(self, session: str, agent: str, *, beside: str | None = None) -> None:
        """`beside` is the step's report file, for a caller that was not started by the runner."""
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{session:.100}-{agent:.100}")
        self.path = os.path.join(_folder(beside), f"{name}.txt")
        try:
            with open(self.path, encoding="utf-8", newline="") as file:
                self.text = file.read()
        except FileNotFoundError:
            self.text = _UNKNOWN if os.environ.get("STEERSMAN_GUIDANCE") and not beside else ""

    def forget(self) -> None:
        if self.text:
            self._keep(_UNKNOWN)

    def tell(self, text: str, *, capped: bool) -> str:
        """The message that brings the agent up to date. A text that would be cut stays whole in the file."""
        self._keep(text)
        message = f"{words.WHOLE}\n\n{text}" if text else words.WITHDRAWN
        return words.too_long(self.path) if capped and len(message.encode()) > LONGEST else message

    def _keep(self, text: str) -> None:
        folder, draft = os.path.dirname(self.path), f"{self.path}.{os.getpid()}"
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(draft, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        os.replace(draft, self.path)
        self.text = text
        for entry in os.scandir(folder):
            try:
                if entry.stat().st_mtime < time.time() - KEPT_FOR:
                    os.unlink(entry.path)
            except FileNotFoundError:
                continue  # Another hook was quicker.


def _folder(beside: str | None) -> str:
    if beside := beside or os.environ.get(report.VARIABLE):
        # The runner removes that folder with the step.
        return os.path.join(os.path.dirname(beside), "told")
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(state, "steersman", "told")
