"""One stream of output, turned into masked text in bounded memory."""

import codecs
import re

from steersman.masking import Secrets
from steersman.text import without_escapes

# The server keeps no more of a step than this.
MOST_KEPT = 128 * 1024
# How far back a secret that is known by its shape may begin. A private key is the longest.
_REACH = 8 * 1024
_OPEN_ESCAPE = re.compile(r"\x1b[\[(]?[0-?]{0,64}\Z")


def left_out(size: int) -> str:
    return f"\n[About {size:,} bytes are left out here.]\n"


class Stream:
    """Adding costs only a copy, and what is dropped unread is never searched."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._reach = max([_REACH, *map(len, secrets.values)])
        self._unread = bytearray()
        self._dropped = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        # Unmasked: the end of what was taken, in which a secret may have begun, and what has to wait.
        self._before = self._held = ""

    def add(self, chunk: bytes) -> None:
        self._unread += chunk
        if (excess := len(self._unread) - MOST_KEPT - self._reach) > 0:
            del self._unread[:excess]
            self._dropped += excess

    def take(self, *, last: bool = False) -> tuple[int, str]:
        """How much was dropped, and the text after it. Its end waits while it could become a secret."""
        if not (self._unread or last):
            return 0, ""
        new, dropped = self._decoder.decode(self._unread, last), self._dropped
        self._unread, self._dropped = bytearray(), 0
        if dropped:
            # It may open with the end of a secret, which nothing would recognise.
            text, start = without_escapes(new), self._reach
        else:
            text, start = self._before + without_escapes(self._held + new), len(self._before)
        start = min(start, len(text))
        end = len(text) if last else max(start, len(text) - self._undecided(text))
        self._before, self._held = text[:end][-self._reach :], text[end:]
        return dropped and dropped + start, self._secrets.mask(text, start, end)

    def _undecided(self, text: str) -> int:
        if text.endswith("\r"):
            return 1
        escape = _OPEN_ESCAPE.search(text, len(text) - 66)
        text, waiting = (text[: escape.start()], len(escape[0])) if escape else (text, 0)
        word = text[-self._reach :].split()[-1] if text[-1:].strip() else ""
        # A row of dots is progress, and worth seeing as it grows.
        return waiting + max(len(word) if word.strip(".#=") else 0, self._secrets.unfinished(text))
