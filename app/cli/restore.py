from pathlib import Path

import click

from app.cli.reach_store import reach_store
from app.core.messages import clock
from app.core.text.units import counted
from app.service.startup import explain_hold
from app.settings import load_settings
from app.store.backup import StoreNotEmpty, restore
from app.store.backup_file import BadBackup, read_backup


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Throw away what the store holds now.")
def command(file: Path, replace: bool) -> None:
    """Fill the store from a backup, with every run on hold."""
    try:
        backup = read_backup(file)
    except BadBackup as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"{file} cannot be read: {error.strerror}.") from None
    settings = load_settings()
    with reach_store(settings, create=True, replace=replace) as store:
        try:
            restore(settings.redis_url, backup, replace=replace)
        except StoreNotEmpty:
            raise click.ClickException(
                "The store already holds issues or tokens. Back it up, then add --replace to throw them away."
            ) from None
        tokens = sorted(record.name for record in store.tokens.all().values())
    issues = counted(backup.issues, "issue")
    click.echo(
        f"Restored {issues} as of {clock(backup.taken_at)}. The server fetches later comments from GitHub."
    )
    if tokens:
        click.echo(f"These tokens work, even if they were revoked since: {', '.join(tokens)}.")
    click.echo(explain_hold("restored"))
