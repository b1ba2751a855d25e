"""What an attempt is doing, on its way to the server. The work never waits for it."""

import contextlib
import os
import select
import threading
from collections.abc import Callable, Iterator
from typing import Any

from steersman.calls import unique
from steersman.errors import Conflict, Refused, Unreachable
from steersman.masking import Secrets
from steersman.runner.stream import MOST_KEPT, Stream, left_out
from steersman.text import printable

STDOUT, STDERR = 1, 2
_INTERVAL = 0.5
_TAIL = 16 * 1024
_LONGEST_LINE = 4000


class Activity:
    def __init__(self, secrets: Secrets, post: Callable[..., object], tell: Callable[[str], None]) -> None:
        self._secrets, self._post, self._tell = secrets, post, tell
        self._lock = threading.Lock()
        self._streams: dict[object, Stream] = {}
        self._speaking: Stream | None = None
        # Masked, and waiting to be sent.
        self._text, self._dropped = "", 0
        # An empty first post tells the server to expect more, so that it notices silence.
        self._tool: str | None = ""
        self._unanswered: dict[str, Any] | None = None
        self._refused = False
        self._tail = ""

    def add(self, source: object, chunk: bytes) -> None:
        """Each source is masked apart, so that another's output cannot split a secret."""
        with self._lock:
            stream = self._streams.get(source) or self._streams.setdefault(source, Stream(self._secrets))
            if self._speaking and self._speaking is not stream:
                self._gather(self._speaking)
            self._speaking = stream
            stream.add(chunk)

    def end(self, source: object) -> None:
        with self._lock:
            if stream := self._streams.pop(source, None):
                if self._speaking and self._speaking is not stream:
                    self._gather(self._speaking)
                self._speaking = None
                self._gather(stream, last=True)

    def name_tool(self, tool: str) -> None:
        with self._lock:
            self._tool = tool

    def tail(self) -> str:
        with self._lock:
            if self._speaking:
                self._gather(self._speaking)
            return self._tail

    @contextlib.contextmanager
    def sending(self) -> Iterator[None]:
        over = threading.Event()

        def keep_sending() -> None:
            while not over.wait(_INTERVAL):
                self._send()

        sender = threading.Thread(target=keep_sending, daemon=True)
        sender.start()
        try:
            yield
        finally:
            over.set()
            sender.join()

    def finish(self) -> None:
        """Send the rest, once nothing runs any more."""
        for source in list(self._streams):
            self.end(source)
        self._tool = "" if self._tail else None
        if self._unanswered:
            self._send()
        self._send()

    def _gather(self, stream: Stream, *, last: bool = False) -> None:
        dropped, text = stream.take(last=last)
        if dropped:
            self._dropped += dropped + len(self._text)
            self._text = ""
        self._text += text
        self._tail = (self._tail + text)[-_TAIL:]
        if (excess := len(self._text) - MOST_KEPT) > 0:
            self._text, self._dropped = self._text[excess:], self._dropped + excess

    def _send(self) -> None:
        if self._refused or not (fields := self._unanswered or self._news()):
            return
        # Repeated as it is until it is answered: the server knows a repeat by its key.
        self._unanswered = fields
        try:
            self._post(**fields)
        except Unreachable:
            return
        except Refused as refusal:
            self._refused = True
            if not isinstance(refusal, Conflict):
                self._tell(f"cannot show its activity: {refusal}")
        self._unanswered = None

    def _news(self) -> dict[str, Any] | None:
        with self._lock:
            if self._speaking:
                self._gather(self._speaking)
            text = (left_out(self._dropped) if self._dropped else "") + self._text
            tool, self._tool, self._text, self._dropped = self._tool, None, "", 0
        return {"text": text, "tool": tool, "key": unique()} if text or tool is not None else None


class Tap:
    """A pipe whose contents go to the activity, and as they are to one of the runner's own outputs."""

    def __init__(self, activity: Activity, output: int) -> None:
        self.reading, self.writing = os.pipe()
        self._echoing = False
        self._thread = threading.Thread(target=self._pump, args=(activity, output), daemon=True)

    def __enter__(self) -> "Tap":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.writing)
        # Where the guard cannot reach a process that detached, that may keep the pipe open.
        self._thread.join(5)
        # A slow reader of the runner's output, such as a pager, still gets all of it.
        while self._echoing:
            self._thread.join(1)

    def _pump(self, activity: Activity, output: int) -> None:
        while chunk := os.read(self.reading, 2**16):
            activity.add(self, chunk)
            self._echoing = True
            echo(output, chunk)
            self._echoing = False
        os.close(self.reading)
        activity.end(self)


class LabelledLines:
    """Prints text in whole lines that say whose they are, since several jobs share the runner's output."""

    def __init__(self, label: str) -> None:
        self._label, self._unended, self._lock = label, "", threading.Lock()

    def write(self, text: str, *, end: bool = False) -> None:
        with self._lock:
            *lines, self._unended = (self._unended + printable(text)).split("\n")
            if self._unended and (end or len(self._unended) > _LONGEST_LINE):
                lines, self._unended = [*lines, self._unended], ""
            for line in lines:
                echo(STDOUT, f"{self._label} | {line}\n".encode())


def echo(output: int, chunk: bytes) -> None:
    # The work goes on when nobody reads the runner's output any more.
    with contextlib.suppress(OSError):
        while chunk:
            try:
                chunk = chunk[os.write(output, chunk) :]
            except BlockingIOError:
                select.select([], [output], [])
