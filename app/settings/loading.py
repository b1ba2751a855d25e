"""Gathering variables from the environment, `.env` and what `setup` saved."""

import os
import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from app.settings import values
from app.settings.errors import NoAppYet, SettingsError, closest
from app.settings.files import SAVED_APP, read_text, read_variables
from app.settings.model import Settings, Site
from app.settings.safeguards import ALLOWLIST, ENVIRONMENT

PREFIX = "STEERSMAN_"
KEY = "STEERSMAN_PRIVATE_KEY"
KEY_PATH = "STEERSMAN_PRIVATE_KEY_PATH"
VARIABLES = frozenset({KEY_PATH, *(str(field.alias) for field in Settings.model_fields.values())})
APP_VARIABLES = {
    "STEERSMAN_APP_ID": "Copy the App ID from the App's settings page.",
    KEY: f"Set it, or {KEY_PATH}, to the private key from the App's settings page.",
    "STEERSMAN_WEBHOOK_SECRET": "Without it anyone could forge a directive. Set it to the App's secret.",
}
CLIENT_VARIABLE = re.compile(
    r"STEERSMAN_(URL|TOKEN|ISSUE|PHASES?|STEP|GUIDANCE|REDO|ANSWERS|REPORT|RUN|TASK_FILE|APPROVED_COMMIT"
    r"|AGENT_PHASE|ASK_BEFORE|PARK_AFTER|PUSH_TOKEN)(_.*)?"
)
# No shell reads these files. As a secret, `$TOKEN` could be guessed, and `$HOME/data` would be a new folder.
_PLACEHOLDER = re.compile(r"\$(?:[A-Z_][A-Z0-9_]*|\{.+\}|\(.+\))(?:/.*)?|<[^<>]+>|[“”‘’].*[“”‘’]")

Model = TypeVar("Model", bound=Site)
Place = tuple[str, Mapping[str, str]]


def load_settings(environment: Mapping[str, str] | None = None) -> Settings:
    """Given `environment`, it stands in for both the process's environment and `.env`."""
    variables, places = _gather(environment)
    if KEY_PATH in variables:
        if KEY in variables:
            raise SettingsError(f"{KEY} and {KEY_PATH} are both set. Remove one.")
        variables[KEY] = _read_key(variables[KEY_PATH])
    missing = [name for name in APP_VARIABLES if name not in variables]
    if len(missing) == len(APP_VARIABLES):
        raise NoAppYet(variables["STEERSMAN_DATA_DIR"])
    if missing:
        raise SettingsError(f"{missing[0]} is not set. {APP_VARIABLES[missing[0]]}")
    settings = _validate(Settings, variables)
    settings.note_places([(place, set(_layer(stated))) for place, stated in places])
    _ = settings.rulebook, settings.redis_url  # a mistake in either must stop start-up, not a request
    return settings


def load_site(environment: Mapping[str, str] | None = None) -> Site:
    return _validate(Site, gather(environment))


def gather(environment: Mapping[str, str] | None = None) -> dict[str, str]:
    return _gather(environment)[0]


def _gather(environment: Mapping[str, str] | None) -> tuple[dict[str, str], list[Place]]:
    """The variables, and the places that they come from, weakest first."""
    if environment is None:
        here = Path(".env")
        places: list[Place] = [(str(here.absolute()), read_variables(here)), (ENVIRONMENT, os.environ)]
    else:
        places = [(ENVIRONMENT, environment)]
    variables = _layer(*(stated for _, stated in places))
    if environment is None:
        variables.setdefault("HOME", os.path.expanduser("~"))  # noqa: PTH111 (Path.home() may raise)
    shared_data = variables.get("XDG_DATA_HOME") or Path(variables.get("HOME", "."), ".local", "share")
    variables.setdefault("STEERSMAN_DATA_DIR", str(Path(shared_data, "steersman")))
    saved_app = _validate(Site, variables).data_dir / SAVED_APP
    saved = read_variables(saved_app)
    variables = _layer(saved, variables)
    if "DYNO" in variables:  # Heroku and its likes route to the container's own address
        variables.setdefault("STEERSMAN_HOST", "0.0.0.0")
    for name in strangers(variables):
        if guess := _meant(name):
            shown = name.encode("ascii", "backslashreplace").decode()  # or an invisible character stays so
            raise SettingsError(f"{shown} is not a setting. Did you mean {guess}?")
    for name in sorted(VARIABLES & variables.keys()):
        if _PLACEHOLDER.fullmatch(variables[name]):
            raise SettingsError(f"{name} holds a placeholder, or is in curly quotes. Write the value itself.")
    return variables, [(str(saved_app), saved), *places]


def strangers(variables: Mapping[str, str]) -> list[str]:
    """Variables that look like ours, and that neither the server nor the client reads."""
    return [
        name
        for name, value in variables.items()
        if _ending(name) is not None
        and name not in VARIABLES
        and not CLIENT_VARIABLE.fullmatch(name)
        # Kubernetes describes a service called steersman in such variables.
        and not (name.startswith(("STEERSMAN_SERVICE_", "STEERSMAN_PORT_")) or value.startswith("tcp://"))
    ]


def _ending(name: str) -> str | None:
    """What follows our prefix, which is as easily mistyped as the rest."""
    first, _, rest = re.sub(r"[-.]", "_", name.upper()).partition("_")
    return rest if rest and SequenceMatcher(a=f"{first}_", b=PREFIX).ratio() > 0.85 else None


def _meant(name: str) -> str | None:
    by_ending = {known.removeprefix(PREFIX): known for known in sorted(VARIABLES)}
    guess = closest(_ending(name) or "", by_ending)
    return by_ending[guess] if guess else None


def _layer(*weakest_first: Mapping[str, str]) -> dict[str, str]:
    variables: dict[str, str] = {}
    for source in weakest_first:
        # Empty means unset, except that an emptied allowlist must not fall back on a longer one.
        stated = {name: text.strip() for name, text in source.items() if text.strip() or name == ALLOWLIST}
        if KEY in stated or KEY_PATH in stated:
            variables.pop(KEY, None)
            variables.pop(KEY_PATH, None)
        variables |= stated
    return variables


def _read_key(typed: str) -> str:
    try:
        return read_text(values.path(typed))
    except (SettingsError, ValueError):
        # The value is not shown: people paste the key itself here.
        raise SettingsError(
            f"{KEY_PATH} does not name a readable .pem file. Check the path, or put the key itself in {KEY}."
        ) from None


def _validate(model: type[Model], variables: dict[str, str]) -> Model:
    try:
        return model.model_validate(variables)
    except ValidationError as error:
        first = error.errors()[0]
    name = KEY_PATH if first["loc"][0] == KEY and KEY_PATH in variables else first["loc"][0]
    if first["type"] == "value_error":
        raise SettingsError(f"{name} {first['ctx']['error']}.")
    if first["type"] == "bool_parsing":
        raise SettingsError(f"{name} is not valid. It should be true or false.")
    raise SettingsError(
        f"{name} is not valid. {first['msg'].partition(', unable')[0].replace('Input', 'It')}."
    )
