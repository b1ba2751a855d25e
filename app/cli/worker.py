import click

from app.cli.preflight import announce_surprises, check_store
from app.logs import configure_logging
from app.settings import load_settings


@click.command("worker")
@click.option("--quiet-start", is_flag=True, hidden=True, help="Leave start-up warnings to the web process.")
def command(quiet_start: bool) -> None:
    """Apply directives, and answer them on GitHub."""
    configure_logging()
    settings = load_settings()
    check_store(settings)
    if not quiet_start:
        announce_surprises(settings)

    from workers.pool import work

    work(settings)
