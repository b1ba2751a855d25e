"""Tells the store that the API is answering, so that time when it was not runs no lease out."""

import asyncio
import contextlib

from app.store.errors import StoreError
from app.store.server import ServerState

_INTERVAL = 2


async def keep_present(server: ServerState) -> None:
    started = True
    while True:
        with contextlib.suppress(StoreError):
            await asyncio.to_thread(server.note_answering, started=started, trusted_for=3 * _INTERVAL)
            started = False
        await asyncio.sleep(_INTERVAL)
