"""People's and agents' words, made safe to print."""

import re

# Control characters, line separators, lone surrogates and what reorders text on a screen.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def plain(text: object) -> str:
    """One line that a terminal shows as it is."""
    line = re.sub(r"[\r\n\t]+", " ", str(text))
    return line if line.isprintable() else re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], line)


def code_span(text: object) -> str:
    """One line in which Markdown finds no markup, and GitHub no mention or reference."""
    line = plain(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line.strip() else f"`{line}`"
