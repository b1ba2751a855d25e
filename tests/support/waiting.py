import time


def eventually(look, timeout=30, describe=str):
    """What `look` returns, once that is true. `describe` adds to the failure, say a log."""
    deadline = time.monotonic() + timeout
    while not (found := look()):
        assert time.monotonic() < deadline, f"still {found!r} after {timeout} s\n{describe()}"
        time.sleep(0.01)
    return found
