"""Noticing edits to the files that hold settings."""

import re
from collections.abc import Mapping
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from app.settings.errors import SettingsError
from app.settings.files import SAVED_APP, content_of
from app.settings.loading import load_settings
from app.settings.model import FOLLOWED, Settings

# Half a file may be valid, and lack a gate. So an edit counts once it has stood still for this many more looks.
LOOKS_TO_SETTLE = 2
# What refused an edit may lie outside these files, and pass.
_LOOKS_TO_RETRY = 10


class Watch:
    """It compares contents, so a rename, a swapped link or a preserved time of change hides no edit."""

    def __init__(self, settings: Settings, environment: Mapping[str, str] | None = None) -> None:
        self._settings, self._environment = settings, environment
        self._paths = (settings.rulebook_path, Path(".env").absolute(), settings.data_dir / SAVED_APP)
        self._accepted = self._seen = self._read()
        # None at first, since the files may have changed after the settings were loaded.
        self._judged: list[str] | None = None
        self._still = 0
        # Why the files as they stand are not in force.
        self.problem: str | None = None
        self.needs_restart: tuple[str, ...] = ()

    def _read(self) -> list[str]:
        return [content_of(path) for path in self._paths]

    def is_settling(self) -> bool:
        """Whether there is an edit that has yet to be taken or refused."""
        return self._read() != (self._judged or self._accepted)

    def look(self) -> Settings | None:
        """The settings as they now read, once for each sound edit."""
        seen = self._read()
        self._seen, self._still = seen, self._still + 1 if seen == self._seen else 0
        if (seen == self._judged and not self.problem) or self._still % _LOOKS_TO_RETRY != LOOKS_TO_SETTLE:
            return None
        try:
            edited = self._load(seen)
        except SettingsError as error:
            self.problem, self._judged = str(error), seen
            return None
        if self._read() != seen:
            return None
        self.needs_restart = tuple(
            str(field.alias)
            for name, field in Settings.model_fields.items()
            if name not in FOLLOWED and _value(edited, name) != _value(self._settings, name)
        )
        self.problem, self._accepted, self._judged = None, seen, seen
        return edited

    def _load(self, seen: list[str]) -> Settings:
        _, *variable_files = zip(self._paths, self._accepted, seen, strict=True)
        for path, before, now in variable_files:
            if _says_something(before) and not _says_something(now):
                raise SettingsError(
                    f"{path} is empty or gone. Put it back. To do without its settings, leave one NAME=value in it."
                )
        edited = load_settings(self._environment)
        if edited.rulebook_path != self._settings.rulebook_path:
            raise SettingsError(
                f"The settings file is now to be {edited.rulebook_path}. That takes a restart."
            )
        edited.refuse_lost_rules(had_rules=self._settings.rulebook.has_rules)
        return edited


def _says_something(text: str) -> bool:
    return re.search(r"(?m)^[^\S\n]*[^#\s]", text) is not None


def _value(settings: Settings, name: str) -> object:
    value = getattr(settings, name)
    return value.public_key() if isinstance(value, RSAPrivateKey) else value
