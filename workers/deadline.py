"""When a job that works in batches should hand back to RQ."""

import threading
import time

# The longest that an idle job blocks, and so the latest that it notices a new timer or a stop.
POLL = 0.5
STORE_RETRY_DELAY = 0.1
# An RQ job costs some 65 Redis commands and 10 fsyncs, so one lingers and does many batches.
LINGER = 15 * 60


class Deadline:
    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._at = stop, time.monotonic() + LINGER

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    @property
    def passed(self) -> bool:
        return self.stopping or time.monotonic() > self._at
