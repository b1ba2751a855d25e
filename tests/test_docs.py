"""The manual's links lead somewhere, and its commands, options and keys are those of the code."""

import contextlib
import io
import re
from functools import cache
from pathlib import Path

import click
import pytest

from app.cli.main import main as server
from steersman import cli as client
from steersman.runner import pipeline

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for pattern in ("*.md", "docs/*.md", "client/*.md", "action/*.md", "examples/**/*.md")
    for path in ROOT.glob(pattern)
}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def anchors(text):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", PAGES[page])):
        name, _, anchor = link.partition("#")
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def commands_shown(program):
    """Each command line of the manual, as its command and the rest."""
    for text in PAGES.values():
        spans = re.findall(r"`([^`\n]+)`", FENCE.sub("", text))
        scripts = [code for language, code in FENCE.findall(text) if language == "sh"]
        for code in spans + scripts:
            yield from re.findall(rf"(?:^|\(|bin/){program} ([a-z]+)(.*)", code, re.MULTILINE)


@cache
def client_options(name):
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        client.main([name, "--help"])
    return set(OPTION.findall(shown.getvalue()))


def server_options(command):
    inner = command.commands.values() if isinstance(command, click.Group) else ()
    own = {
        option
        for each in command.params
        if isinstance(each, click.Option) and not each.hidden
        for option in each.opts
    }
    return own.union(*map(server_options, inner))


def first_column(page, heading):
    section = PAGES[page].partition(f"## {heading}\n")[2].partition("\n## ")[0]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    return re.findall(r"`([^`]+)`", " ".join(re.findall(r"^\| (.+?) \| ", table, re.MULTILINE)))


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path.read_text()), path


def test_the_readme_leads_to_every_page():
    assert set(ROOT.resolve().glob("docs/*.md")) <= {path for path, _ in links("README.md")}


def test_the_manual_shows_each_server_command_and_option_and_no_other():
    shown = {"setup": set(OPTION.findall(" ".join(first_column("docs/install.md", "Creating the App"))))}
    for name, rest in commands_shown("steersman-server"):
        shown.setdefault(name, set()).update(OPTION.findall(rest))
    context = click.Context(server)

    declared = {
        name: server_options(server.get_command(context, name)) for name in server.list_commands(context)
    }

    assert shown == declared


def test_each_client_command_line_in_the_manual_uses_real_options():
    lines = list(commands_shown("steersman"))

    assert {"run", "work", "next"} <= {name for name, _ in lines} <= set(client.COMMANDS)
    for name, rest in lines:
        assert set(OPTION.findall(rest)) <= client_options(name), rest


@pytest.mark.parametrize("page", ["README.md", "docs/check.md", "docs/pipelines.md", "docs/workspaces.md"])
def test_the_pipeline_file_on_a_page_is_valid(page, tmp_path):
    (text,) = (code for language, code in FENCE.findall(PAGES[page]) if language == "toml")
    (tmp_path / "steersman.toml").write_text(text)

    assert "plan" in pipeline.load(tmp_path / "steersman.toml").ways


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/design.md"])
def test_the_files_that_a_maintainer_is_sent_to_exist(page):
    named = re.findall(r"`((?:app|workers|client|sandbox|tests|docs|script)/[\w./-]*)", PAGES[page])

    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []
