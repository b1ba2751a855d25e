"""Whether the workflows that the settings name can be dispatched."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from urllib.parse import quote

from app.cli.doctor.finding import Finding, fail, ok
from app.core.messages import some
from app.core.model.policy import Wake
from app.core.text.units import counted
from app.github.client import GitHub
from app.github.errors import Refused
from app.github.refusals import unless_missing
from app.settings import Settings

_TOPIC = "workflows"
# For each installation, whose calls the server needs too.
_MOST_CHECKED, _AT_ONCE = 100, 10
_NAMES_SHOWN = 5


async def workflow_findings(
    settings: Settings, github: GitHub, installation: int, repositories: list[str]
) -> AsyncIterator[Finding]:
    wanted = [(name, wake) for name in repositories if (wake := settings.policy_for((name,)).wake)]
    places = asyncio.Semaphore(_AT_ONCE)
    found: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    unseen: list[str] = []

    async def check(name: str, wake: Wake) -> None:
        async with places:
            flaw = await _flaw(github, installation, name, wake.workflow)
            try:
                if wake.ref and not flaw and not await _has_ref(github, installation, name, wake.ref):
                    flaw = f"there is no branch or tag `{wake.ref}`"
            except Refused:
                unseen.append(name)
            found[wake.workflow, flaw].append(name)

    await asyncio.gather(*(check(*each) for each in wanted[:_MOST_CHECKED]))
    for (workflow, flaw), names in sorted(found.items()):
        if flaw:
            yield fail(
                _TOPIC,
                f"{workflow} cannot be dispatched in {some(names, _NAMES_SHOWN)}: {flaw}.",
                "Put it in .github/workflows/ on the default branch and enable it, or correct `wake` in the settings.",
            )
        else:
            yield ok(_TOPIC, f"{workflow} is active in {some(names, _NAMES_SHOWN)}.")
    if unseen:
        yield Finding(
            "note",
            _TOPIC,
            f"`ref` is not checked in {some(unseen, _NAMES_SHOWN)}: the App may not read branches.",
        )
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


async def _has_ref(github: GitHub, installation: int, repository: str, ref: str) -> bool:
    """In a private repository GitHub says so only with the permission `contents`, and otherwise refuses."""
    for name in [ref.removeprefix("refs/")] if ref.startswith("refs/") else [f"heads/{ref}", f"tags/{ref}"]:
        path = f"/repos/{repository}/git/ref/{quote(name)}"
        if await unless_missing(github.read(path, installation=installation)):
            return True
    return False
