"""Long polling. An update is stored, then confirmed, then applied, and leaves the store once it is answered."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Coroutine
from functools import partial
from typing import Any

import structlog
from pydantic import ValidationError

from app.logs import failure
from app.notify.destinations import until_stored
from app.notify.errors import Blocked, Contested, NotSent, Undeliverable
from app.notify.reach import OUTAGE, POLLING
from app.notify.telegram import pastes, words
from app.notify.telegram.conversation import respond
from app.notify.telegram.person import Person
from app.notify.telegram.prompts import Say
from app.notify.telegram.services import ChatServices
from app.notify.telegram.updates import Update
from app.service.steering import Busy
from app.store.chats import Farewell
from app.store.errors import StoreError
from app.store.notices import Setback

log = structlog.get_logger()

_LONGEST_DELAY = 30
# For a server that answers an empty poll at once.
_SHORTEST_POLL = 0.2
_TRIES_AT_AN_ANSWER = 8
_FAREWELL_DELAY = 5
# Anyone can write to a bot. Past this many unanswered updates from strangers, theirs are dropped.
_MOST_FROM_STRANGERS = 200
_MOST_FROM_A_STRANGER = 5


class Poller:
    def __init__(self, services: ChatServices) -> None:
        self._services, self._chats, self._bot = services, services.chats, services.bot
        self._acting: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._answering: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._taken: dict[bytes, int] = {}
        # Each person's updates that have not had their turn.
        self._waiting: defaultdict[int, dict[bytes, Update]] = defaultdict(dict)
        self._leaving: set[int] = set()
        self.handling: set[asyncio.Task[None]] = set()

    async def poll(self) -> None:
        """Until cancelled. A store error ends it, with nothing confirmed that was not stored."""
        offset, failures, introduced = None, 0, False
        self._take_stored()
        while True:
            began = time.monotonic()
            try:
                if not introduced:
                    self._chats.note_bot_name(await self._bot.name())
                # A short poll shows at once that earlier trouble is over.
                updates = await self._bot.updates(offset, wait=introduced and not failures)
            except NotSent as error:
                if not failures:
                    log.warning("Telegram's updates cannot be fetched. It is tried again.", why=str(error))
                failures += 1
                self._note_health(error)
                await asyncio.sleep(error.retry_after or min(_LONGEST_DELAY, 2 ** min(failures - 1, 10)))
                continue
            failures, introduced = 0, True
            self._note_health(None)
            if updates:
                self._chats.add_updates(self._worth_storing(updates))
                self._take_stored()
            else:
                await asyncio.sleep(began + _SHORTEST_POLL - time.monotonic())
            # Used once and never kept: after a quiet week Telegram's ids start again, perhaps lower.
            offset = updates[-1]["update_id"] + 1 if updates else None

    def _note_health(self, error: NotSent | None) -> None:
        """Polling never rests, so it is the first to learn that Telegram is away, and that it is back."""
        notices = self._services.notices
        setbacks, kind = notices.setbacks(), POLLING if isinstance(error, Contested) else OUTAGE
        over = {OUTAGE, POLLING}
        if error:
            notices.note_setback(kind, Setback(why=str(error)))
            over.remove(kind)
        if OUTAGE in over and (outage := setbacks.get(OUTAGE)):
            over |= {name for name, setback in setbacks.items() if setback.why == outage.why}
        if [name for name in over & setbacks.keys() if notices.clear_setback(name)]:
            notices.look_again()

    def _worth_storing(self, updates: list[dict[str, Any]]) -> dict[int, str]:
        linked = {link.chat for link in self._chats.links()}
        strangers, kept = [person for person in self._taken.values() if person not in linked], {}
        for raw in updates:
            try:
                update = Update.model_validate(raw)
            except ValidationError:
                continue
            if update.person is None:
                continue
            if update.person not in linked:
                if (
                    len(strangers) >= _MOST_FROM_STRANGERS
                    or strangers.count(update.person) >= _MOST_FROM_A_STRANGER
                ):
                    continue
                strangers.append(update.person)
            kept[update.update_id] = update.model_dump_json(by_alias=True, exclude_defaults=True)
        return kept

    def _take_stored(self) -> None:
        for stored in self._chats.updates():
            if stored not in self._taken:
                update = Update.model_validate_json(stored)
                self._taken[stored] = person = update.person or 0
                self._waiting[person][stored] = update
                self.start(self._handle(stored, person, update))

    def start(self, work: Coroutine[None, None, None]) -> None:
        self.handling.add(task := asyncio.create_task(work))
        task.add_done_callback(self.handling.discard)

    def say_farewells(self) -> None:
        for farewell in self._chats.farewells():
            if farewell.chat not in self._leaving:
                self._leaving.add(farewell.chat)
                self.start(self._say_farewell(farewell))

    async def _say_farewell(self, farewell: Farewell) -> None:
        """It stays in the store for as long as Telegram may yet take it."""
        try:
            with contextlib.suppress(Blocked, Undeliverable):
                await self._bot.send(farewell.chat, words.farewell(farewell))
        except NotSent as error:
            delay = error.retry_after or _FAREWELL_DELAY
            asyncio.get_running_loop().call_later(delay, self._leaving.discard, farewell.chat)
        else:
            await until_stored(partial(self._chats.finish_farewell, farewell.chat))
            self._leaving.discard(farewell.chat)

    async def _handle(self, stored: bytes, person: int, update: Update) -> None:
        # Two locks, so that a /pause never waits for the answer to an earlier message.
        async with self._acting[person]:
            if self._waiting[person].pop(stored, None) is None:
                return
            update, later_parts = await self._whole(person, update)
            answers = await self._apply(person, update)
        async with self._answering[person]:
            if update.callback_query:
                await self._bot.stop_spinner(update.callback_query.id)
            for answer in answers:
                await self._answer(person, answer)
        # The first part goes last: after a crash it acts once, while a later one alone would be a new message.
        for part in (*reversed(later_parts), stored):
            await until_stored(partial(self._chats.finish_update, part))
            del self._taken[part]

    async def _whole(self, person: int, update: Update) -> tuple[Update, list[bytes]]:
        """The update with the rest of its paste, and the stored updates that this took."""
        if update.message is None:
            return update, []
        parts, taken, waiting = [update.message], list[bytes](), self._waiting[person]
        while pastes.may_go_on(parts[-1]) and len(parts) < pastes.MOST_PARTS:
            until = time.monotonic() + pastes.WAIT_FOR_A_PART
            while not waiting and time.monotonic() < until:
                await asyncio.sleep(0.05)
            stored = next(iter(waiting), b"")
            following = waiting[stored].message if stored else None
            if following is None or not pastes.continues(parts[-1], following):
                break
            del waiting[stored]
            parts.append(following)
            taken.append(stored)
        return update.model_copy(update={"message": pastes.joined(parts)}), taken

    async def _apply(self, person: int, update: Update) -> list[Say]:
        while True:
            try:
                await self._await_memo(person, update)
                return await respond(self._services, person, update)
            except (StoreError, Busy):
                await asyncio.sleep(0.1)
            except Exception as error:
                log.error("A Telegram update cannot be applied.", update=update.update_id, **failure(error))
                return [Say(words.WENT_WRONG)]

    async def _await_memo(self, person: int, update: Update) -> None:
        """A person can reply to a message before Telegram has told us its id, under which its memo is kept."""
        answered = update.message.reply_to_message if update.message else None
        if answered and answered.message_id and self._chats.memo(person, answered.message_id) is None:
            await self._bot.until_acknowledged(person)

    async def _answer(self, person: int, say: Say) -> None:
        for attempt in range(_TRIES_AT_AN_ANSWER):
            try:
                return await self._say(person, say)
            except (Blocked, Undeliverable):
                break
            except NotSent as error:
                await asyncio.sleep(error.retry_after or min(_LONGEST_DELAY, 2**attempt))
            except StoreError:
                await asyncio.sleep(1)
        log.warning("An answer could not be sent to Telegram.", chat=person)
        return None

    async def _say(self, person: int, say: Say) -> None:
        if say.replaces is not None:
            await self._bot.set_buttons(person, say.replaces, say.buttons)
        elif link := self._chats.link_of(person):
            await Person(self._services, link).say(say)
        elif say.memo is None:
            await self._bot.send(person, say.html)

    async def offer_menu(self) -> None:
        # The commands work without it.
        with contextlib.suppress(NotSent):
            await self._bot.offer_commands(words.MENU)
