import contextlib
import os
import pty
import re
import select
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.request import urlopen

import pytest

from app.cli.local_stack import SERVER, free_port
from app.cli.private_store import find_program
from sandbox import Sandbox
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

CONVERSATION = [
    "GitHub is a stand-in",
    "gives the label steersman",
    "step 1: plan",
    "Remove the v1 API",
    "/redo plan",
    "step 2: plan",
    "My prompt quotes maya: “keep the v1 API working”",
    "What changed",
    "Leave the v1 API as it is",
    "maya /approve a-",
    "step 3: implement",
    "python3 migrate.py",
    "sam /approve",
    "The saved reports are migrated",
    "step 4: test",
    "Ran 2 tests",
    "opens pull request acme/api#43",
    "test_parcels.py",
    "The run is done",
]


@pytest.fixture
def user(tmp_path):
    """Someone with a real installation, none of which the demo may use."""
    (tmp_path / "tmp").mkdir()
    (tmp_path / ".env").write_text("STEERSMAN_ENABLED=false\nnot a setting\n")
    (tmp_path / ".gitconfig").write_text("not git's settings\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        nowhere = f"127.0.0.1:{free_port()}"
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "TMPDIR": str(tmp_path / "tmp"),
            "PORT": str(taken.getsockname()[1]),
            "REDIS_URL": f"redis://{nowhere}",
            "HTTP_PROXY": f"http://{nowhere}",
            "STEERSMAN_URL": f"http://{nowhere}",
            "STEERSMAN_TOKEN": "theirs",
            "STEERSMAN_ENABLED": "false",
        }
        yield {"cwd": tmp_path, "env": variables}


def leftovers(folder):
    return sorted(
        str(each.relative_to(folder))
        for each in folder.rglob("*")
        if each.name not in (".env", ".gitconfig", "tmp")
    )


def test_with_no_terminal_it_plays_the_conversation_and_leaves_nothing(user):
    result = subprocess.run(
        [SERVER, "demo"], stdin=subprocess.DEVNULL, capture_output=True, text=True, **user
    )

    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(".*".join(map(re.escape, CONVERSATION)), " ".join(result.stdout.split())), result.stdout
    assert "🚀 the pipeline has received /redo" in result.stdout
    assert leftovers(user["cwd"]) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_stopping_it_while_it_starts_leaves_nothing(user, number):
    with subprocess.Popen(
        [SERVER, "demo"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **user
    ) as demo:
        eventually(lambda: list(user["cwd"].glob("tmp/*/store/appendonlydir")))
        demo.send_signal(number)

        assert demo.wait(60) == 0
    assert leftovers(user["cwd"]) == []


def test_without_git_it_names_the_fix(user, tmp_path):
    store = Path(find_program())
    (tmp_path / store.name).symlink_to(store)
    user["env"]["PATH"] = str(tmp_path)

    result = subprocess.run(
        [SERVER, "demo"], stdin=subprocess.DEVNULL, capture_output=True, text=True, **user
    )

    assert (result.returncode, "needs `git`" in result.stderr) == (os.EX_CONFIG, True)


class Terminal:
    def __init__(self, user):
        self._ours, self._theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs)
        self.demo = subprocess.Popen([SERVER, "demo"], **streams, **user)
        self._shown, self._read_to = b"", 0

    @property
    def text(self):
        return re.sub(r"\x1b\[[\d;?]*\w", "", self._shown.decode(errors="ignore"))

    def expect(self, pattern):
        deadline = time.monotonic() + 90
        while not (
            found := re.compile(pattern.replace(" ", r"\s+"), re.DOTALL).search(self.text, self._read_to)
        ):
            assert time.monotonic() < deadline and self.demo.poll() is None, self.text
            if select.select([self._ours], [], [], 0.1)[0]:
                self._shown += os.read(self._ours, 65_536)
        self._read_to = found.end()
        return found.groups()

    def type(self, line, then):
        os.write(self._ours, f"{line}\n".encode())
        return self.expect(then)

    def close(self):
        self.demo.terminate()
        self.demo.wait()
        os.close(self._ours), os.close(self._theirs)


@pytest.mark.timeout(600)
def test_in_a_terminal_whatever_is_typed_shows_its_effect_until_ctrl_c(user):
    with contextlib.closing(Terminal(user)) as terminal:
        terminal.expect("step 1: plan")
        inbox, page = terminal.type(
            "typed too early", r"Web inbox (http://[\d.:]+)/.*?(http://[\d.:]+/acme/api/issues/42)"
        )
        terminal.expect("holds no directive")
        terminal.type("/redo paln", "No phase is called")
        terminal.type("/steer be brief", "No step.*?/redo implement")
        terminal.type("/unsteer", "👍")

        [approve] = terminal.type(
            "/redo plan mind the cache", r"is undone.*As maya asks: mind the cache.*?(/approve a-\w+)"
        )
        terminal.type(approve, "step \\d+: implement")
        terminal.type("/pause", "The run is paused")
        terminal.type("/steer name the parcels", "👍")
        [id_] = terminal.type(
            "/resume", r"quotes maya: “name the parcels”.*migrate\.py.*?/approve (\w-\w+) allows"
        )
        terminal.type(f"/reject {id_} not at night", "I may not run that.*The run is done")

        terminal.type("review sort them", "quotes maya: “sort them”.*addressed the review")
        terminal.type("merge", "You have merged")
        terminal.type("merge", "No pull request is open")
        terminal.type("/redo plan", "👎.*/start")
        # GitHub's times are whole seconds, and a closing holds a run that begins in the same one.
        second = int(time.time())
        eventually(lambda: int(time.time()) > second)
        terminal.type("/start count them too", "As maya asks: count them too")
        terminal.type("/abort", "The run is aborted")
        terminal.type("/cancel", "The run is cancelled")

        # Meanwhile, another run has been waiting for an answer.
        github, other = Sandbox.connect(page.partition("/acme")[0]), "acme/api#40"
        github.comment(other, "/answer SQLite", by="sam")
        [plan] = github.wait_for_replies(other, containing="1. Use SQLite.", timeout=90)
        assert "option 2" not in plan.body

        with urlopen(page) as response:
            assert b"mind the cache" in response.read()
        with urlopen(f"{inbox}/readyz") as response:
            assert response.status == 200
        terminal.demo.send_signal(signal.SIGINT)
        assert terminal.demo.wait(60) == 0
    assert leftovers(user["cwd"]) == []
    with pytest.raises(OSError, match="refused"):
        urlopen(inbox)
