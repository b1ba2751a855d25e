"""Why a file is not TOML, in the writer's terms. No text of the file is repeated, since it may hold secrets."""

import re
from tomllib import TOMLDecodeError

# What the refused line looks like. The first that matches is the cause.
_HINTS = (
    (r"\x00", "Save it as UTF-8, not UTF-16"),
    (r"\r.", "Save it with LF or CRLF line ends"),
    (r"^\s*```", "Remove the Markdown code fence around it"),
    (r"[“”‘’]", "It has curly quotes: use straight ones"),
    (r"[\xa0\u202f\u200b\ufeff]", "It has no-break or invisible spaces: use plain ones"),
    (r"^\s*\[+phases\]", "Open each phase with [[phases]], in double brackets"),
    (r"^\s*\[[^\"']*/", 'Put the name in quotes, as in [repositories."acme/api"]'),
    (r"^[\s-]*[\w-]+\s*:", "Write key = value, not key: value"),
    (r"=\s*(?!true|false)(?i:true|false|yes|no|on|off)\s*(#|$)", "Write true or false, in lower case"),
    (r"\{[^}]*$|,\s*\}", "Keep { … } on one line, with no comma at its end"),
    (r'"[^"]*\\[^"]', "Put text that has a backslash in 'single quotes'"),
    (r'^[^"]*"[^"]*$', 'Close the quote, or put text of several lines between """'),
    (r"=\s*[\d.]+,\d", "Write a number as 1000 or 2.5, with no comma"),
    (r"=\s*\[?\s*(?!true|false|[\d.]+\s*$)[\w@$./]", 'Put text in "quotes", and write a number with no unit'),
)


def explain(error: TOMLDecodeError, text: str) -> str:
    """It follows the name of the file."""
    number = re.search(r"\(at line (\d+)", str(error))
    line = text.rstrip().rpartition("\n")[2] if not number else text.split("\n")[int(number[1]) - 1]
    hint = next((hint for pattern, hint in _HINTS if re.search(pattern, line[:500].rstrip())), None)
    if str(error).startswith(("Cannot overwrite", "Cannot declare", "Duplicate")) and "phases]" not in line:
        hint = "It is there twice: keep one"
    return f"is not valid TOML: {error}{f'. {hint}' if hint else ''}"
