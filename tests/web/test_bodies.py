"""Bodies that never finish are closed, and cannot keep a real delivery out."""

import select
import socket
import sys
from contextlib import ExitStack, suppress

import pytest

from app.web.bodies import MOST_BYTES
from tests.support.waiting import eventually

MEGABYTE = 2**20
WITH_A_SHORT_DEADLINE = "import app.web.bodies as b, app.cli.main as m; b.DEADLINE = 1; m.main(['web'])"


@pytest.fixture
def stall():
    with ExitStack() as opened:

        def begin(stack, path, header, sent):
            line = opened.enter_context(socket.create_connection(("127.0.0.1", stack.ports[0]), 20))
            line.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode() + sent)
            return line

        yield begin


@pytest.fixture
def hurried(new_stack):
    stack = new_stack()
    stack.webs[0].command = [sys.executable, "-I", "-c", WITH_A_SHORT_DEADLINE]
    return stack.start()


def answered(lines):
    return select.select(lines, [], [], 0)[0]


def test_a_body_that_stalls_or_drips_gets_408_and_is_closed(hurried, stall):
    lines = [
        stall(hurried, path, header, sent)
        for path in ("/webhook", "/v1/repos/acme/api/issues/1/transition", "/stop")
        for header, sent in (
            ("Content-Length: 20", b"{"),
            ("Content-Length: 900000", b"{"),
            ("Transfer-Encoding: chunked", b"1\r\n{\r\n"),
        )
    ]
    dripping = stall(hurried, "/webhook", "Content-Length: 900000", b"")

    def drip():
        with suppress(OSError):
            dripping.send(b" ")
        return answered([dripping])

    eventually(drip)
    for line in lines:
        with line.makefile("rb") as file:
            answer = file.read()
        assert answer.startswith(b"HTTP/1.1 408") and b'"too-slow"' in answer
    assert b'outcome="too-slow"} 4.0' in hurried.call("GET", "/metrics").body
    assert hurried.add_issue().comment("/pause").reaction == "+1"


@pytest.mark.parametrize(("claimed", "count"), [(MEGABYTE, 100), (20 * MEGABYTE, 5)])
def test_past_the_cap_the_oldest_bodies_are_closed_and_a_delivery_gets_in(new_stack, stall, claimed, count):
    stack = new_stack().start()
    issue, fitting = stack.add_issue(), MOST_BYTES // claimed

    lines = [stall(stack, "/webhook", f"Content-Length: {claimed}", bytes(claimed - 1)) for _ in range(count)]

    eventually(lambda: len(answered(lines)) == count - fitting)
    assert lines[0].recv(12) == b"HTTP/1.1 408"
    assert issue.comment("/pause").reaction == "+1"
    lines[-1].sendall(b"\0")
    assert lines[-1].recv(12) == b"HTTP/1.1 401"
