import fcntl
import json
import os
import sys
import time

import click

from app.cli.errors import Misconfigured, unusable
from app.cli.preflight import check_rules, listen
from app.cli.private_store import PrivateStore, StoreWontStart
from app.cli.supervisor import Plan
from app.settings import Settings, load_settings

# Isolated, because an `app` folder in the current directory would otherwise shadow ours.
PYTHON = [sys.executable, "-I", "-m"]
LOCK_TIMEOUT = 1


@click.command("up")
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Worker processes.")
def command(workers: int) -> None:
    """Run web, workers and a store, restarting any that dies.

    The store is a private Redis or Valkey in the data folder, unless REDIS_URL is set.
    """
    settings = load_settings()
    check_rules(settings)
    plans = [_store_plan(settings)] if settings.has_private_store else []
    listen(settings).close()
    plans.append(Plan("web", [*PYTHON, "app.cli", "web"]))
    plans += [
        Plan(f"worker {number}", [*PYTHON, "app.cli", "worker", "--quiet-start"])
        for number in range(1, workers + 1)
    ]
    # Becoming a fresh interpreter gives back the memory that checking the settings took.
    os.execv(sys.executable, [*PYTHON, "app.cli.supervisor", json.dumps(plans)])


def _store_plan(settings: Settings) -> Plan:
    store = PrivateStore(settings.data_dir)
    try:
        settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        arguments = store.prepare()
        lock = os.open(store.directory / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        if not _acquire(lock) or store.answers():
            raise Misconfigured(
                f"Steersman is already running on {settings.data_dir}. "
                "Stop it first, or set STEERSMAN_DATA_DIR to another folder."
            )
        store.trim_zeros()
    except StoreWontStart as error:
        raise Misconfigured(str(error)) from None
    except OSError as error:
        raise unusable(
            settings.data_dir,
            f"{error.filename} cannot be used: {error.strerror}. Set STEERSMAN_DATA_DIR to a folder of yours.",
        ) from None
    os.set_inheritable(lock, True)
    return Plan("store", arguments, lock=lock, log=str(store.log))


def _acquire(lock: int) -> bool:
    """Waits a moment, since the store of a supervisor that was just killed may still be closing."""
    deadline = time.monotonic() + LOCK_TIMEOUT
    while time.monotonic() < deadline:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        else:
            return True
    return False
