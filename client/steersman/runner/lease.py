"""Keeps a step ours while it is worked on, from a thread of its own."""

import threading
import time
from collections.abc import Callable
from typing import Self

from steersman.errors import Unreachable
from steersman.runner.guard import clock
from steersman.values import Checkpoint


class Lease:
    """Entering waits for a first heartbeat that is fresh enough to start work on."""

    answer: Checkpoint
    # When work has to stop, by `guard.clock`. It is counted from before the request, and leaves a margin.
    end: float

    def __init__(
        self,
        seconds: float,
        interval: float,
        timeout: float,
        *,
        first_beat: Callable[[], Checkpoint],
        beat: Callable[[], Checkpoint],
        renewed: Callable[[], None],
        tell: Callable[[str], None],
    ) -> None:
        self.seconds, self._interval, self._timeout = seconds, interval, timeout
        self._first_beat, self._beat, self._renewed, self._tell = first_beat, beat, renewed, tell
        # Why the step is no longer ours.
        self.lost: Exception | None = None
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        while self._renew(self._first_beat) > self.seconds / 3:
            pass
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def _renew(self, beat: Callable[[], Checkpoint]) -> float:
        sent = clock()
        self.answer = beat()
        self.end = sent + self.seconds * 0.95 - min(1, self.seconds / 5)
        return clock() - sent

    def _keep(self) -> None:
        give_up = None
        while not self._over.wait(self._interval):
            try:
                before = self.end
                self._renew(self._beat)
                give_up = None
                if before <= clock() < self.end:
                    self._tell("is still ours, and goes on")
                self._renewed()
            except Unreachable as error:
                # Only time awake counts: a laptop wakes some seconds before its network does.
                give_up = give_up or time.monotonic() + self.seconds + self._timeout
                if time.monotonic() > give_up:
                    self.lost = error
                    return
                fate = (
                    "is suspended until the server answers"
                    if self.ran_out
                    else "goes on while its lease lasts"
                )
                self._tell(f"{fate}. {error}")
            except Exception as error:
                self.lost = error
                return

    @property
    def ran_out(self) -> bool:
        return clock() >= self.end
