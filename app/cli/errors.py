"""How a command fails: one line, and an exit code that tells a supervisor whether to try again."""

import os

import click


class Misconfigured(click.ClickException):
    exit_code = os.EX_CONFIG


class Unreachable(click.ClickException):
    exit_code = os.EX_UNAVAILABLE
