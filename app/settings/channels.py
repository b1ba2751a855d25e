"""Shared channels, as the settings file describes them. A channel's URL is a secret."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr, StringConstraints

from app.core.model.policy import Strict
from app.settings.values import repository

ChannelName = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]


def _url(typed: SecretStr) -> SecretStr:
    url = typed.get_secret_value().strip()
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}://.*", url):
        raise ValueError('is not an Apprise URL. Write it like "ntfys://HOST/TOPIC"')
    return SecretStr(url)


def _repositories(typed: str) -> str:
    if not (name := "*" if typed.strip() == "*" else repository(typed)):
        raise ValueError('has an entry that is not a repository. Write "acme/api", "acme/*" or "*"')
    return name


class Channel(Strict):
    url: Annotated[SecretStr, AfterValidator(_url)]
    repositories: frozenset[Annotated[str, AfterValidator(_repositories)]] = Field(min_length=1)

    @property
    def scheme(self) -> str:
        return self.url.get_secret_value().partition(":")[0].lower()

    def covers(self, names: tuple[str, ...]) -> bool:
        """`names` are a repository's current name and its former ones. Only its present owner's `*` counts."""
        return not self.repositories.isdisjoint(("*", f"{names[0].partition('/')[0]}/*", *names))
