import time

import click

from app.cli.reach_store import reach_store
from app.settings import load_settings
from app.store.server import Progress, ServerState

CATCH_UP_TIMEOUT = 30


@click.command("release")
@click.option("--now", is_flag=True, help="Lift a hold even though missed comments have not been fetched.")
def command(now: bool) -> None:
    """Lift the hold, or stop waiting for a catch-up."""
    with reach_store(load_settings()) as store:
        server = store.server
        progress = server.progress() if now else _after_any_catch_up(server)
        if progress.hold and progress.catching_up and not now:
            why = progress.failure or "start the server, or let it finish"
            raise click.ClickException(
                f"The hold stays, because missed comments have not been fetched ({why}), and one may be a /pause. "
                "Try again then, or use `steersman-server release --now`."
            )
        server.release()
    if progress.hold:
        click.echo("The hold is lifted.")
    if progress.catching_up:
        click.echo("Runs no longer wait for the catch-up. A comment that was missed acts once it is fetched.")
    if not (progress.hold or progress.catching_up):
        click.echo("Nothing was on hold.")


def _after_any_catch_up(server: ServerState) -> Progress:
    deadline = time.monotonic() + CATCH_UP_TIMEOUT
    while (progress := server.progress()).hold and progress.catching_up:
        if progress.failures or not server.live_workers() or time.monotonic() > deadline:
            break
        time.sleep(0.1)
    return progress
