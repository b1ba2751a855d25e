"""Exchanging GitHub's code for the App's key.

GitHub answers only once. So a process of its own, which outlives `setup`, asks and writes the answer down.
"""

import asyncio
import contextlib
import fcntl
import os
import subprocess
import sys
from pathlib import Path
from typing import Self
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError

from app.github.client import Host, Response, checked
from app.github.errors import GitHubError, Refused, Throttled
from app.github.registered_app import RegisteredApp

FILE = "setup-answer.json"


class CreatedApp(RegisteredApp):
    client_id: str
    client_secret: str = Field(repr=False)
    pem: str = Field(repr=False)
    webhook_secret: str | None = Field(None, repr=False)


class Conversion(BaseModel):
    """Once answered, it has an App, or a delay, or else its code is spent."""

    api_url: str
    code: str = Field(repr=False)
    app: CreatedApp | None = None
    delay: str | None = None  # why there is no key yet, while the code may still be good

    def answered(self, data_dir: Path) -> Self:
        with os.fdopen(os.open(data_dir / FILE, os.O_RDWR | os.O_CREAT, 0o600), "rb", buffering=0) as file:
            # The other process inherits the lock, so this also waits for that of a `setup` that was killed.
            fcntl.flock(file, fcntl.LOCK_EX)
            with contextlib.suppress(ValidationError):
                if (kept := self.model_validate_json(file.read())).code == self.code:
                    return kept
            asked = subprocess.run(
                [sys.executable, "-I", "-m", __name__, str(file.fileno())],
                input=self.model_dump_json().encode(),
                stdout=subprocess.PIPE,
                pass_fds=[file.fileno()],
                start_new_session=True,
                check=False,
            )
        try:
            return self.model_validate_json(asked.stdout)
        except ValidationError:
            return self.model_copy(update={"delay": "The process that asks for the App's key has failed."})

    def ask_github(self) -> None:
        async def convert() -> Response:
            async with Host(self.api_url) as github:
                return await github.send("POST", f"/app-manifests/{quote(self.code, safe='')}/conversions")

        try:
            self.app = CreatedApp.model_validate_json(checked(asyncio.run(convert())).body)
        except GitHubError as error:
            # GitHub gives a 422 for too many calls too, so only a 404 is final.
            if not (isinstance(error, Refused) and error.status == 404):
                self.delay = f"The App exists, but its key has not arrived. {str(error).rstrip('.')}."
                if isinstance(error, Throttled):
                    self.delay += f" It asks for a wait of {error.seconds or 60:.0f} s."
        except ValidationError:
            self.delay = f"{self.api_url} did not answer as GitHub does. Check STEERSMAN_GITHUB_API_URL."


def is_answer_kept(data_dir: Path) -> bool:
    try:
        return Conversion.model_validate_json((data_dir / FILE).read_bytes()).app is not None
    except (OSError, ValidationError):
        return False


def forget_answer(data_dir: Path) -> None:
    (data_dir / FILE).unlink(missing_ok=True)


def _ask_and_keep(file: int) -> None:
    conversion = Conversion.model_validate_json(sys.stdin.buffer.read())
    conversion.ask_github()
    answer = conversion.model_dump_json().encode()
    if conversion.app:
        with contextlib.suppress(OSError):  # if the disk refuses it, `setup` still gets it
            os.pwrite(file, answer, 0)
            os.ftruncate(file, len(answer))
            os.fsync(file)
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), answer)


if __name__ == "__main__":
    _ask_and_keep(int(sys.argv[1]))
