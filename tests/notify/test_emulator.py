"""The bot against npm's `telegram-test-api`, an emulator that we did not write.

It has no offsets, long polls, limits or errors: `test_telegram_faults.py` covers those.
"""

import json
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from app.cli.local_stack import free_port
from tests.notify.chat import UNPACED, account_id
from tests.support import npm
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
TOKEN = "666:emulated"
PROGRAM = """
const Server = require("telegram-test-api");
new Server({host: "127.0.0.1", port: Number(process.argv[1]), storeTimeout: 600}).start().then(() => console.log("up"));
process.stdin.on("end", () => process.exit()).resume();
"""


class Emulator:
    def __init__(self, url):
        self.url = url

    def _post(self, path, **body):
        request = urllib.request.Request(
            self.url + path, json.dumps(body).encode(), {"content-type": "application/json"}
        )
        with urllib.request.urlopen(request) as response:
            return json.load(response)["result"]

    def _as_maya(self, path, **body):
        self._post(
            path, botToken=TOKEN, date=int(time.time()), **{"from": {"id": 7, "is_bot": False}}, **body
        )

    def send(self, text, **more):
        self._as_maya("/sendMessage", text=text, chat={"id": 7, "type": "private"}, **more)

    def press(self, sent, label):
        rows = sent["message"]["reply_markup"]["inline_keyboard"]
        data = next(button["callback_data"] for row in rows for button in row if button["text"] == label)
        self._as_maya("/sendCallback", data=data, message={"message_id": sent["messageId"]})

    def hears(self, words):
        def found():
            history = self._post("/getUpdatesHistory", token=TOKEN)
            ours = [each for each in history if each.get("message", {}).get("chat_id") == "7"]
            return [each for each in ours if words in each["message"]["text"]]

        return eventually(found)[0]


@pytest.fixture
def emulator():
    npm.install(HERE)
    port, pipes = free_port(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", "-e", PROGRAM, str(port)], cwd=HERE, text=True, **pipes) as node:
        assert node.stdout.readline() == "up\n"
        yield Emulator(f"http://127.0.0.1:{port}")


def test_a_person_links_answers_approves_and_aborts(new_stack, emulator):
    stack = new_stack(
        STEERSMAN_TELEGRAM_TOKEN=TOKEN, STEERSMAN_TELEGRAM_API_URL=emulator.url, **UNPACED
    ).start()
    issue = stack.add_issue()
    issue.start_run(phases=[{"name": "plan", "gate": True}, "build"])
    issue.transition()
    emulator.send(f"/start {stack.links.new_code('maya', account_id(stack, 'maya')).code}")
    emulator.hears("You act as")

    choice = issue.ask("Which store?", type="choice", options=["sqlite", "postgres"])["id"]
    text = issue.ask("Which name?")["id"]
    emulator.press(emulator.hears("Which store?"), "2. postgres")
    emulator.send("Zoë", reply_to_message={"message_id": emulator.hears("Which name?")["messageId"]})
    assert [issue.question(id_, wait=30)["value"] for id_ in (choice, text)] == ["postgres", "Zoë"]
    retired = emulator.hears("Which store?\nAnswered by maya, from Telegram.")
    assert retired["message"]["reply_markup"] == {"inline_keyboard": []}

    issue.transition(finished=1)
    emulator.send("/queue")
    emulator.hears("1 item is waiting")
    emulator.press(emulator.hears("needs approval"), "Approve")
    assert issue.transition(wait=30)["phase"] == "build"

    emulator.send(f"/abort {issue}")
    emulator.press(emulator.hears("The agent stops"), "Abort")
    emulator.hears("Aborted by <code>maya</code>")
    assert issue.transition()["action"] == "abort"
    assert TOKEN not in stack.log
