"""Checking the store before a process relies on it."""

import time
from collections.abc import Callable
from typing import TypeVar

import structlog

from app.core.model.holds import HOLDS, ServerHold
from app.settings import Settings
from app.store.errors import STORE_IS_AWAY, StoreError, StoreLoading, StoreUnfit, StoreUnreachable, is_full
from app.store.fitness import Fitness, examine, unsupported
from app.store.migration import migrate
from app.store.scripts import FORMAT
from app.store.store import Store

log = structlog.get_logger()

T = TypeVar("T")

FORGETFUL = (
    "The store may forget what it acknowledged, so every run goes on hold whenever it restarts. "
    "Set `appendonly yes` and `appendfsync always` on it."
)


def explain_hold(reason: ServerHold) -> str:
    return f"Every run is on hold: {HOLDS[reason].why}. Check the runs, then run `steersman-server release`."


def check_store(settings: Settings, timeout: float = 0) -> Fitness:
    """Raises unless the store answers and is fit to use."""
    return _retrying(settings, timeout, _check)


def prepare(settings: Settings) -> None:
    _retrying(settings, 5, _prepare)


def _check(settings: Settings) -> Fitness:
    fitness = examine(settings.redis_url)
    if fitness.evicts:
        raise StoreUnfit(
            f"The store may evict a pause (maxmemory-policy {fitness.eviction_policy}). Set it to noeviction."
        )
    if fitness.format > FORMAT:
        raise StoreUnfit(
            f"The store has format {fitness.format}, and this version reads up to {FORMAT}. Upgrade Steersman."
        )
    return fitness


def _prepare(settings: Settings) -> None:
    fitness, store = _check(settings), Store(settings)
    try:
        progress = store.server.progress()
        if migrate(store.connection):
            log.info(f"The store was migrated to format {FORMAT}.")
        store.server.note_forgetful(not fitness.durable)
        store.server.refuse_lost_settings(settings)
        store.server.note_settings(settings)
    except STORE_IS_AWAY:
        raise
    except StoreError as error:
        if is_full(error):
            raise StoreUnreachable(f"The store is out of memory or disk space: {error}") from None
        raise unsupported(f"refuses our scripts or writes: {error}") from None
    finally:
        store.connection.close()
    if not fitness.durable:
        log.warning(FORGETFUL)
    if progress.hold:
        log.warning(explain_hold(progress.hold))


def _retrying(settings: Settings, timeout: float, attempt: Callable[[Settings], T]) -> T:
    deadline = time.monotonic() + timeout
    while True:
        try:
            return attempt(settings)
        except StoreError as error:
            # A store that is reading its data back will answer in the end, however much there is.
            if isinstance(error, StoreLoading):
                deadline = time.monotonic() + timeout
            if time.monotonic() < deadline:
                time.sleep(0.1)
            elif settings.has_private_store:
                raise StoreUnreachable(
                    "The private store is not running. Start `steersman-server up`, or set REDIS_URL."
                ) from None
            else:
                raise StoreUnreachable(f"The store at REDIS_URL does not answer: {error}") from None
