import json
import os
import pty
import subprocess
import sys

PROGRAM = r"""
import logging, structlog
from app.logs import configure_logging

configure_logging()
logging.getLogger("rq.worker").setLevel(logging.INFO)
logging.getLogger("rq.worker").info("Job OK")
logging.getLogger("library").warning("one\nforged \x1b[2J")
secret = "".join(["hu", "sh"])
try:
    raise ValueError("bad \x1b[2J")
except ValueError:
    structlog.get_logger().exception("Failed", delivery="two\nforged \x1b[2J")
"""


def test_each_event_is_one_json_line_without_chatter_or_local_variables():
    output = subprocess.run([sys.executable, "-Ic", PROGRAM], capture_output=True, text=True).stderr
    library, ours = map(json.loads, output.splitlines())
    assert (library["logger"], library["level"]) == ("library", "warning")
    assert ours["delivery"] == "two\nforged \x1b[2J"
    assert "ValueError" in ours["exception"]
    assert "hush" not in output


def test_on_a_terminal_text_can_neither_forge_a_line_nor_clear_the_screen():
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-Ic", PROGRAM], stderr=terminal, check=True)
    os.write(terminal, b"END")
    output = ""
    while not output.endswith("END"):
        output += os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert r"one\nforged \x1b[2J" in output
    assert "ValueError: bad" in output
    assert not any(text in output for text in ("\nforged", "\x1b[2J", "hush"))
