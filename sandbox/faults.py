"""Decides which calls go wrong, by script or by seeded chance."""

import random
import re
from dataclasses import dataclass, field
from typing import Literal

# "hang" never takes effect; "lose" does, and then the connection drops.
Fault = int | Literal["hang", "lose", "primary", "secondary", "secondary_bare", "expire_tokens"]


@dataclass
class Script:
    fault: Fault
    method: str | None
    path: re.Pattern[str]
    times: int
    installation_id: int | None
    seconds: float | None


@dataclass
class Faults:
    scripts: list[Script] = field(default_factory=list)
    chances: dict[Fault, float] = field(default_factory=dict)
    dice: random.Random = field(default_factory=random.Random)
    seconds: float = 1
    latency: float = 0

    def draw(self, method: str, path: str, installation_id: int | None) -> tuple[Fault, float | None] | None:
        """This call's fault, if it has one, and how long that lasts."""
        for script in self.scripts:
            if (
                script.times > 0
                and script.method in (None, method)
                and script.installation_id in (None, installation_id)
                and script.path.search(path)
            ):
                script.times -= 1
                return script.fault, script.seconds
        roll = self.dice.random()
        for fault, chance in self.chances.items():
            if (roll := roll - chance) < 0:
                return fault, self.seconds
        return None
