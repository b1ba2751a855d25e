import gc
import sys


def ease_garbage_collection() -> None:
    """For a process that has started up: what it loaded stays for good, and a batch's objects die together."""
    gc.freeze()
    gc.set_threshold(20_000)


def take_short_turns() -> None:
    """A short request gives up the interpreter at each read and write, and waits a whole turn to get it back."""
    sys.setswitchinterval(0.001)
