"""The file in which `setup` keeps the App."""

import os
import re
import secrets
import tempfile
import time
from pathlib import Path

from app.cli.errors import Misconfigured
from app.cli.setup.registration import CreatedApp
from app.settings import Site
from app.settings.files import SAVED_APP

HEADING = "# Written by `steersman-server setup`. Keep it secret. The environment and .env override it.\n"
POLLING_SECONDS = 10  # with no public URL, this is how late an /abort can be


class SavedApp:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.path = site.data_dir / SAVED_APP
        self.api_token = site.api_token.get_secret_value() if site.api_token else secrets.token_hex(32)
        self.former: Path | None = None
        self._variables: dict[str, str] = {}

    def check_writable(self) -> None:
        """GitHub hands the key over once, so find out beforehand."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            tempfile.TemporaryFile(dir=self.path.parent).close()
        except OSError as error:
            raise Misconfigured(
                f"{self.path.parent} cannot be written: {error.strerror}. "
                "Set STEERSMAN_DATA_DIR to a folder of yours."
            ) from None

    def save_app(self, app: CreatedApp) -> None:
        if self.path.exists():
            self.former = self.path.rename(self.path.with_name(f"{SAVED_APP}.until-{time.time_ns()}"))
        self._save(
            APP_ID=str(app.id),
            PRIVATE_KEY=app.pem,
            WEBHOOK_SECRET=app.webhook_secret or secrets.token_hex(32),
            CLIENT_ID=app.client_id,
            CLIENT_SECRET=app.client_secret,
            GITHUB_API_URL=self.site.github_api_url,
            PUBLIC_URL=self.site.public_url or "",
            CATCH_UP_SECONDS="" if self.site.public_url else str(POLLING_SECONDS),
            API_TOKEN=self.api_token,
            AUTHORIZED_USERS="",
        )

    def save_allowlist(self, logins: frozenset[str]) -> None:
        self._save(AUTHORIZED_USERS=",".join(sorted(logins)))

    def _save(self, **variables: str) -> None:
        self._variables |= variables
        lines = (f"STEERSMAN_{name}={_quoted(value)}\n" for name, value in self._variables.items())
        # A temporary file is its owner's alone from the start.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self.path.parent, delete=False) as file:
            file.writelines([HEADING, *lines])
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self.path)


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w.,:/-]*", value):
        return value
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
