"""The file in which `setup` keeps the App. People add lines to it, and those stay as they are."""

import io
import re
import secrets
import time
from pathlib import Path

from dotenv.parser import parse_stream

from app.cli.setup.conversion import CreatedApp
from app.private_file import write_privately
from app.settings import Site
from app.settings.files import SAVED_APP, is_absent, read_text, read_variables
from app.settings.loading import PREFIX
from app.settings.owners import owner_pairs

HEADING = "# Written by `steersman-server setup`. Keep it secret. The environment and .env override it.\n"
POLLING_SECONDS = "10"  # with no public URL, this is how late an /abort can be


class SavedApp:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / SAVED_APP
        self.former: Path | None = None

    def get(self, name: str) -> str | None:
        return read_variables(self.path).get(PREFIX + name, "").strip() or None

    def save_app(self, app: CreatedApp, site: Site, *, public: bool) -> None:
        if any(map(self.get, ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"))) and not self.former:
            former = self.path.with_name(f"{SAVED_APP}.until-{time.time_ns()}")
            write_privately(former, read_text(self.path))
            self.former = former
        changes = {
            "APP_ID": str(app.id),
            "PRIVATE_KEY": app.pem,
            "PRIVATE_KEY_PATH": None,
            "WEBHOOK_SECRET": app.webhook_secret or secrets.token_hex(32),
            "WEBHOOK_SECRET_OLD": None,
            "CLIENT_ID": app.client_id,
            "CLIENT_SECRET": app.client_secret,
            "GITHUB_API_URL": site.github_api_url,
            "PUBLIC_URL": site.public_url,
            "OWNERS": self._owners(app, site, public),
            "API_TOKEN": site.api_token.get_secret_value() if site.api_token else secrets.token_hex(32),
        }
        if self.get("CATCH_UP_SECONDS") in (None, POLLING_SECONDS):
            changes["CATCH_UP_SECONDS"] = None if site.public_url else POLLING_SECONDS
        # GitHub has the port in the App's callback address, and the client on this machine finds the server by it.
        self._change(changes, PORT=str(site.port))

    def _owners(self, app: CreatedApp, site: Site, public: bool) -> str | None:
        """Those who were served still are, unless their ids are another GitHub's."""
        same_github = self.get("GITHUB_API_URL") in (None, site.github_api_url)
        former = self.get("OWNERS") if same_github else None
        owners = owner_pairs(former or "*") or {}
        if (public or owners) and app.owner.login and app.owner.id:
            owners[app.owner.login.lower()] = app.owner.id
        return ",".join(f"{login}:{id_}" for login, id_ in owners.items()) or None

    def save_allowlist(self, logins: frozenset[str]) -> None:
        self._change({"AUTHORIZED_USERS": ",".join(sorted(logins))})

    def _change(self, changes: dict[str, str | None], **unprefixed: str) -> None:
        """None removes a variable."""
        named = {PREFIX + name: value for name, value in changes.items()} | unprefixed
        before = HEADING if is_absent(self.path) else read_text(self.path)
        kept = "".join(
            each.original.string for each in parse_stream(io.StringIO(before)) if each.key not in named
        )
        added = (f"{name}={_quoted(value)}" for name, value in named.items() if value is not None)
        write_privately(self.path, "\n".join([*([kept.removesuffix("\n")] if kept else []), *added, ""]))


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w.,:/@-]*", value):
        return value
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
