"""`steersman-server`. A command is one module with a click `command`, and one line here."""

from importlib import import_module

import click

from app.cli.errors import Misconfigured
from app.settings import SettingsError

COMMANDS = {
    "demo": "app.cli.demo.command",
    "setup": "app.cli.setup.command",
    "telegram": "app.cli.telegram",
    "up": "app.cli.up",
    "web": "app.cli.web",
    "worker": "app.cli.worker",
    "doctor": "app.cli.doctor.command",
    "hold": "app.cli.hold",
    "release": "app.cli.release",
    "tokens": "app.cli.tokens",
    "replay": "app.cli.replay",
    "forget": "app.cli.forget",
    "backup": "app.cli.backup",
    "restore": "app.cli.restore",
}


class Commands(click.Group):
    """Imports only the command that runs, so that no process carries another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise click.exceptions.NoSuchCommand(cmd_name, possibilities=COMMANDS, ctx=ctx)
        command: click.Command = import_module(COMMANDS[cmd_name]).command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            raise Misconfigured(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="steersman-server")
def main() -> None:
    """Steer long-running agent pipelines from GitHub issue comments."""
