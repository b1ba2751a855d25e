"""Whether the workflows that the settings name can be dispatched."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator

from app.cli.doctor.finding import Finding, counted, fail, ok
from app.github.client import GitHub
from app.github.errors import Refused
from app.settings import Settings

_TOPIC = "workflows"
# For each installation, whose calls the server needs too.
_MOST_CHECKED, _AT_ONCE = 100, 10
_NAMES_SHOWN = 5


async def workflow_findings(
    settings: Settings, github: GitHub, installation: int, repositories: list[str]
) -> AsyncIterator[Finding]:
    wanted = [(name, wake.workflow) for name in repositories if (wake := settings.policy_for((name,)).wake)]
    places = asyncio.Semaphore(_AT_ONCE)
    found: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    async def check(name: str, workflow: str) -> None:
        async with places:
            found[workflow, await _flaw(github, installation, name, workflow)].append(name)

    await asyncio.gather(*(check(*each) for each in wanted[:_MOST_CHECKED]))
    for (workflow, flaw), names in sorted(found.items()):
        if flaw:
            yield fail(
                _TOPIC,
                f"{workflow} cannot be dispatched in {_listed(names)}: {flaw}.",
                "Put it in .github/workflows/ on the default branch and enable it, or correct `wake` in the settings.",
            )
        else:
            yield ok(_TOPIC, f"{workflow} is active in {_listed(names)}.")
    if left_out := len(wanted[_MOST_CHECKED:]):
        yield Finding(
            "note", _TOPIC, f"Not checked in {counted(left_out, 'more repository', 'more repositories')}."
        )


async def _flaw(github: GitHub, installation: int, repository: str, workflow: str) -> str:
    path = f"/repos/{repository}/actions/workflows/{workflow}"
    try:
        state = (await github.read(path, installation=installation)).data["state"]
    except Refused as error:
        return str(error)
    return "" if state == "active" else f"it is {state.replace('_', ' ')}"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + more
