"""A store whose disk or memory is full, or whose files are damaged, leaves a way back."""

import configparser
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from redis import Redis

from app.cli.private_store import PrivateStore
from app.store.backup_file import read_backup
from tests.cli.invoking import invoke, refuses, succeeds
from tests.cli.shell import CHECKOUT, eventually

NAMESPACE = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture(autouse=True)
def app(shell, github):
    shell.variables |= github.environment() | {"STEERSMAN_AUTHORIZED_USERS": "maya"}


class SmallDisk:
    """Holds the data folder, in a mount namespace that `enter` puts a command into."""

    def __init__(self, shell):
        (folder := shell.home / "disk").mkdir()
        mount = f"mount -t tmpfs -o size=8m tmpfs {folder} && echo mounted && exec sleep 600"
        holder = shell.start(*NAMESPACE, "sh", "-c", mount)
        holder.expect("mounted")
        shell.variables["STEERSMAN_DATA_DIR"] = str(folder)
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.filler = Path(f"/proc/{holder.pid}/root{folder}/filler")

    def fill(self):
        with pytest.raises(OSError, match="No space"):
            self.filler.write_bytes(bytes(9 * 2**20))


@pytest.fixture
def disk(shell):
    if not shutil.which("unshare") or subprocess.run([*NAMESPACE, "true"]).returncode:
        pytest.skip("a small disk needs Linux's user namespaces")
    return SmallDisk(shell)


@pytest.mark.slow
@pytest.mark.parametrize("from_the_start", [True, False])
def test_up_names_a_full_disk_and_goes_on_once_there_is_room(shell, github, disk, from_the_start):
    github.add_repo("acme/api", collaborators={"maya": "write"})
    github.deliver_to(f"{shell.url}/webhook")
    if from_the_start:
        disk.fill()
    up = shell.start(*disk.enter, "steersman-server", "up")
    if not from_the_start:
        eventually(shell.is_ready, lambda: up.output)
        disk.fill()

    steer = github.comment(github.add_issue("acme/api"), "/steer " + "go slowly " * 700, by="maya")
    up.expect(f"The disk that holds {shell.home}/disk/store is full")
    assert "is full" in shell.run(*disk.enter, "steersman-server", "doctor").output
    assert not github.get_comment(steer.id).reactions

    disk.filler.unlink()
    assert github.wait_for_reaction(steer.id, timeout=60) == ["+1"]
    assert up.poll() is None


@pytest.mark.slow
def test_a_store_on_a_full_disk_can_be_saved_to_another(shell, disk):
    assert shell.run(*disk.enter, "steersman-server", "tokens", "create", "nightly").returncode == 0
    disk.fill()
    # The last block of its file has room left, which the first of these use up.
    for number in range(50):
        refused = shell.run(*disk.enter, "steersman-server", "tokens", "create", f"{'t' * 60}{number}")
        if refused.returncode:
            break
    assert (refused.returncode, "is full" in refused.output) == (os.EX_UNAVAILABLE, True)

    saved = shell.run(*disk.enter, "steersman-server", "backup", str(shell.home / "saved"))

    assert saved.returncode == 0, saved.output
    assert "nightly" in str(read_backup(shell.home / "saved").records)


def test_systemd_restarts_after_anything_but_a_bad_setting():
    unit = configparser.ConfigParser()
    unit.read(CHECKOUT / "deploy/steersman.service")

    assert (unit["Service"]["Restart"], unit["Unit"].get("StartLimitIntervalSec")) == ("always", "0")
    assert unit["Service"]["RestartPreventExitStatus"] == str(os.EX_CONFIG)


def append(store, tail):
    with next(store.files.glob("*.incr.aof")).open("ab") as file:
        file.write(tail)


@pytest.mark.parametrize(
    "tail",
    [
        pytest.param(bytes(512), id="zeros"),
        pytest.param(bytes(200_000), id="many zeros"),
        pytest.param(
            b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$1" + bytes(512), id="half a write, then zeros"
        ),
    ],
)
def test_zeros_at_the_end_of_the_file_lose_nothing(new_stack, tail):
    stack = new_stack()
    succeeds(stack, "tokens", "create", "nightly")
    append(stack.store, tail)

    succeeds(stack, "backup", "saved")

    assert "nightly" in succeeds(stack, "tokens", "list")


def test_up_starts_after_zeros_and_keeps_a_value_that_ends_in_them(shell):
    with PrivateStore(shell.data_dir) as store:
        Redis.from_url(store.url).set("last", b"paused\0\0")
    append(store, bytes(512))

    up = shell.start("steersman-server", "up")

    eventually(shell.is_ready, lambda: up.output)
    assert "Removed zeros" in up.output
    assert Redis.from_url(store.url).get("last") == b"paused\0\0"


def test_a_damaged_store_is_set_aside_only_by_restore_with_replace(new_stack):
    stack = new_stack()
    succeeds(stack, "tokens", "create", "nightly")
    succeeds(stack, "backup", "saved")
    append(stack.store, b"damage\r\n")

    assert "restore FILE --replace" in refuses(stack, "backup", "again")
    assert "restore FILE --replace" in refuses(stack, "restore", "saved")
    assert "nightly" in succeeds(stack, "restore", "saved", "--replace")

    (kept,) = stack.store.directory.glob("damaged-*/*.incr.aof")
    assert kept.read_bytes().endswith(b"damage\r\n")
    assert "nightly" in succeeds(stack, "tokens", "list")


def test_files_stay_in_place_when_the_store_fails_for_another_reason(new_stack):
    stack = new_stack()
    succeeds(stack, "tokens", "create", "nightly")
    succeeds(stack, "backup", "saved")
    succeeds(stack, "tokens", "create", "later")
    stack.store.log.unlink(), stack.store.log.mkdir()

    assert "did not start" in refuses(stack, "restore", "saved", "--replace")

    stack.store.log.rmdir()
    assert "later" in succeeds(stack, "tokens", "list")


def test_a_store_at_maxmemory_can_be_saved_and_is_no_bad_setting(new_stack, tmp_path):
    with PrivateStore(tmp_path / "outside") as store:
        stack = new_stack(REDIS_URL=store.url)
        succeeds(stack, "tokens", "create", "nightly")
        Redis.from_url(store.url).config_set("maxmemory", 1)

        succeeds(stack, "backup", "saved")

        assert "nightly" in str(read_backup(stack.directory / "saved").records)
        refused = stack.command("worker")
        assert (refused.returncode, "out of memory" in refused.stderr) == (os.EX_UNAVAILABLE, True)
        assert "memory" in invoke(stack, "doctor").stdout
