import click

from app.cli.reach_store import reach_store
from app.core.text.units import counted
from app.settings import load_settings


@click.command("replay")
@click.option("--discard", is_flag=True, help="Drop them for good, so that their issues move again.")
def command(discard: bool) -> None:
    """Try again the inputs that were set aside."""
    with reach_store(load_settings()) as store:
        count = store.intake.replay(discard=discard)
    inputs = counted(count, "input")
    if not count:
        click.echo("Nothing is set aside.")
    elif discard:
        click.echo(f"Dropped {inputs}. Ask the authors to comment again.")
    else:
        click.echo(
            f"Put {inputs} back, for the server to apply. `steersman-server doctor` shows any that fails again."
        )
