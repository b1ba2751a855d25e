"""Reading the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def section(name, heading):
    """Up to the next heading of any level."""
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", page(name), re.DOTALL | re.MULTILINE)[1]


def table(name, heading):
    """The cells of the section's first table, without its header."""
    lines = re.search(r"(^\|.*\n)+", section(name, heading), re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def blocks(text):
    """Each fenced block, as its language and its text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def spans(cell):
    return re.findall(r"`([^`]+)`", cell)


def numbers(cell):
    return [int(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*", cell)]
