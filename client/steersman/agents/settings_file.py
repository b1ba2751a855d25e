"""An agent's JSON settings: understood in full or left alone, and replaced in one step."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from steersman.errors import BadInput

LARGEST = 10 * 2**20


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = self._read()
            self.settings = _checked(
                json.loads(self._text.rstrip() or "{}", object_pairs_hook=_without_repeats)
            )
        except json.JSONDecodeError as error:
            raise self._left_alone(
                f"it is not JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
                "Comments and trailing commas are not allowed"
            ) from None
        except UnicodeError:
            raise self._left_alone("it is not UTF-8. Save it as UTF-8") from None
        except RecursionError:
            raise self._left_alone("it is nested too deeply") from None
        except (OSError, ValueError) as error:
            raise self._left_alone(str(error)) from None

    def _read(self) -> str:
        try:
            with self.path.open("rb") as file:
                saved = file.read(LARGEST + 1)
        except FileNotFoundError:
            return ""
        if len(saved) > LARGEST:
            raise ValueError("it is over 10 MB")
        return saved.decode("utf-8-sig")

    def save(self, settings: dict[str, Any]) -> bool:
        """Whether anything had to change. Indentation, line ends, permissions and links are kept."""
        if settings == self.settings:
            return False
        indented = re.search(r'^([ \t]+)"', self._text, re.MULTILINE)
        text = json.dumps(settings, indent=indented[1] if indented else 2, ensure_ascii=False) + "\n"
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        try:
            target = self.path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                with (draft := Path(folder, target.name)).open("wb") as file:
                    if target.exists():
                        shutil.copymode(target, draft)
                    file.write(text.encode(errors="backslashreplace"))
                    file.flush()
                    os.fsync(file.fileno())
                if self._read() != self._text:
                    raise ValueError("another program has just changed it. Try again")
                draft.replace(target)
        except (OSError, ValueError) as error:
            raise self._left_alone(str(error)) from None
        return True

    def _left_alone(self, why: str) -> BadInput:
        return BadInput(f"{self.path} was left as it is: {why}.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"it has {name!r:.80} twice in one object, and one would be lost. Keep one")
        fields[name] = value
    return fields


def _checked(settings: Any) -> dict[str, Any]:
    def objects(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)

    if not isinstance(settings, dict) or not isinstance(hooks := settings.get("hooks") or {}, dict):
        raise ValueError('it must be a JSON object, and so must its "hooks"')
    for event, groups in hooks.items():
        if not (objects(groups) and all(objects(group.get("hooks", [])) for group in groups)):
            raise ValueError(f'its hooks for {event!r:.80} must be a list such as [{{"hooks": [{{...}}]}}]')
    return settings
