import asyncio
import re

import click

from app.cli.errors import Unreachable
from app.cli.reach_store import reach_store
from app.core.messages import clock
from app.github.client import GitHub
from app.github.credentials import Credentials
from app.github.errors import GitHubError
from app.github.lookups import find_repository
from app.service.grants import create_token
from app.settings import Settings, load_settings

_NAME = re.compile(r"\w[\w.-]{0,63}")
# As it is written, or as its address is copied from the browser.
_REPOSITORY = re.compile(
    r"(?:https?://[^/]+/)?([\w-]{1,100}/(?!\.\.?/?$)[\w.-]{1,100}?)(?:\.git)?/?", re.ASCII
)


@click.group("tokens")
def command() -> None:
    """Create, list and revoke runners' tokens."""


@command.command("create")
@click.argument("name")
@click.option(
    "--repository",
    "typed",
    multiple=True,
    metavar="OWNER/NAME",
    help="Limit it to this one. May be repeated.",
)
def create(name: str, typed: tuple[str, ...]) -> None:
    """Print a new token, once. Only its hash is stored."""
    if not _NAME.fullmatch(name):
        raise click.BadParameter("use up to 64 letters, digits, dots and dashes.", param_hint="NAME")
    wanted = [_repository_name(each) for each in typed]
    settings = load_settings()
    with reach_store(settings, create=True) as store:
        if any(record.name == name for record in store.tokens.all().values()):
            raise click.ClickException(
                f"A token is already called {name}. Revoke it, or choose another name."
            )
        repositories = asyncio.run(_resolve(settings, wanted)) if wanted else None
        click.echo(create_token(store.tokens, name, repositories))
    click.echo(
        f"It covers {_coverage(repositories)}, and is not shown again. Use it as STEERSMAN_TOKEN.", err=True
    )


@command.command("list")
def list_() -> None:
    """Show each token's name, age and repositories."""
    settings = load_settings()
    with reach_store(settings) as store:
        records = sorted(store.tokens.all().values(), key=lambda record: record.name)
    width = max((len(record.name) for record in records), default=0)
    for record in records:
        click.echo(f"{record.name:{width}}  {clock(record.created_at)}  {_coverage(record.repositories)}")
    if not records:
        click.echo("No tokens are stored.", err=True)
    if settings.api_token:
        click.echo("STEERSMAN_API_TOKEN is set, and covers every repository.", err=True)


@command.command("revoke")
@click.argument("name")
def revoke(name: str) -> None:
    """End a token at once."""
    with reach_store(load_settings()) as store:
        if not store.tokens.revoke(name):
            raise click.ClickException(f"No token is called {name!r}. See `steersman-server tokens list`.")
    click.echo(f"Revoked {name}.")


def _repository_name(typed: str) -> str:
    if found := _REPOSITORY.fullmatch(typed.strip()):
        return found[1]
    raise click.BadParameter(
        f"{typed!r} is not a repository. Write it as acme/api.", param_hint="--repository"
    )


def _coverage(repositories: dict[int, str] | None) -> str:
    return "every repository" if repositories is None else ", ".join(sorted(repositories.values()))


async def _resolve(settings: Settings, names: list[str]) -> dict[int, str]:
    """To ids, so that a token follows a renamed repository and not whichever takes its name."""
    resolved = {}
    async with GitHub(Credentials(settings)) as github:
        for name in names:
            try:
                found = await find_repository(settings, github, name)
            except GitHubError as error:
                raise Unreachable(f"{name} cannot be looked up: {error}. No token was made.") from None
            if found is None:
                raise click.ClickException(
                    f"The App is not installed on {name}. Check the name and STEERSMAN_OWNERS, or install it."
                )
            resolved[found.id] = found.name
    return resolved
