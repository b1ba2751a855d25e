"""What a job has to work with, and when it should hand back to RQ."""

import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass

from app.github.credentials import Credentials
from app.service.steering import Steering

# The longest that an idle job blocks, and so the latest that it notices a new timer or a stop.
PATIENCE = 0.5
STORE_REST = 0.1
# An RQ job costs some 65 Redis commands, so one lingers and does many batches.
_SHIFT = 60


@dataclass(frozen=True)
class Workplace:
    """Lives as long as the process, so tokens and connections outlast each job."""

    name: str
    steering: Steering
    credentials: Credentials
    stop: threading.Event


workplace: ContextVar[Workplace] = ContextVar("workplace")


class Shift:
    def __init__(self) -> None:
        self._stop, self._ends = workplace.get().stop, time.monotonic() + _SHIFT

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    @property
    def over(self) -> bool:
        return self.stopping or time.monotonic() > self._ends
