"""How a command fails: one line, and an exit code that tells a supervisor whether to try again."""

import os
from pathlib import Path

import click

from app.cli.disk import full_disk


class Misconfigured(click.ClickException):
    exit_code = os.EX_CONFIG


class Unreachable(click.ClickException):
    exit_code = os.EX_UNAVAILABLE


def unusable(folder: Path, otherwise: str) -> click.ClickException:
    """A full disk is no mistake in the settings: it is worth trying again."""
    return Unreachable(fault) if (fault := full_disk(folder)) else Misconfigured(otherwise)
