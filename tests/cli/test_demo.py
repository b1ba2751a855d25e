import os
import pty
import re
import select
import signal
import socket
import subprocess
import time
from urllib.request import urlopen

import pytest

from tests.support.stack import SERVER, free_port
from tests.support.waiting import eventually

CONVERSATION = [
    "GitHub is a stand-in",
    "step 2: implement",
    "/redo plan",
    "👍",
    "step 3: plan, again",
    "keep the v1 API working",
    "The agent has a question",
    "/answer 1",
    "needs approval",
    "/approve a-",
    "step 6: ship",
    "done",
]


@pytest.fixture
def user(tmp_path):
    """Someone with a real installation, none of which the demo may use."""
    (tmp_path / "tmp").mkdir()
    (tmp_path / ".env").write_text("STEERSMAN_ENABLED=false\nnot a setting\n")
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
        str(each.relative_to(folder)) for each in folder.rglob("*") if each.name not in (".env", "tmp")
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


@pytest.mark.slow
def test_in_a_terminal_typed_comments_steer_the_pipeline_until_ctrl_c(user):
    ours, theirs = pty.openpty()
    demo = subprocess.Popen([SERVER, "demo"], stdin=theirs, stdout=theirs, stderr=theirs, **user)
    unread = b""

    def expect(pattern):
        nonlocal unread
        deadline = time.monotonic() + 90
        while not (found := re.search(pattern.encode(), unread, re.DOTALL)):
            assert time.monotonic() < deadline and demo.poll() is None, unread.decode(errors="replace")
            if select.select([ours], [], [], 0.1)[0]:
                unread += os.read(ours, 65_536)
        unread = unread[found.end() :]
        return [group.decode() for group in found.groups()]

    try:
        inbox, page = expect(r"Web inbox.*?(http://[\d.:]+)/.*?(http://[\d.:]+/acme/api/issues/42).*?maya> ")
        os.write(ours, b"/redo implement mind the cache\n")
        expect(r"implement\S*, again.*mind the cache")
        os.write(ours, b"/redo paln\n")
        expect("No phase is called")
        with urlopen(page) as response:
            assert b"mind the cache" in response.read()
        with urlopen(f"{inbox}/readyz") as response:
            assert response.status == 200
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    finally:
        demo.terminate()
        demo.wait()
        os.close(ours), os.close(theirs)
    assert leftovers(user["cwd"]) == []
    with pytest.raises(OSError, match="refused"):
        urlopen(inbox)
