import json
import os
import shutil
import signal
import socket
import sys

import pytest

from app.cli.local_stack import free_port
from app.cli.private_store import PrivateStore
from tests.cli.shell import CHECKOUT, eventually, is_running


@pytest.fixture(autouse=True)
def app(shell, github):
    shell.variables |= github.environment() | {"STEERSMAN_AUTHORIZED_USERS": "maya"}


def events(process, event):
    lines = [json.loads(line) for line in process.output.splitlines(True) if line[0] + line[-1] == "{\n"]
    return [line for line in lines if line["event"] == event]


def pids(up):
    return {line["process"]: line["pid"] for line in events(up, "Started")}


def ready(shell, *words, **variables):
    process = shell.start(*words, **variables)
    eventually(shell.is_ready, lambda: process.output)
    return process


def assert_a_pause_is_accepted(shell, github):
    github.add_repo("acme/api", collaborators={"maya": "write"})
    github.deliver_to(f"{shell.url}/webhook")
    pause = github.comment(github.add_issue("acme/api"), "/pause", by="maya")
    assert github.wait_for_reaction(pause.id) == ["+1"]


def test_whatever_dies_is_restarted_and_ctrl_c_leaves_nothing(shell, github):
    (shell.home / "app").mkdir()
    (shell.home / "app/__init__.py").write_text("raise SystemExit('the wrong app')")
    up = ready(shell, "steersman-server", "up")

    for name, pid in pids(up).items():
        os.kill(pid, signal.SIGKILL)
        eventually(lambda name=name, pid=pid: pids(up)[name] != pid and shell.is_ready(), lambda: up.output)
    assert_a_pause_is_accepted(shell, github)

    os.killpg(up.pid, signal.SIGINT)
    assert up.wait(30) == 0
    stopped = [(line["process"], line["exit_code"]) for line in events(up, "Stopped")]
    assert stopped == [("web", 0), ("worker 1", 0), ("store", 0)]
    assert not any(is_running(line["pid"]) for line in events(up, "Started"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
def test_killing_the_supervisor_leaves_nothing(shell):
    up = ready(shell, "steersman-server", "up", "--workers", "2")
    assert list(pids(up)) == ["store", "web", "worker 1", "worker 2"]
    up.kill()
    eventually(lambda: not any(map(is_running, pids(up).values())))


def test_a_second_server_can_take_neither_the_data_nor_the_port(shell):
    up = ready(shell, "steersman-server", "up", STEERSMAN_AUTHORIZED_USERS="")
    assert up.output.count("nobody may steer") == 1

    assert "already running" in shell.run("steersman-server", "up", PORT=str(free_port())).output
    assert f"Port {shell.port} is taken" in shell.run("steersman-server", "web").output
    assert shell.is_ready()


def test_a_store_that_cannot_start_stops_everything(shell):
    with PrivateStore(shell.data_dir) as store:
        pass
    next(store.directory.glob("*/*.manifest")).write_text("damaged\n")
    up = shell.run("steersman-server", "up")
    assert up.returncode == os.EX_CONFIG
    assert f"Could not start. See {store.log}" in up.output
    assert not any(map(is_running, pids(up).values()))


@pytest.mark.parametrize("command", ["up", "web", "worker"])
def test_a_bad_setting_stops_start_up_with_one_line(shell, command):
    refused = shell.run("steersman-server", command, STEERSMAN_ENABLED="maybe")
    assert refused.output == "Error: STEERSMAN_ENABLED is not valid. It should be true or false.\n"
    assert refused.returncode == os.EX_CONFIG


@pytest.mark.parametrize("command", ["up", "web", "doctor"])
def test_rules_saved_where_they_are_not_read_are_pointed_out(shell, command):
    (shell.home / "steersman.toml").write_text('[repositories."acme/*"]\ngates = { a = true }', "utf-8-sig")
    refused = shell.run("steersman-server", command)
    assert f"Move it to {shell.data_dir}/steersman.toml" in refused.output
    assert refused.returncode != 0


def test_a_pipeline_file_beside_the_server_is_no_mistake(shell):
    shutil.copy(CHECKOUT / "examples/pipeline/steersman.toml", shell.home)
    assert "is ignored" not in shell.run("steersman-server", "doctor").output


def test_a_taken_port_is_named_before_anything_starts(shell):
    with socket.create_server(("127.0.0.1", shell.port)):
        (line,) = shell.run("steersman-server", "up").output.splitlines()
    assert f"Port {shell.port} is taken" in line
    assert "set PORT" in line


def test_the_procfile_works_under_honcho(shell, github):
    shutil.copy(CHECKOUT / "Procfile", shell.home)
    with PrivateStore(shell.home / "outside") as store:
        honcho = ready(shell, "honcho", "start", REDIS_URL=store.url)
        assert_a_pause_is_accepted(shell, github)
        honcho.terminate()
        honcho.wait(30)
    assert not shell.is_ready()


def test_the_procfile_says_when_it_has_no_store(shell):
    shutil.copy(CHECKOUT / "Procfile", shell.home)
    assert "REDIS_URL is not set" in shell.run("honcho", "start").output
