"""Asks the origin while the server reads a new run's issue, since the first step must wait for both."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Self

from steersman.errors import SteersmanError
from steersman.runner.workspace.checkout import Checkout, Origin
from steersman.runner.workspace.git import Git

# Seconds for which its answer counts as just fetched.
_FRESH_FOR = 10


class EarlyLook:
    """Leaving the `with` block ends it."""

    def __init__(self, checkout: Checkout, branch: str) -> None:
        self._origin: Origin | None = None
        self._ended_at, self._wanted = 0.0, True
        self._checkout, self._git = checkout, Git(checkout.root, check=self._check)
        self._thread = threading.Thread(target=self._look, args=(branch,), daemon=True)
        self._fetching = threading.Thread(target=self._fetch, daemon=True)

    def __enter__(self) -> Self:
        self._fetching.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._wanted = False
        self._thread.join()
        self._fetching.join()

    def result(self, check: Callable[[], object]) -> Origin | None:
        """None if it failed or is stale. The step then asks for itself, and explains what goes wrong."""
        while self._thread.is_alive():
            check()
            self._thread.join(0.2)
        return self._origin if time.time() - self._ended_at < _FRESH_FOR else None

    def _fetch(self) -> None:
        with contextlib.suppress(SteersmanError, OSError):
            self._checkout.fetch_ahead(self._git)

    def _look(self, branch: str) -> None:
        with contextlib.suppress(SteersmanError, OSError):
            self._origin = self._checkout.look(self._git, branch)
            self._ended_at = time.time()

    def _check(self) -> None:
        if not self._wanted:
            raise SteersmanError("No step needs it.")
