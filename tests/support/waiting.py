import time


def eventually(look, timeout=30):
    """What `look` returns, once that is true."""
    deadline = time.monotonic() + timeout
    while not (found := look()):
        assert time.monotonic() < deadline, f"still {found!r} after {timeout} s"
        time.sleep(0.01)
    return found
