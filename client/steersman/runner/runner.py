"""What all the jobs of one `run` or `work` process share."""

import os
import socket
import threading
from collections.abc import Callable

from steersman.api import FOREVER
from steersman.client import Client
from steersman.errors import SteersmanError
from steersman.runner.workspace.checkout import Checkout


class StoppableClient(Client):
    """Gives up its retries when the process is told to stop, in whichever thread it runs."""

    stopping: threading.Event

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise KeyboardInterrupt


class Runner:
    """`wait` is for a parked run. A runner that is `resident` also waits for the server, without limit."""

    def __init__(
        self, *, wait: bool, resident: bool, lease: float, kill_on_abort: bool, say: Callable[[object], None]
    ) -> None:
        self.wait, self.lease, self.kill_on_abort, self.say = wait, lease, kill_on_abort, say
        self.name = f"{socket.gethostname()[:32]}-{os.getpid()}-{os.urandom(3).hex()}"
        self.stopping = threading.Event()
        # Set if each run has a workspace.
        self.checkout: Checkout | None = None
        self.client = self._client(FOREVER if resident else 30)
        # For a step that has begun, whose work would be lost by giving up.
        self.patient_client = self._client(FOREVER if resident else 15 * 60)
        # For heartbeats and activity, which are worth nothing late.
        self.prompt_client = self._client(0, timeout=min(10, lease / 3))

    def waits_for_people(self, issue: str) -> bool:
        """Whether its open step may be standing still for them. If the server cannot say, it is not."""
        try:
            waiting = self.prompt_client.state(issue).waiting
        except SteersmanError:
            return False
        return bool(waiting and waiting.reason in ("question", "action", "paused"))

    def _client(self, retry_for: float, timeout: float = 15) -> Client:
        client = StoppableClient(
            retry_for=retry_for, timeout=timeout, on_retry=lambda error: self.say(f"{error} Trying again.")
        )
        client.stopping, client.masks = self.stopping, True
        return client
