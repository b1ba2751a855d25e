"""Reading the fenced text that a step is given."""

import re


def passages(guidance):
    """Each one's label and text."""
    return re.findall(r"(?ms)^\[BEGIN [\w-]+: ([^\n]*)\]\n(.*?)\n\[END ", guidance)


def without_earlier_notes(guidance):
    return "\n".join(text for label, text in passages(guidance) if not label.startswith("earlier "))
