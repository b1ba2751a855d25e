"""A request's JSON, mended so that no text is refused for one bad character."""

import re

# Escaped backslashes and whole pairs are matched too, so that neither is taken for half a pair.
_SURROGATES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)


def mended(body: bytes) -> str:
    """A byte that is not UTF-8, and an escape of half a character, each become U+FFFD."""
    return _SURROGATES.sub(lambda found: "\ufffd" if found[1] else found[0], body.decode(errors="replace"))
