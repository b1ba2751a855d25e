"""What `setup` is told in the terminal: by options, or by its questions."""

import ipaddress
import sys
from collections.abc import Callable
from typing import Self
from urllib.parse import urlsplit

import click
from pydantic import BaseModel

from app.cli.errors import Misconfigured
from app.settings import Site, values

_LOCAL_ENDINGS = (".local", ".internal", ".home.arpa")


def _checked(read: Callable[[str], str]) -> Callable[[str], str]:
    def check(typed: str) -> str:
        try:
            return read(typed.strip()) if typed.strip() else ""
        except ValueError as error:
            raise click.BadParameter(f"That {error}.") from None

    return check


def _is_githubs_own(host: str) -> bool:
    return host in ("github.com", "api.github.com") or host.endswith(".ghe.com")


def _api_url(typed: str) -> str:
    url = urlsplit(values.web_url(typed))
    host = str(url.hostname).removeprefix("www.").removeprefix("api.")
    return f"https://api.{host}" if _is_githubs_own(host) else f"{url.scheme}://{url.netloc}/api/v3"


PUBLIC_URL = _checked(values.public_url)
ORGANIZATION = _checked(values.shaped(r"[A-Za-z0-9_-]+", "is not an organisation's name, such as acme"))
ENTERPRISE = _checked(_api_url)


def can_deliver(api_url: str, public_url: str) -> bool:
    """GitHub refuses to create an App whose webhook it cannot reach. An Enterprise Server may share our network."""
    github, host = (str(urlsplit(url).hostname).removesuffix(".") for url in (api_url, public_url))
    try:
        address = ipaddress.ip_address(host)
        is_here, is_private = address.is_loopback or address.is_unspecified, not address.is_global
    except ValueError:
        is_here = f".{host}".endswith(".localhost")
        is_private = "." not in host or host.endswith(_LOCAL_ENDINGS)
    return host == github or not (is_here or (is_private and _is_githubs_own(github)))


class Answers(BaseModel):
    """An empty text means none, and None that nothing has been said."""

    organization: str | None = None
    public_url: str | None = None
    api_url: str | None = None
    wake_actions: bool | None = None

    def contradict(self, earlier: Self) -> bool:
        return any(said is not None and said != (getattr(earlier, name) or "") for name, said in self)

    def completed(self, site: Site) -> "Answers":
        """With the rest taken from the settings, or asked for if there is a terminal."""
        api_url = self.api_url or site.github_api_url

        def reachable(typed: str) -> str:
            url = PUBLIC_URL(typed)
            if url and not can_deliver(api_url, url):
                raise click.BadParameter(
                    f"GitHub cannot reach {url}, and would refuse the App. "
                    "Give a public address, such as a tunnel's, or none: Steersman then fetches comments."
                )
            return url

        organization = self.organization
        public_url = site.public_url if self.public_url is None else self.public_url
        try:
            reachable(public_url or "")
        except click.BadParameter as error:
            source = "STEERSMAN_PUBLIC_URL" if self.public_url is None else "--public-url"
            raise Misconfigured(f"{source}: {error.message}") from None
        if organization is None:
            organization = _ask(
                "Organisation that owns your repositories (Enter for your own account)", ORGANIZATION
            )
        if public_url is None:
            public_url = _ask("Public URL of this server (Enter for none: slower, but it works)", reachable)
        return Answers(
            organization=organization, public_url=public_url, api_url=api_url, wake_actions=self.wake_actions
        )

    def applied_to(self, site: Site) -> Site:
        api_url = self.api_url or site.github_api_url
        return site.model_copy(update={"public_url": self.public_url or None, "github_api_url": api_url})


def _ask(question: str, read: Callable[[str], str]) -> str:
    if not sys.stdin.isatty():
        return ""
    try:
        answer: str = click.prompt(question, default="", show_default=False, value_proc=read)
    except click.Abort:
        raise click.ClickException("Nothing was created. Run the same command again to begin.") from None
    return answer
