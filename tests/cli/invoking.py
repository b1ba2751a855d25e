import contextlib
import os
from unittest.mock import patch

from click.testing import CliRunner

from app.cli.main import main


def invoke(stack, *words, **variables):
    """`steersman-server` with a stack's settings, in this process, which saves starting Python each time."""
    with patch.dict(os.environ, stack.environment | variables, clear=True), contextlib.chdir(stack.directory):
        return CliRunner().invoke(main, words, catch_exceptions=False)


def succeeds(stack, *words):
    result = invoke(stack, *words)
    assert result.exit_code == 0, result.stderr
    return result.stdout.strip()


def refuses(stack, *words):
    result = invoke(stack, *words)
    assert result.exit_code != 0 and not result.stdout
    return result.stderr
