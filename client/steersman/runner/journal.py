"""What a runner keeps on disk for an issue, so that a crash repeats no command that had already ended."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from steersman import report
from steersman.errors import BadInput, SteersmanError
from steersman.runner.guard import STATUS_FILE
from steersman.values import Step, checked_cost

LARGEST_REPORT = 32 * 2**20
_MOST_PROBLEMS = 100
_VALUE = re.compile(r"\S")


@dataclass
class Report:
    cost: float = 0.0
    evidence: dict[str, str] = field(default_factory=dict)
    next: str | None = None
    max_loops: int | None = None
    feedback: str | None = None
    pull_request: int | str | None = None
    unfinished: str | None = None
    denied: int = 0
    problem: str | None = None

    def outcome(self) -> dict[str, Any]:
        """What finishes the step, its cost aside."""
        fields = {"evidence": self.evidence, "next": self.next, "feedback": self.feedback}
        return {name: value or None for name, value in fields.items()} | {"max_loops": self.max_loops}

    def less_and_less(self) -> list[dict[str, Any]]:
        """The outcome, and then what to try when that is refused. The last is empty."""
        parts = (self.evidence.keys(), {"summary", "commit"}, {"summary"})
        evidence = ({key: self.evidence[key] for key in self.evidence.keys() & part} for part in parts)
        return [self.outcome(), *({"evidence": each} for each in evidence if each), {}]

    def add(self, entry: object) -> None:
        if not isinstance(entry, dict):
            raise BadInput('each entry must be an object, such as {"cost": 0.25}')
        for key, value in entry.items():
            match key, value:
                case "cost" | "evidence" | "next" | "max_loops" | "feedback" | "pull_request", None:
                    pass
                case "cost", _:
                    self.cost += checked_cost(value)
                case "denied", int():
                    self.denied += value
                case "evidence", dict():
                    self.evidence |= value
                case (
                    ("next" | "feedback" | "unfinished", str())
                    | ("max_loops", int())
                    | ("pull_request", int() | str())
                ):
                    setattr(self, key, value)
                case _:
                    raise BadInput(f"`{key:.40}` is not a valid cost, evidence, next or pull_request")


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state").absolute() / "steersman"


def save_json(path: Path, value: object) -> None:
    """A crash leaves the old file or the new one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (draft := path.with_suffix(".draft")).write_text(json.dumps(value))
    draft.replace(path)


class Journal:
    """Entering takes the issue's lock on this machine, or raises BlockingIOError.

    The guard inherits the lock, so once it is free the last runner and its command are both gone.
    """

    def __init__(self, url: str, issue: str) -> None:
        self.folder = state_folder() / hashlib.sha256(f"{url} {issue.lower()}".encode()).hexdigest()[:24]
        self.attempt = self.folder / "attempt"
        self.report_file = self.attempt / "report.json"
        self.notes: dict[str, Any] = {}
        self._noting = threading.Lock()
        self._last_read: tuple[object, Report] = (None, Report())

    def __enter__(self) -> Self:
        lock = self.folder.with_suffix(".lock")
        try:
            lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.lock = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise SteersmanError(f"Cannot write {lock}: {error.strerror}. Set XDG_STATE_HOME.") from None
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file between our opening and locking it.
            if not os.fstat(self.lock).st_nlink:
                raise BlockingIOError
        except OSError:
            os.close(self.lock)
            raise
        try:
            self.notes = json.loads((self.folder / "notes.json").read_bytes())
        except (OSError, ValueError):
            self.notes = {}
        return self

    def __exit__(self, *_: object) -> None:
        self.folder.with_suffix(".lock").unlink(missing_ok=True)
        os.close(self.lock)

    def note(self, **notes: object) -> None:
        with self._noting:
            self.notes |= notes
            save_json(self.folder / "notes.json", self.notes)

    def begin(self, step: Step) -> None:
        """Start an attempt. What a crashed one spent is carried, so that the budget still sees it."""
        run = run_of(step)
        carried = self.cost() if self.notes.get("run") == run else 0
        shutil.rmtree(self.attempt, ignore_errors=True)
        self.note(run=run, step=step.step, carried=carried, id=os.urandom(12).hex())
        self.attempt.mkdir()
        self.report_file.touch()

    def is_unsettled(self, step: Step) -> bool:
        """Whether there was an attempt at this step whose end has not been acted on."""
        same_step = (self.notes.get("run"), self.notes.get("step")) == (run_of(step), step.step)
        return same_step and self.notes["id"] not in (self.notes.get("settled"), self.notes.get("aside"))

    def note_settled(self) -> None:
        self.note(settled=self.notes["id"])

    def is_finished(self) -> bool:
        return bool(self.notes.get("finished") == self.notes["id"])

    def note_finished(self) -> None:
        self.note(finished=self.notes["id"])

    def status(self) -> int | None:
        """The exit status of the attempt's latest program, if it ended by itself."""
        try:
            return int((self.attempt / STATUS_FILE).read_text())
        except (OSError, ValueError):
            return None

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """For a program that only prepares the step: after a crash, its exit must not pass for the step's."""
        self.note(aside=self.notes["id"])
        yield
        (self.attempt / STATUS_FILE).unlink(missing_ok=True)
        self.note(aside=None)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.notes = {}

    def leave_unfinished(self, why: str) -> None:
        # Not in the report file, which the command may overwrite.
        if self.notes.get("interrupted") != [self.notes["id"], why]:
            self.note(interrupted=[self.notes["id"], why])

    def note_cost_counted(self) -> None:
        self.note(counted=self.notes["id"])

    def cost(self) -> float:
        """What has been spent that the server does not know of."""
        if self.notes.get("counted") == self.notes.get("id"):
            return 0
        return float(self.notes.get("carried", 0) + self.report().cost)

    def report(self) -> Report:
        try:
            stat = self.report_file.stat()
            version: object = (self.notes.get("id"), stat.st_size, stat.st_mtime_ns)
        except OSError:
            version = object()
        # It is looked at after each heartbeat, and may be large. A small one could change within a clock's tick.
        if version != self._last_read[0] or stat.st_size < 2**16:
            self._last_read = (version, _read(self.report_file))
        found = replace(self._last_read[1])
        attempt, why = self.notes.get("interrupted", (None, None))
        if why and attempt == self.notes["id"]:
            found.unfinished = why
        if Path(f"{self.report_file}{report.HELD_SUFFIX}").exists():
            found.unfinished = found.unfinished or "held at its last checkpoint"
        return found


def _read(path: Path) -> Report:
    """All that can be read. One bad entry must not hide a later cost, or that the step is unfinished."""
    found, problems, text, end = Report(), list[object](), "", 0
    try:
        with path.open("rb") as file:
            if (excess := os.fstat(file.fileno()).st_size - LARGEST_REPORT) > 0:
                problems.append("it is over 32 MB")
                file.seek(excess)
            text = file.read(LARGEST_REPORT).decode("utf-8-sig", errors="replace")
    except FileNotFoundError:
        pass
    except OSError as error:
        problems.append(error)
    # Not strict, so that a summary may hold line breaks and tabs as they are.
    decoder = json.JSONDecoder(strict=False)
    while len(problems) < _MOST_PROBLEMS and (begins := _VALUE.search(text, end)):
        try:
            entry, end = decoder.raw_decode(text, begins.start())
        except (ValueError, RecursionError) as error:
            problems.append(error)
            end = text.find("\n{", begins.start()) + 1 or len(text)
            continue
        for part in [{key: value} for key, value in entry.items()] if isinstance(entry, dict) else [entry]:
            try:
                found.add(part)
            except BadInput as error:
                problems.append(error)
    if problems:
        found.problem = f"{report.VARIABLE} must hold JSON objects in UTF-8: {str(problems[0]).rstrip('.')}"
    return found


def run_of(step: Step) -> str:
    # The start time tells apart the runs of a server whose store was emptied.
    run = step.state.run
    return f"{run.number} {run.started_at}" if run else ""
