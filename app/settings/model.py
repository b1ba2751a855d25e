"""Every variable, declared once. A field's alias is its variable."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from pydantic import BaseModel, ConfigDict, Field, SecretStr
from pydantic import BeforeValidator as Read

from app.core.model.holds import Absence
from app.core.model.inputs import Repository
from app.core.model.policy import Policy
from app.settings import values
from app.settings.errors import SettingsError
from app.settings.files import store_url
from app.settings.owners import owner_pairs
from app.settings.rulebook import Rulebook
from app.settings.safeguards import ALLOWLIST, ENABLED, OWNERS, Safeguards

AppId = Annotated[str, Read(values.shaped(r"[0-9]+", "is not a number. Copy the App ID from the App's page"))]
Token = Annotated[
    SecretStr, Read(values.shaped(r"[!-~]+", "has a space or a character outside ASCII. Copy it again"))
]
BotToken = Annotated[
    SecretStr,
    Read(values.shaped(r"[0-9]+:[A-Za-z0-9_-]+", "is not a bot's token. Copy all of it from @BotFather")),
]
Count = Annotated[int, Read(values.count)]
WebUrl = Annotated[str, Read(values.web_url)]
FilePath = Annotated[Path, Read(values.path)]

# Like the settings file, these variables may change while the server runs.
FOLLOWED = ("authorized_users", "owners", "directives_per_minute")


class Site(BaseModel):
    """What is known before there is an App."""

    model_config = ConfigDict(
        frozen=True,
        arbitrary_types_allowed=True,
        hide_input_in_errors=True,
        defer_build=True,
        alias_generator=lambda field: f"STEERSMAN_{field.upper()}",
    )

    data_dir: FilePath
    host: str = "127.0.0.1"
    port: int = Field(8080, alias="PORT", ge=1, le=65535)
    public_url: Annotated[str, Read(values.public_url)] | None = None
    github_api_url: Annotated[str, Read(values.github_api_url)] = "https://api.github.com"
    authorized_users: Annotated[frozenset[str], Read(values.logins)] = frozenset()
    # The logins and ids of the accounts whose installations are served. None means all.
    owners: Annotated[dict[str, int] | None, Read(owner_pairs)] = None
    api_token: Token | None = None

    @property
    def github_web_url(self) -> str:
        url = urlsplit(self.github_api_url)
        if url.path.endswith("/api/v3"):
            return self.github_api_url.removesuffix("/api/v3")
        return url._replace(netloc=url.netloc.removeprefix("api.")).geturl()

    @property
    def local_url(self) -> str:
        """Where a browser or an orchestrator on this machine finds the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


class Settings(Site):
    app_id: AppId
    private_key: Annotated[RSAPrivateKey, Read(values.rsa_key)] = Field(repr=False)
    webhook_secret: SecretStr
    webhook_secret_old: SecretStr | None = None
    client_id: str | None = None
    client_secret: Token | None = None

    enabled: bool = True
    directives_per_minute: Count = Field(30, ge=0)
    github_writes_per_minute: Count = Field(80, ge=0)
    github_writes_per_hour: Count = Field(500, ge=0)
    catch_up_seconds: float = Field(60, gt=0, le=86400)

    outside_store_url: Annotated[str, Read(values.redis_url)] | None = Field(
        None, alias="REDIS_URL", repr=False
    )
    redis_verify_certificate: bool = True
    settings_file: FilePath | None = None

    telegram_token: BotToken | None = None
    telegram_api_url: WebUrl = "https://api.telegram.org"
    telegram_messages_per_minute: Count = Field(60, ge=0)
    remind_after_minutes: float | None = Field(None, gt=0, le=525_600)

    @property
    def telegram_bot_id(self) -> str:
        """The part of the token that is no secret."""
        return self.telegram_token.get_secret_value().partition(":")[0] if self.telegram_token else ""

    @property
    def has_inbox(self) -> bool:
        """The web inbox signs people in through the App."""
        return bool(self.client_id and self.client_secret)

    def run_page(self, repository: str, number: int) -> str | None:
        """The run in the inbox, if the inbox is on and has a public address."""
        return f"{self.public_url}/runs/{repository}/{number}" if self.public_url and self.has_inbox else None

    @property
    def sends_notices(self) -> bool:
        return self.telegram_token is not None or bool(self.rulebook.channels)

    @cached_property
    def webhook_secrets(self) -> tuple[str, ...]:
        return tuple(s.get_secret_value() for s in (self.webhook_secret, self.webhook_secret_old) if s)

    @property
    def has_private_store(self) -> bool:
        return self.outside_store_url is None

    @property
    def redis_url(self) -> str:
        """With every option in it, so that all clients connect alike."""
        url = self.outside_store_url or store_url(self.data_dir)
        if self.redis_verify_certificate or (parts := urlsplit(url)).scheme != "rediss":
            return url
        return parts._replace(query=f"ssl_cert_reqs=none&{parts.query}".removesuffix("&")).geturl()

    @property
    def rulebook_path(self) -> Path:
        return self.settings_file or self.data_dir / "steersman.toml"

    @cached_property
    def rulebook(self) -> Rulebook:
        base = Policy(
            authorized_users=self.authorized_users, directives_per_minute=self.directives_per_minute
        )
        read = Rulebook.read if self.settings_file else Rulebook.read_if_present
        return read(self.rulebook_path, base)

    @cached_property
    def digest(self) -> str:
        """Equal in processes that go by the same rules."""
        stated = (sorted(self.authorized_users), self.owners, self.directives_per_minute)
        return hashlib.sha256(repr((self.rulebook.text, stated)).encode()).hexdigest()

    @cached_property
    def safeguards(self) -> Safeguards:
        """None, unless `note_places` has said where the variables come from."""
        return Safeguards({}, [])

    def note_places(self, places: list[tuple[str, set[str]]]) -> None:
        admitted = {ENABLED: None if self.enabled else frozenset[str](), ALLOWLIST: self.authorized_users}
        admitted[OWNERS] = frozenset(map(str, (self.owners or {}).values())) or None
        vars(self)["safeguards"] = Safeguards(admitted, places)

    def refuse_lost_rules(self, *, had_rules: bool) -> None:
        """A full disk or a missing mount leaves no file or an empty one, which would open every gate."""
        if had_rules and self.rulebook.is_blank:
            raise SettingsError(
                f"{self.rulebook_path} is empty or gone, and this server had rules. "
                "Put it back. To do without them, write just [defaults] in it."
            )

    def adopt(self, edited: "Settings") -> None:
        """The one change that settings undergo. So keep nothing from the rulebook beyond a request or a job."""
        derived = ("rulebook", "digest", "safeguards")
        vars(self).update({name: getattr(edited, name) for name in (*FOLLOWED, *derived)})

    def policy_for(self, names: tuple[str, ...]) -> Policy:
        """`names` are a repository's lower-case full names: the current one, then the former ones."""
        return self.rulebook.policy_for(names)

    def serves(self, account_id: int | None) -> bool:
        return self.owners is None or account_id in self.owners.values()

    def absence(self, repository: Repository) -> Absence | None:
        """Why the repository's comments do not reach us, if they do not."""
        if repository.owner and not self.serves(repository.owner):
            return "unserved"
        return "removed" if repository.removed else "suspended" if repository.suspended else None

    def shows(self, repository: Repository) -> bool:
        """Whether its runs appear in queues, notices and the inbox."""
        return self.absence(repository) in (None, "suspended")

    @property
    def everyone_listed(self) -> frozenset[str]:
        return self.rulebook.everyone_listed
