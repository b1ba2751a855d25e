import click

from app.cli.reach_store import reach_store
from app.service.startup import explain_hold
from app.settings import load_settings


@click.command("hold")
def command() -> None:
    """Stop every run at its next transition or checkpoint."""
    with reach_store(load_settings()) as store:
        server = store.server
        if reason := server.progress().hold:
            click.echo(explain_hold(reason))
        else:
            server.hold("operator")
            click.echo(
                "Every run is on hold. Directives are still taken. `steersman-server release` lifts it."
            )
