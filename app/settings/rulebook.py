"""The settings file: rules for all repositories, for an owner's, and for one."""

import tomllib
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from app.core.model.policy import Gate, Policy, Strict, Wake
from app.settings.channels import Channel, ChannelName
from app.settings.errors import SettingsError, closest
from app.settings.files import is_absent, read_text
from app.settings.values import count, repository
from steersman import toml_hints

_LISTS_OF_PEOPLE = ("authorized_users", "approvers", "exclude")


class SettingsFile(Strict):
    defaults: Policy = Policy()
    repositories: dict[str, Policy] = {}  # noqa: RUF012 (pydantic copies defaults)
    channels: dict[ChannelName, Channel] = {}  # noqa: RUF012


class Rulebook:
    def __init__(
        self,
        defaults: Policy,
        repositories: dict[str, Policy],
        channels: dict[str, Channel] | None = None,
        text: str = "",
    ) -> None:
        self.channels, self.text = channels or {}, text
        # A file with just `[defaults]` is not blank, and has no rules: it does without them on purpose.
        sections = tomllib.loads(text)
        self.is_blank, self.has_rules = not sections, any(sections.values())
        self._defaults = defaults
        self._repositories = repositories
        self.has_sections = bool(repositories)
        self.everyone_listed = defaults.authorized_users.union(
            *(rules.authorized_users for rules in repositories.values())
        )
        self.teams = defaults.teams.union(*(rules.teams for rules in repositories.values()))
        self.policy_for = lru_cache(maxsize=4096)(self._combine)

    @classmethod
    def read_if_present(cls, path: Path, base: Policy) -> Self:
        return cls(base, {}) if is_absent(path) else cls.read(path, base)

    @classmethod
    def read(cls, path: Path, base: Policy) -> Self:
        text = read_text(path)
        try:
            file = SettingsFile.model_validate(tomllib.loads(text, parse_float=partial(_decimal, path)))
        except tomllib.TOMLDecodeError as error:
            raise SettingsError(f"{path} {toml_hints.explain(error, text)}.") from None
        except RecursionError:
            raise SettingsError(f"{path} is nested too deeply. Check that it is the right file.") from None
        except ValidationError as error:
            raise SettingsError(f"{path}: {_explain(error)}") from None

        repositories: dict[str, Policy] = {}
        for typed, rules in file.repositories.items():
            if not (name := repository(typed)):
                raise SettingsError(f'{path}: {typed!r} is not a repository. Write "acme/api" or "acme/*".')
            if name in repositories:
                raise SettingsError(f"{path}: {name!r} has two sections. Merge them.")
            repositories[name] = rules
        return cls(_overlay(base, file.defaults), repositories, file.channels, text)

    def _combine(self, names: tuple[str, ...]) -> Policy:
        current_last = names[::-1]
        owners = [f"{name.partition('/')[0]}/*" for name in current_last]
        rules = self._defaults
        for section in (*owners, *current_last):
            if section in self._repositories:
                rules = _overlay(rules, self._repositories[section])
        return rules


def _overlay(general: Policy, specific: Policy) -> Policy:
    gates = dict(general.gates)
    for phase, gate in specific.gates.items():
        gates[phase] = gates[phase].stricter(gate) if phase in gates else gate
    stated = {field: getattr(specific, field) for field in specific.model_fields_set}
    return general.model_copy(update=stated | {"gates": gates})


def _decimal(path: Path, typed: str) -> float:
    """To TOML, 1.000 is one."""
    try:
        return float(count(typed))
    except ValueError as error:
        raise SettingsError(f"{path}: {typed} {error}.") from None


def _explain(error: ValidationError) -> str:
    if any(each["loc"] == ("phases",) for each in error.errors()):
        return (
            "this is a pipeline file, for `steersman run`. The server's settings go in a file of their own."
        )
    first = error.errors()[0]
    keys = [key for key in first["loc"] if isinstance(key, str) and key != "[key]"]
    where = ".".join(key if key.isidentifier() else repr(key) for key in keys)
    match first["type"]:
        case "extra_forbidden" if len(keys) == 1 and keys[0] in Policy.model_fields:
            return f"{where} is outside any section. Put it under [defaults]."
        case "extra_forbidden":
            known = list(_table_at(keys[:-1]).model_fields)
            guess = closest(keys[-1].lower(), known)
            fix = f"Did you mean {guess}?" if guess else f"Use one of: {', '.join(known)}."
            return f"{where} is not a setting. {fix}"
        case "string_pattern_mismatch" if "/" in str(first["input"]) and keys[-1] in _LISTS_OF_PEOPLE:
            return f"{where} has {first['input']!r}, which is no team. Write it as in its address, like @acme/back-end."
        case "string_pattern_mismatch":
            return f"{where} has {first['input']!r}, which is not a valid name. Correct or remove it."
        case "value_error":
            return f"{where} {first['ctx']['error']}."
        case "missing":
            return f"{where} is missing. Add it."
        case "frozen_set_type" | "tuple_type":
            return f'{where} is not a list. Write it like ["one", "two"].'
        case "model_type" | "dict_type":
            return f"{where} is not a table. Write it like {{ key = value }}, or remove it."
        case _:
            return f"{where} is not valid. {first['msg'].partition(', unable')[0]}."


def _table_at(keys: list[str]) -> type[Strict]:
    if not keys:
        return SettingsFile
    if keys[0] == "channels":
        return Channel
    inside_rules = keys[1:] if keys[0] == "defaults" else keys[2:]
    if not inside_rules:
        return Policy
    return Wake if inside_rules[0] == "wake" else Gate
