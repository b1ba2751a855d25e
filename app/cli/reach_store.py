"""How a short command gets at the store, whether or not `up` is running."""

import contextlib
import fcntl
import os
from collections.abc import Iterator

from app.cli.disk import full_disk
from app.cli.errors import Misconfigured, Unreachable, unusable
from app.cli.private_store import PrivateStore, StoreGaveUp, StoreWontStart
from app.service.startup import check_store
from app.settings import Settings
from app.store.errors import StoreError, StoreUnfit, StoreUnreachable
from app.store.store import Store


@contextlib.contextmanager
def reach_store(settings: Settings, *, create: bool = False, replace: bool = False) -> Iterator[Store]:
    """Without `create`, a missing private store is an error: holding or saving a new one would be no use.

    With `replace`, a private store that cannot read its files starts empty.
    """
    try:
        with contextlib.ExitStack() as held:
            if settings.has_private_store:
                _have_running(PrivateStore(settings.data_dir), held, create, replace)
            check_store(settings, timeout=3)
            store = Store(settings)
            held.callback(store.connection.close)
            yield store
    except StoreUnfit as error:
        raise Misconfigured(str(error)) from None
    except StoreWontStart as error:
        raise unusable(settings.data_dir, str(error)) from None
    except StoreUnreachable as error:
        raise Unreachable(str(error)) from None
    except StoreError as error:
        fault = settings.has_private_store and full_disk(settings.data_dir)
        raise Unreachable(fault or f"The store failed: {error}. Run `steersman-server doctor`.") from None


def _have_running(store: PrivateStore, held: contextlib.ExitStack, create: bool, replace: bool) -> None:
    if store.answers():
        return
    data_dir = store.directory.parent
    try:
        if not (create or store.directory.is_dir()):
            raise Misconfigured(
                f"There is no store in {data_dir}. Give this command the server's STEERSMAN_DATA_DIR or REDIS_URL."
            )
        # A store started by root would leave files that its owner's server cannot write.
        if data_dir.exists() and data_dir.stat().st_uid != os.getuid() == 0:
            raise Misconfigured(f"{data_dir} belongs to another user. Run this command as that user.")
        data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        store.prepare()
        lock = os.open(store.directory / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        held.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        store.trim_zeros()
    except BlockingIOError:
        return  # `up` has it, and is starting it.
    except OSError as error:
        raise unusable(
            data_dir,
            f"{error.filename} cannot be used: {error.strerror}. Run this command as the server's user.",
        ) from None
    held.callback(store.stop)
    try:
        store.start()
    except StoreGaveUp:
        if not (replace and store.files.is_dir()) or full_disk(data_dir):
            raise
        store.start_afresh()
