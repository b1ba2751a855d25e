import time


def eventually(look, timeout=30, describe=str):
    """What `look` returns, once that is true. `describe` adds to the failure, say a log."""
    began = time.monotonic()
    while not (found := look()):
        waited = time.monotonic() - began
        assert waited < timeout, f"still {found!r} after {timeout} s\n{describe()}"
        # Most looks are requests, which in a long wait would take the processor from what is waited for.
        time.sleep(min(0.05, 0.005 + waited / 10))
    return found
