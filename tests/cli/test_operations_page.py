import re
from pathlib import Path

import click

from app.cli.main import main

CHECKOUT = Path(__file__).parents[2]
PAGE = (CHECKOUT / "docs/operations.md").read_text()


def usages(command, words):
    """As the page's table writes them."""
    if isinstance(command, click.Group):
        for name, inner in command.commands.items():
            yield from usages(inner, [*words, name])
        return
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            words = [*words, parameter.name.upper()]
        else:
            words = [*words, f"[{' '.join(filter(None, [parameter.opts[0], parameter.metavar]))}]"]
    yield " ".join(words)


def test_the_table_gives_each_command_exactly_as_it_is_declared():
    names = ("doctor", "hold", "release", "tokens", "replay", "forget", "backup", "restore")
    context = click.Context(main)

    declared = [usage for name in names for usage in usages(main.get_command(context, name), [name])]

    assert re.findall(r"^\| `steersman-server ([^`]+)`", PAGE, re.MULTILINE) == declared


def test_every_command_that_a_message_recommends_exists():
    texts = [path.read_text() for path in CHECKOUT.glob("app/**/*.py")]

    named = {name for text in texts for name in re.findall(r"`steersman-server (\w+)", text)}

    assert {"release", "forget"} <= named <= set(main.list_commands(click.Context(main)))


def test_the_page_lists_exactly_the_metrics_that_are_served(stack):
    # A family with no samples is still announced, so none is missed here.
    served = re.findall(r"^# TYPE (\w+)", stack.call("GET", "/metrics").body.decode(), re.MULTILINE)

    assert set(re.findall(r"`(steersman_\w+)`", PAGE)) == set(served)
