from pathlib import Path

import click

from app.cli.reach_store import reach_store
from app.core.text.units import counted
from app.settings import load_settings
from app.store.backup import take_backup
from app.store.backup_file import write_backup


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, readable=False, resolve_path=True, path_type=Path))
def command(file: Path) -> None:
    """Save the store to FILE, even while the server runs.

    The App's credentials and the settings file are not in it.
    """
    settings = load_settings()
    with reach_store(settings):
        backup = take_backup(settings.redis_url)
    try:
        # It is moved into place, which would replace a device or a pipe rather than write to it.
        if file.exists() and not file.is_file():
            raise click.ClickException(f"{file} is not an ordinary file. Name one, and copy it from there.")
        write_backup(backup, file)
    except OSError as error:
        raise click.ClickException(
            f"{file} cannot be written: {error.strerror}. Choose another place."
        ) from None
    click.echo(f"Saved {counted(backup.issues, 'issue')} to {file}.")
