"""Linking people to Telegram, for a server without the web inbox."""

import asyncio

import click

from app.cli.errors import Misconfigured, Unreachable
from app.cli.reach_store import reach_store
from app.github.client import GitHub
from app.github.credentials import Credentials
from app.github.errors import GitHubError, Refused
from app.notify.links import Links
from app.settings import Settings, load_settings
from app.store.store import Store


@click.group("telegram")
def command() -> None:
    """Link and unlink people's Telegram accounts."""


def _connect() -> tuple[Settings, Store]:
    settings = load_settings()
    return settings, click.get_current_context().with_resource(reach_store(settings))


def _login(_context: click.Context, _parameter: click.Parameter, typed: str) -> str:
    return typed.strip().removeprefix("@").lower()


@command.command()
@click.argument("login", callback=_login)
def link(login: str) -> None:
    """Print a code that lets one Telegram account act as LOGIN."""
    settings, store = _connect()
    if settings.telegram_token is None:
        raise Misconfigured("Telegram is off. Set STEERSMAN_TELEGRAM_TOKEN to a token from @BotFather.")
    if login not in store.directory.rosters.spell_out(settings.everyone_listed):
        raise click.ClickException(
            f"{login!r} may not steer. Add the login to STEERSMAN_AUTHORIZED_USERS first."
        )
    try:
        user_id = store.directory.known_id(login) or asyncio.run(_account_id(settings, login))
    except GitHubError as error:
        raise Unreachable(f"The account cannot be looked up. {error}") from None
    code = Links(store.chats, store.notices).new_code(login, user_id)
    click.echo(f"Give this to {login} alone. It works once, for ten minutes, and ends any earlier code.")
    if code.url:
        click.echo(f"Open: {code.url}")
    click.echo(f"{'Or send' if code.url else 'Send'} the bot: /start {code.code}")


@command.command()
@click.argument("login", callback=_login)
def unlink(login: str) -> None:
    """Stop LOGIN's notices, and their Telegram account from acting. An unused code ends too."""
    _, store = _connect()
    was_linked = Links(store.chats, store.notices).unlink(login)
    click.echo(f"Unlinked {login}." if was_linked else f"{login} was not linked.")


async def _account_id(settings: Settings, login: str) -> int:
    """A permission names the account, whatever its rights, so any of the App's repositories will do."""
    async with GitHub(Credentials(settings)) as github:
        for installation in (await github.read("/app/installations")).data:
            if installation.get("suspended_at"):
                continue
            id_ = installation["id"]
            listed = await github.read("/installation/repositories?per_page=1", installation=id_)
            for repository in listed.data["repositories"]:
                path = f"/repos/{repository['full_name']}/collaborators/{login}/permission"
                try:
                    return int((await github.read(path, installation=id_)).data["user"]["id"])
                except Refused:
                    raise click.ClickException(
                        f"GitHub knows no account {login}. Check the spelling."
                    ) from None
    raise click.ClickException("The App is installed on no repository yet. Install it first.")
