"""What agents write."""

import random

from bench.traffic import prose

_SECTION = """## Step {number}

{0}

1. {1}
   - Keep `?after=` working for _old_ cursors.
2. Remove the de-duplication in `orders/export_{number}.py`.

| File | Change | Risk |
|---|---|:-:|
| `orders/api_{number}.py` | New cursor | low |
| `migrations/{number:04}_index.sql` | Index, and drop the old table | **high** |

{2}

"""


def long_plan(length: int, seed: int = 7) -> str:
    """Markdown of that many characters, with headings, lists, tables, links and code."""
    dice, text = random.Random(seed), f"# Plan {seed}\n\n"
    while len(text) < length:
        first, item, last = (prose(dice).replace("\r", "") for _ in range(3))
        text += _SECTION.format(first, item.partition("\n")[0], last, number=len(text) // 100)
    return text[:length]


def revised(text: str, dice: random.Random) -> str:
    """About a tenth of its lines are changed, and at least one."""
    lines = text.split("\n")
    for place in dice.sample(range(len(lines)), len(lines) // 10 + 1):
        lines[place] += " after all"
    return "\n".join(lines)
