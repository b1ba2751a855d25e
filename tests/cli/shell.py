"""Running commands as a user would: in a folder, with a home and a port of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

from app.cli.local_stack import free_port
from tests.support import waiting

CHECKOUT = Path(__file__).parents[2]


def eventually(condition, describe=str):
    """Whole servers start and restart here, which takes longer than most waits."""
    return waiting.eventually(condition, timeout=60, describe=describe)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Running(subprocess.Popen):
    def __init__(self, words, log, **options):
        self.log = log
        with log.open("wb") as file:
            super().__init__(words, stdout=file, stderr=file, start_new_session=True, **options)

    @property
    def output(self):
        return self.log.read_text()

    def expect(self, pattern):
        return eventually(lambda: re.search(pattern, self.output), lambda: self.output)


class Shell:
    def __init__(self, home, **variables):
        self.home = home
        self.data_dir = home / ".local/share/steersman"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.variables = {"HOME": str(home), "PATH": path, "PORT": str(self.port), **variables}
        self._started = []

    def start(self, *words, stdin=subprocess.DEVNULL, **variables):
        log = self.home / f"{len(self._started)}.log"
        self._started.append(Running(words, log, stdin=stdin, cwd=self.home, env=self.variables | variables))
        return self._started[-1]

    def run(self, *words, **variables):
        process = self.start(*words, **variables)
        process.wait(60)
        return process

    def is_ready(self):
        try:
            with urlopen(f"{self.url}/readyz", timeout=5):
                return True
        except OSError:
            return False

    def close(self):
        for process in self._started:
            process.terminate()
            process.wait(30)
