"""The front in raw HTTP, as proxies and small tools speak it."""

import socket

import pytest

from tests.support.stack import TOKEN

HEADERS = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nConnection: close\r\n"


@pytest.fixture
def line(stack):
    with (
        socket.create_connection(("127.0.0.1", stack.ports[0]), 30) as opened,
        opened.makefile("rwb", 0) as file,
    ):
        file.hang_up = lambda: opened.shutdown(socket.SHUT_WR)
        yield file


@pytest.mark.parametrize(
    ("start", "status", "words"),
    [
        pytest.param("GET /healthz HTTP/1.0", 200, "alive", id="HTTP/1.0"),
        pytest.param("GET /%68ealthz HTTP/1.1", 200, "alive", id="percent-encoded path"),
        pytest.param("GET /v1/questions/%ff HTTP/1.1", 404, "unknown-question", id="path that is not UTF-8"),
        pytest.param("GET /v1/queue?日本=1 HTTP/1.1", 422, "\\u65e5\\u672c", id="unescaped query"),
        pytest.param("GET /v1/queue?é=1 HTTP/1.1", 422, "\\u00e9", id="unescaped accent"),
        pytest.param("GET /healthz HTTP/1.1\r\nX-Name: 日本", 200, "alive", id="header that is not ASCII"),
    ],
)
def test_an_odd_request_gets_a_proper_answer(line, start, status, words):
    line.write(f"{start}\r\n{HEADERS}\r\n".encode())

    answer = line.read().decode()
    assert int(answer.split()[1]) == status
    assert words in answer


def test_head_gives_the_length_and_no_body(stack, line):
    line.write(f"HEAD /healthz HTTP/1.1\r\n{HEADERS}\r\n".encode())

    answer = line.read().decode()
    assert f"content-length: {len(stack.call('GET', '/healthz').body)}\r\n" in answer
    assert answer.endswith("\r\n\r\n")


def test_a_caller_that_waits_for_leave_to_send_its_body_gets_it(issue, line):
    head = (
        f"POST {issue.path}/transition HTTP/1.1\r\n{HEADERS}Expect: 100-continue\r\nContent-Length: 2\r\n\r\n"
    )
    line.write(head.encode())
    assert line.readline() == b"HTTP/1.1 100 Continue\r\n"

    line.write(b"{}")
    assert b'"action":"run"' in line.read()


@pytest.mark.parametrize(
    "rest",
    [
        pytest.param("Content-Length: 20\r\n\r\n{}", id="small"),
        pytest.param("Content-Length: 2000000\r\n\r\n{}", id="large"),
        pytest.param("Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n", id="chunked"),
    ],
)
def test_a_caller_that_leaves_in_the_middle_of_its_body_starts_no_step(issue, line, rest):
    issue.start_run(phases=["plan"])

    line.write(f"POST {issue.path}/transition HTTP/1.1\r\n{HEADERS}{rest}".encode())
    line.hang_up()

    assert b"200 OK" not in line.read()
    assert not issue.state["run"]["step_open"]
