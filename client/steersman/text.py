"""People's and agents' words, made fit to print or to send."""

import re

# Control characters, line separators, lone surrogates and what reorders text on a screen.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# A terminal's colours, cursor movements, titles and links.
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])"
LONGEST_SUMMARY = 60_000


def plain(text: object) -> str:
    """One line that a terminal shows as it is."""
    if (line := str(text)).isprintable():
        return line
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], re.sub(r"[\r\n\t]+", " ", line))


def without_escapes(text: str) -> str:
    return re.sub(_ESCAPES, "", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Lines that a terminal shows as they are."""
    lines = re.sub(r"\r\n?", "\n", without_escapes(text))
    return re.sub(rf"(?![\n\t]){_UNSAFE}", "\ufffd", lines)


def valid(text: str) -> str:
    """Python keeps a byte that was not UTF-8 as a lone surrogate, which cannot be sent."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def cut(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    mark = f"\n\n[Cut here. The whole text has {len(text):,} characters.]"
    return text[: longest - len(mark)] + mark


def money(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}".removesuffix(".00")


def length_of_time(seconds: float) -> str:
    """In the largest unit that needs no fraction, as a pipeline file would have it."""
    size, unit = next((each for each in ((3600, "h"), (60, "m")) if seconds % each[0] == 0), (1, "s"))
    return f"{seconds / size:g}{unit}"


def code_block(text: str) -> str:
    # Longer runs are shortened, so that the fence stays short whatever the text.
    return "````\n" + re.sub("`{4,}", "```", text) + "\n````"


def exact_block(text: str, language: str = "") -> str:
    """Unlike `code_block`, this keeps every backtick, since the text is what gets approved."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def code_span(text: object) -> str:
    """One line in which Markdown finds no markup, and GitHub no mention or reference."""
    line = plain(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line.strip() else f"`{line}`"


def seconds_in(typed: str) -> float | None:
    """Of a length of time such as 30, 10m, 1 hour 30 min or forever. None if it is none."""
    text = typed.strip().lower()
    part = r"(\d+(?:\.\d+)?|\.\d+)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*"
    if re.fullmatch(f"(?:{part})+", text):
        units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
        return sum(float(count) * units[unit[0]] for count, unit in re.findall(part, text))
    try:
        seconds = float("inf" if text == "forever" else text)
    except ValueError:
        return None
    return seconds if seconds >= 0 else None
