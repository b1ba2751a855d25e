"""The load generator. It shares cores with what it loads, so it only writes ready-made bytes and counts answers."""

import re
import selectors
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from statistics import median

from bench.figures import require

CONNECTIONS = 64
_PATIENCE = 60
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


def request(method: str, path: str, headers: Mapping[str, str], body: bytes = b"") -> bytes:
    lines = (f"{name}: {value}\r\n" for name, value in headers.items())
    start = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    return f"{start}{''.join(lines)}Content-Length: {len(body)}\r\n\r\n".encode() + body


def status(answer: bytes) -> int:
    return int(answer[9:12])


class Line:
    """One keep-alive connection, with one request on it at a time."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), _PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._received = bytearray()

    def close(self) -> None:
        self.socket.close()

    def send(self, message: bytes) -> None:
        self.socket.sendall(message)

    def read_some(self) -> bytes | None:
        """The answer, with its head, once it is whole."""
        chunk = self.socket.recv(65_536)
        require(chunk, "The server closed a connection without answering.")
        received = self._received
        received += chunk
        if (head := received.find(b"\r\n\r\n")) < 0:
            return None
        length = _LENGTH.search(received, 0, head)
        whole = len(received) >= head + 4 + int(length[1]) if length else received.endswith(b"\r\n0\r\n\r\n")
        if not whole and status(bytes(received[:12])) != 304:
            return None
        self._received = bytearray()
        return bytes(received)

    def read(self) -> bytes:
        while (answer := self.read_some()) is None:
            pass
        return answer


def flood(ports: Sequence[int], messages: Sequence[bytes], expect: Sequence[int] = (200, 202)) -> None:
    """Send them all, in order, as fast as they are answered."""
    unsent, statuses = iter(messages), set()
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        wanted = range(min(CONNECTIONS, len(messages)))
        for line in [stack.enter_context(closing(Line(ports[number % len(ports)]))) for number in wanted]:
            selector.register(line.socket, selectors.EVENT_READ, line)
            line.send(next(unsent))
        while selector.get_map():
            ready = selector.select(_PATIENCE)
            require(ready, f"No answer came for {_PATIENCE} s.")
            for key, _ in ready:
                if answer := key.data.read_some():
                    statuses.add(status(answer))
                    if message := next(unsent, None):
                        key.data.send(message)
                    else:
                        selector.unregister(key.fd)
    require(statuses <= set(expect), f"Expected the statuses {expect}, and got {sorted(statuses)}.")


def round_trip(
    port: int, messages: Sequence[bytes], *, expect: Sequence[int] = (200,), holding: bytes = b""
) -> float:
    """The median milliseconds to an answer, one request at a time."""
    times = []
    with closing(Line(port)) as line:
        for message in messages:
            began = time.perf_counter()
            line.send(message)
            answer = line.read()
            times.append(time.perf_counter() - began)
            require(
                status(answer) in expect and holding in answer,
                f"Expected {expect} with {holding!r}, and got {answer[:500]!r}.",
            )
    return 1000 * median(times)
