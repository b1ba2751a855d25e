"""The terminal: who says what, kept above whatever is being typed."""

import re
import shutil
import sys
import textwrap
import threading

import click

from steersman.text import plain

_MARGIN = 13
_WIDEST = 100
_COLOURS = {"worker": "cyan", "steersman": "magenta"}
_MARKUP = re.compile(r"\*\*(.+?)\*\*|(`+) ?(.+?) ?\2")
# Stand-ins for escapes while lines are wrapped. `plain` has already disarmed any in the text itself.
_ON, _OFF = "\x01", "\x02"


class Screen:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._speaker: str | None = None
        self._prompt: str | None = None
        self._closed = False

    def print(self, text: str = "") -> None:
        with self._lock:
            if self._closed:
                return
            if self._prompt is None:
                click.echo(text)
            else:
                click.echo(f"\r\x1b[K{text}\n{self._prompt}{_being_typed()}", nl=False)

    def narrate(self, text: str) -> None:
        with self._lock:
            self._speaker = None
            self.print("\n" + "\n".join(_wrapped(text, 0)))

    def say(self, speaker: str, text: str, *, aside: bool = False) -> None:
        """Markdown, of which bold and code are highlighted. An aside continues whatever is above it."""
        with self._lock:
            lines = [line for each in text.splitlines() for line in _wrapped(each, _MARGIN)]
            rows = [" " * _MARGIN + line for line in lines]
            if rows and not aside and speaker != self._speaker:
                name = click.style(
                    f"  {plain(speaker)} ".ljust(_MARGIN), _COLOURS.get(speaker, "green"), bold=True
                )
                rows[0] = f"\n{name}{lines[0]}"
                self._speaker = speaker
            self.print("\n".join(rows))

    def ask(self, prompt: str) -> str:
        """Whatever is printed meanwhile goes above the prompt."""
        _being_typed()  # loads line editing, which `input` then uses
        self._prompt = prompt
        try:
            return input(prompt)
        finally:
            with self._lock:
                self._prompt = None

    def wipe(self, typed: str) -> None:
        """Take back the line just typed, which is shown again once it is a comment."""
        rows = len(typed) // shutil.get_terminal_size().columns + 1
        with self._lock:
            click.echo(f"\x1b[{rows}A\r\x1b[J", nl=False)
            self._speaker = None

    def close(self) -> None:
        with self._lock:
            self._closed = True


def has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def _being_typed() -> str:
    try:
        import readline
    except ImportError:  # some builds of Python lack it
        return ""
    typed = readline.get_line_buffer()
    return "" if typed.endswith("\n") else typed


def _wrapped(text: str, margin: int) -> list[str]:
    width = max(20, min(shutil.get_terminal_size().columns, _WIDEST) - margin - 1)
    marked = _MARKUP.sub(
        lambda found: f"{_ON}{(found[1] or '').replace('`', '') or found[3]}{_OFF}", plain(text)
    )
    lines = textwrap.wrap(marked, width, break_on_hyphens=False)
    return [line.replace(_ON, "\x1b[1m").replace(_OFF, "\x1b[22m") for line in lines]
