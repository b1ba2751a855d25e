"""The runner's end of a program's guard."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
from typing import Any, Self

from steersman.runner import guard
from steersman.runner.journal import Journal


class Child:
    """Leaving the `with` block ends the program, if it still runs, and waits until it is gone."""

    def __init__(
        self,
        arguments: list[str],
        journal: Journal,
        *,
        lease_end: float,
        grace: float,
        readers: list[int],
        **options: Any,
    ) -> None:
        """`options` are Popen's. The guard keeps `readers` open, so that the runner's death breaks no pipe."""
        self._journal = journal
        self._renewing = threading.Lock()
        self._ending = False
        (journal.attempt / guard.STATUS_FILE).unlink(missing_ok=True)
        renewals, self._renewals = os.pipe()
        # The guard holds the other end and writes nothing, so this is readable once the guard is gone.
        self._gone, alive = os.pipe()
        settings = map(str, (renewals, lease_end, grace, journal.attempt))
        try:
            self._guard = subprocess.Popen(
                [sys.executable, "-I", "-S", guard.__file__, *settings, *arguments],
                pass_fds=(renewals, alive, journal.lock, *readers),
                start_new_session=True,
                **options,
            )
        except OSError:
            os.close(self._renewals)
            os.close(self._gone)
            raise
        finally:
            os.close(renewals)
            os.close(alive)

    def ended_within(self, seconds: float) -> bool:
        return bool(select.select([self._gone], [], [], seconds)[0])

    def renew(self, lease_end: float) -> None:
        with self._renewing, contextlib.suppress(BrokenPipeError):
            if not self._ending:
                os.write(self._renewals, f"{lease_end}\n".encode())

    def end(self) -> bool:
        """Have the guard end it. False if that was asked before."""
        with self._renewing:
            if is_first := not self._ending:
                self._ending = True
                os.close(self._renewals)
            return is_first

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        os.close(self._gone)
        while self._guard.returncode is None:
            # A second Ctrl-C must not release the lease while the command still runs.
            with contextlib.suppress(KeyboardInterrupt):
                self._guard.wait()
        if self._guard.returncode:
            # Somebody killed the guard, so its last duty falls to us.
            with contextlib.suppress(OSError, ValueError):
                os.killpg(int((self._journal.attempt / "pid").read_text()), signal.SIGKILL)
