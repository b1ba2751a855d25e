import gc


def ease_garbage_collection() -> None:
    """For a process that has started up: what it loaded stays for good, and a batch's objects die together."""
    gc.freeze()
    gc.set_threshold(20_000)
