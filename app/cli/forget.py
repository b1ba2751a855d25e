import click
from pydantic import TypeAdapter, ValidationError

from app.cli.reach_store import reach_store
from app.core.model.policy import Login
from app.settings import load_settings


@click.command("forget")
@click.argument("login")
def command(login: str) -> None:
    """Untie a login from the account first seen with it.

    For a listed login that has rightly passed to another account.
    """
    try:
        login = TypeAdapter(Login).validate_python(login)
    except ValidationError:
        raise click.BadParameter(f"{login!r} is not a GitHub login.", param_hint="LOGIN") from None
    with reach_store(load_settings()) as store:
        if not store.directory.forget_person(login):
            raise click.ClickException(f"{login} is tied to no account. Check the spelling.")
    click.echo(f"The next account seen as {login} takes that login's place on the allowlist.")
