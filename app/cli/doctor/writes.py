"""How much of GitHub's write budget is in use."""

import time
from collections.abc import Iterator

from app.cli.doctor.finding import Finding, warn
from app.core.text.units import counted
from app.store.census import installations
from app.store.store import Store


def write_findings(store: Store) -> Iterator[Finding]:
    outbox, now = store.outbox, time.time()
    for installation in installations(store.connection):
        if outbox.is_short_of_writes(installation, now):
            used = counted(outbox.writes_since(installation, now - 3600), "write")
            yield warn(
                "write budget",
                f"It is short in installation {installation}, after {used} in the last hour. "
                "Status comments skip the steps in between; past about 30 runs an hour, 🚀 and then requests come late.",
                "This passes as the load falls. GitHub's limit is for each installation, so spread busy repositories "
                "over several accounts or Apps.",
            )
