import click

from app.cli.reach_store import reach_store
from app.settings import load_settings


@click.command("release")
def command() -> None:
    """Lift the hold. A run still waits until its comments have been read."""
    with reach_store(load_settings()) as store:
        progress = store.server.progress()
        store.server.release()
        unread = [record.name for record in store.reads.held_repositories()]
    if progress.hold:
        click.echo("The hold is lifted.")
    elif progress.is_new:
        click.echo("The store counts as new, and runs no longer wait for GitHub's delivery log.")
    else:
        click.echo("Nothing was on hold.")
    if unread:
        click.echo(
            f"Runs in {', '.join(unread)} answer `syncing` until their comments have been read, "
            "since one may be a stop. If that lasts, `steersman-server doctor` says why."
        )
