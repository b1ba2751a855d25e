import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from steersman import Client
from tests.support.waiting import eventually

BIN = Path(sys.executable).parent


@pytest.fixture
def client(stack):
    return Client(stack.url, stack.token)


class Started(subprocess.Popen):
    def says(self, text):
        return eventually(lambda: text in self.err or (self.poll() is not None and self._last_words(text)))

    def _last_words(self, text):
        assert text in self.err
        return True

    @property
    def err(self):
        return self.log.with_suffix(".err").read_text()

    @property
    def out(self):
        return self.log.with_suffix(".out").read_text()

    @property
    def json(self):
        return json.loads(self.out)

    def ends(self, code):
        assert self.wait(60) == code, self.err
        return self


class Shell:
    """A user's folder and terminal, with the real `steersman` command."""

    def __init__(self, folder, stack):
        self.folder, self.started = folder, []
        self.env = {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "HOME": str(folder),
            "STEERSMAN_URL": stack.url,
            "STEERSMAN_TOKEN": stack.token,
        }

    def start(self, *words, program="steersman", cwd=None, **env):
        log = self.folder / f"process{len(self.started)}"
        with log.with_suffix(".out").open("w") as out, log.with_suffix(".err").open("w") as err:
            process = Started(
                [BIN / program, *map(str, words)],
                env=self.env | env,
                cwd=cwd or self.folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        process.log = log
        self.started.append(process)
        return process

    def __call__(self, *words, code=0, **options):
        return self.start(*words, **options).ends(code)

    def pipeline(self, top="", **commands):
        """Each command first appends its phase to the file `ran`."""
        note = "echo $STEERSMAN_PHASE >> ran\n"
        tables = (
            f"[[phases]]\nname = '{name}'\ncommand = {json.dumps(note + line)}"
            for name, line in commands.items()
        )
        (self.folder / "steersman.toml").write_text("\n".join([top, *tables]))

    def read(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def waits_for(self, name):
        return eventually(lambda: self.read(name))

    def touch(self, name):
        (self.folder / name).touch()

    @property
    def ran(self):
        return self.read("ran").split()


@pytest.fixture
def shell(tmp_path, stack):
    made = Shell(tmp_path, stack)
    yield made
    for process in made.started:
        process.kill()
        process.wait()
