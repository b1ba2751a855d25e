"""A signal at each step. `--if-missing` is how `script/server` comes back."""

import os
import pty
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM

import psutil
import pytest

from app.cli.setup.conversion import is_answer_kept
from tests.cli.setup.visiting import assert_works, begin, finish, link, saved
from tests.cli.shell import CHECKOUT, eventually

pytestmark = pytest.mark.slow
every_signal = pytest.mark.parametrize(
    "number", [SIGINT, SIGTERM, SIGHUP, SIGKILL], ids=lambda each: each.name
)
# Set-up has one handler for all the signals that can be caught.
caught_or_not = pytest.mark.parametrize("number", [SIGINT, SIGKILL], ids=lambda each: each.name)


def stop(setup, number, says="Set-up is not finished"):
    setup.send_signal(number)
    assert setup.wait(60) == (-number if number == SIGKILL else 128 + number)
    assert number == SIGKILL or (says in setup.output and "To go on from here, run" in setup.output)


def resume(shell):
    setup = shell.start("steersman-server", "setup", "--if-missing")
    return setup, link(setup)


@every_signal
def test_at_the_terminals_questions(shell, github, number):
    keyboard, terminal = pty.openpty()
    setup = shell.start("steersman-server", "setup", stdin=terminal)
    setup.expect("Organisation that owns")
    setup.send_signal(number)
    os.write(keyboard, b"\n")  # Python misses a signal that comes just before it starts to read
    assert setup.wait(60) != 0
    os.close(keyboard)
    os.close(terminal)

    assert number != SIGINT or "Nothing was created" in setup.output
    assert not shell.data_dir.exists()


@caught_or_not
def test_at_the_first_page_the_answers_and_the_open_tab_last(shell, github, number):
    setup, browser = begin(shell, "--org", "acme")
    stop(setup, number, "no App has been saved")

    setup, _ = resume(shell)
    assert "Only members of acme" in browser.open(browser.url).text
    finish(shell, github, setup, browser.choose().submit())


@caught_or_not
def test_on_githubs_form_the_tab_still_leads_back(shell, github, number):
    setup, browser = begin(shell)
    browser.choose("Other people too")
    stop(setup, number)

    setup, _ = resume(shell)
    finish(shell, github, setup, browser.submit(login="maya"))
    assert list(saved(shell).owners) == ["maya"]


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP], ids=lambda each: each.name)
def test_while_github_answers_the_key_is_waited_for(shell, github, slow_conversion, number):
    setup, browser = begin(shell, **slow_conversion.variables)
    with ThreadPoolExecutor() as tab:
        tab.submit(browser.choose().submit, login="maya")
        eventually(slow_conversion.spent.is_set)
        setup.send_signal(number)
        setup.expect("Waiting for GitHub's answer")
        setup.send_signal(number)
        slow_conversion.release.set()
        assert setup.wait(60) == 128 + number
    assert "you have not said who may steer" in setup.output

    setup, url = resume(shell)
    finish(shell, github, setup, browser.open(url))


@pytest.mark.parametrize("is_back_first", [False, True])
def test_killed_while_github_answers_the_key_is_kept(shell, github, slow_conversion, is_back_first):
    setup, browser = begin(shell, **slow_conversion.variables)
    with ThreadPoolExecutor() as tab:
        tab.submit(browser.choose().submit, login="maya")
        eventually(slow_conversion.spent.is_set)
        os.killpg(setup.pid, SIGKILL)
        setup.wait(60)

    if not is_back_first:
        slow_conversion.release.set()
        eventually(lambda: is_answer_kept(shell.data_dir))
        assert (shell.data_dir / "setup-answer.json").stat().st_mode & 0o777 == 0o600
    setup = shell.start("steersman-server", "setup", "--if-missing")
    setup.expect("Going on")
    slow_conversion.release.set()

    finish(shell, github, setup, browser.open(link(setup)))
    assert github.call_count("POST", "conversions") == 1
    assert not (shell.data_dir / "setup-answer.json").exists()


def test_after_a_power_cut_while_github_answers_it_says_that_the_key_is_gone(shell, github, slow_conversion):
    setup, browser = begin(shell, **slow_conversion.variables)
    with ThreadPoolExecutor() as tab:
        tab.submit(browser.choose().submit, login="maya")
        eventually(slow_conversion.spent.is_set)
        (asking,) = psutil.Process(setup.pid).children()
        stop(setup, SIGKILL)
        asking.kill()

    setup, url = resume(shell)
    assert f"Delete that App at {github.url}/settings/apps, and create another" in setup.output
    assert "Delete that App" in browser.open(url).text
    finish(shell, github, setup, browser.choose().submit(login="maya"))


@caught_or_not
def test_after_a_failed_conversion_the_code_is_tried_again(shell, github, number):
    setup, browser = begin(shell)
    github.fail(502, method="POST", path="conversions")
    browser.choose("Other people too").submit(login="maya")
    stop(setup, number, "key has not arrived")
    assert "other options" in shell.run("steersman-server", "setup", "--org", "acme").output

    setup, url = resume(shell)
    assert list(saved(shell).owners) == ["maya"]
    finish(shell, github, setup, browser.open(url))


def test_a_key_that_the_disk_refused_is_saved_on_the_way_out(shell, github):
    setup, browser = begin(shell)
    (shell.data_dir / "app.env").mkdir()
    browser.choose().submit(login="maya")
    (shell.data_dir / "app.env").rmdir()
    stop(setup, SIGINT, "you have not said who may steer")

    assert_works(shell, github, listed=())


def test_a_key_that_the_disk_refuses_at_the_return_is_kept_until_the_next(shell, github):
    setup, browser = begin(shell)
    github.fail(502, method="POST", path="conversions")
    browser.choose().submit(login="maya")
    stop(setup, SIGKILL)
    (shell.data_dir / "app.env").mkdir()

    setup, url = resume(shell)
    assert "Leave setup running" in browser.open(url).text
    setup.send_signal(SIGINT)
    setup.wait(60)
    assert "the App's key is kept" in setup.output

    (shell.data_dir / "app.env").rmdir()
    setup, url = resume(shell)
    finish(shell, github, setup, browser.open(url))


def test_a_key_that_no_file_holds_is_told_to_be_lost(shell, github):
    setup, browser = begin(shell)
    (shell.data_dir / "app.env").mkdir()
    browser.choose().submit(login="maya")
    (shell.data_dir / "setup-answer.json").write_text("")  # as a full disk leaves it

    setup.send_signal(SIGINT)
    setup.wait(60)
    assert f"and is lost. Delete that App at {github.url}/settings/apps" in setup.output


@every_signal
def test_at_who_may_steer(shell, github, number):
    setup, browser = begin(shell)
    browser.choose().submit(login="maya")
    stop(setup, number, "you have not said who may steer")

    setup, _ = resume(shell)
    finish(shell, github, setup, browser)


def test_before_the_installation_the_last_words_are_repeated_until_there_is_one(shell, github):
    setup, browser = begin(shell)
    finish(shell, github, setup, browser.choose().submit(login="maya"))

    again = shell.run("steersman-server", "setup", "--if-missing")
    assert again.returncode == 0
    assert f"Install it on your repositories: {browser.url}" in again.output

    github.add_repo("maya/site")
    assert shell.run("steersman-server", "setup", "--if-missing").output == ""
    assert [path.name for path in shell.data_dir.iterdir()] == ["app.env"]


def test_an_app_that_an_older_version_left_without_a_list_is_finished(shell, github):
    shell.data_dir.mkdir(parents=True)
    variables = github.environment() | {"STEERSMAN_AUTHORIZED_USERS": ""}
    (shell.data_dir / "app.env").write_text("".join(f'{name}="{text}"\n' for name, text in variables.items()))
    github.fail(404, path="/app$")
    assert "If the App has been deleted" in shell.run("steersman-server", "setup").output

    setup, browser = begin(shell)
    finish(shell, github, setup, browser)


def test_a_list_that_was_written_by_hand_meanwhile_lets_the_server_start(shell):
    setup, browser = begin(shell)
    browser.choose().submit(login="maya")
    stop(setup, SIGINT)
    (shell.data_dir / "steersman.toml").write_text('[defaults]\nauthorized_users = ["sam"]')

    again = shell.run("steersman-server", "setup", "--if-missing")
    assert (again.returncode, "Who may steer: sam" in again.output) == (0, True)


def test_an_interrupted_replacement_leaves_an_app_that_works_and_makes_no_third(shell, github):
    setup, browser = begin(shell)
    finish(shell, github, setup, browser.choose().submit(login="maya"))
    stop(begin(shell, "--replace")[0], SIGINT)
    assert "replacement is not finished" in shell.run("steersman-server", "setup", "--if-missing").output
    assert_works(shell, github)

    setup, browser = begin(shell)
    browser.choose().submit(login="maya")
    stop(setup, SIGKILL)
    assert_works(shell, github)

    finish(shell, github, *begin(shell, "--replace"))
    assert github.call_count("POST", "conversions") == 2


def test_other_options_or_starting_over_end_the_old_tabs(shell):
    setup, old = begin(shell, "--org", "acme")
    old.choose()
    stop(setup, SIGINT)
    setup, browser = begin(shell, "--org", "other")
    assert "Only members of other" in browser.text
    assert "does not belong to this setup" in old.submit().text
    stop(setup, SIGINT)

    (shell.data_dir / "setup.json").write_text("{")
    assert "--start-over" in shell.run("steersman-server", "setup").output
    assert "Only me\n" in begin(shell, "--start-over")[1].text


def script_server(folder):
    """A copy, so that it reads no .env of this checkout and installs nothing."""
    (scripts := folder / "script").mkdir()
    (scripts / "bootstrap").symlink_to(shutil.which("true"))
    return shutil.copy(CHECKOUT / "script/server", scripts)


@pytest.mark.parametrize(
    ("typed", "run"),
    [
        ("", ["setup --if-missing", "up --workers 1"]),
        ("--workers 2", ["setup --if-missing", "up --workers 2"]),
        ("--org acme --workers=3 --start-over", ["setup --org acme --start-over", "up --workers 3"]),
        ("--org acme --help", ["setup --help", "", "up --help"]),
    ],
)
def test_script_server_gives_each_option_to_the_command_that_has_it(tmp_path, typed, run):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (program := tmp_path / ".venv/bin/steersman-server").write_text('#!/bin/sh\necho "$*"')
    program.chmod(0o755)

    assert subprocess.check_output([script_server(tmp_path), *typed.split()], text=True).splitlines() == run


def test_script_server_finishes_the_set_up_before_it_serves(shell, github):
    setup, browser = begin(shell)
    browser.choose().submit(login="maya")
    stop(setup, SIGINT)

    (shell.home / ".venv").symlink_to(sys.prefix)
    server = shell.start(script_server(shell.home))
    assert browser.open(link(server)).submit(logins="maya").url.endswith("/installations/new")
    eventually(shell.is_ready, lambda: server.output)
    assert_works(shell, github)
    # Nobody has copied a token or an address.
    assert shell.run("steersman", "queue").returncode == 0
