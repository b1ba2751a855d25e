"""What all the jobs of one `run` or `work` process share."""

import os
import socket
import threading
from collections.abc import Callable

from steersman.api import FOREVER
from steersman.client import Client


class StoppableClient(Client):
    """Gives up its retries when the process is told to stop, in whichever thread it runs."""

    stopping: threading.Event

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise KeyboardInterrupt


class Runner:
    def __init__(
        self, *, wait: bool, lease: float, kill_on_abort: bool, say: Callable[[object], None]
    ) -> None:
        self.wait, self.lease, self.kill_on_abort, self.say = wait, lease, kill_on_abort, say
        self.name = f"{socket.gethostname()[:32]}-{os.getpid()}-{os.urandom(3).hex()}"
        self.stopping = threading.Event()
        self.client = StoppableClient(
            retry_for=FOREVER if wait else 30, on_retry=lambda error: say(f"{error} Trying again.")
        )
        self.client.stopping = self.stopping
        # For heartbeats, which are worth nothing late.
        self.prompt_client = Client(retry_for=0, timeout=min(10, lease / 3))
