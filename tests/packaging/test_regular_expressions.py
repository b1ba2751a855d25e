"""Before Python 3.11.5, as on Debian 12, `(?:ab)*+` matches wrongly. `(?>(?:ab)*)` means the same."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ESCAPE_OR_SET = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]")
POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")


def repeats_a_group_possessively(text):
    return bool(POSSESSIVE_GROUP.search(ESCAPE_OR_SET.sub("x", text)))


def test_no_pattern_repeats_a_group_possessively():
    assert repeats_a_group_possessively("x(?=(?:ab){0,6}+)")
    assert not repeats_a_group_possessively(r"[)*+]\)*+")
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for folder in ("app", "workers", "client/steersman")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and repeats_a_group_possessively(str(node.value))
    ]

    assert found == []
