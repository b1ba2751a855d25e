"""Whether the running processes go by the settings that `doctor` has read."""

import contextlib
import time
from collections.abc import Iterable, Iterator

from app.cli.doctor.finding import Finding, fail, ok, warn
from app.core.text.units import counted
from app.settings import Settings, SettingsError
from app.store.connection import Connection
from app.store.errors import StoreError
from app.store.roll_call import InForce, Roll, RollCall
from app.store.server import ServerState

_LONGEST_SETTLING = 10
_ALIGN = "Restart the server, or run this with the server's own variables and folder."


def in_force_findings(settings: Settings) -> Iterator[Finding]:
    roll = _settled_roll(settings)
    answers = roll.answers
    yield _allowlist(settings, roll)
    yield from _lost_rules(settings)
    for problem in sorted({each.problem for each in answers if each.problem}):
        yield fail(
            "settings", "The running server has refused an edit, and keeps its earlier settings.", problem
        )
    if edited := {name for each in answers for name in each.needs_restart}:
        yield warn("settings", f"Edited, and not yet in force: {_listing(edited)}.", "Restart the server.")
    if others := [each.process for each in answers if each.digest != settings.digest and not each.problem]:
        yield warn("settings", f"Other rules than these are in force in {_listing(others)}.", _ALIGN)
    if roll.silent:
        silent = counted(roll.silent, "process", "processes")
        yield warn("settings", f"{silent} did not say which settings are in force.", "Read the server's log.")
    if not settings.enabled or not all(each.enabled for each in answers):
        yield warn("kill switch", "New directives are refused.", "Set STEERSMAN_ENABLED=true, and restart.")


def _lost_rules(settings: Settings) -> Iterator[Finding]:
    with contextlib.suppress(StoreError), contextlib.closing(Connection(settings.redis_url)) as connection:
        try:
            ServerState(connection).refuse_lost_settings(settings)
        except SettingsError as error:
            yield fail("settings", "No process can start.", str(error))


def _settled_roll(settings: Settings) -> Roll:
    """An edit that was saved a moment ago is waited for."""
    deadline = time.monotonic() + _LONGEST_SETTLING
    with contextlib.suppress(StoreError), contextlib.closing(Connection(settings.redis_url)) as connection:
        while True:
            roll = RollCall(connection, settings.app_id).ask()
            if time.monotonic() > deadline or not any(each.is_settling for each in roll.answers):
                return roll
            time.sleep(0.2)
    return Roll([])


def _allowlist(settings: Settings, roll: Roll) -> Finding:
    listed, answers = settings.everyone_listed, roll.answers
    differences = []
    if refused := {name for each in answers for name in listed - each.listed}:
        differences.append(f"refuses {_listing(refused)}")
    if admitted := {name for each in answers for name in each.listed - listed}:
        differences.append(f"still admits {_listing(admitted)}")
    if differences:
        remedy = next((each.problem for each in answers if each.problem), _ALIGN)
        return fail("allowlist", f"The running server {', and '.join(differences)}.", remedy)
    if not listed:
        return fail("allowlist", "It is empty, so nobody may steer.", "Set STEERSMAN_AUTHORIZED_USERS.")
    if answers and not roll.silent and all(_agrees(settings, each) for each in answers):
        return ok("allowlist", f"{_listing(listed)} may steer.")
    return ok("allowlist", f"It lists {_listing(listed)}. No running server confirms that they are admitted.")


def _agrees(settings: Settings, process: InForce) -> bool:
    return process.enabled and process.digest == settings.digest


def _listing(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
