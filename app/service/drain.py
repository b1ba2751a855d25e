"""Applying the intake: a batch of issues is claimed at once, read, decided, and committed at once."""

import asyncio
import time
from collections.abc import Sequence
from typing import NamedTuple

import structlog

from app.core.decide import decide
from app.core.model.inputs import Commented, Directive, Input
from app.core.receive import counts_towards_rate, read, receive
from app.logs import failure
from app.service.steering import Steering
from app.store.connection import LoopConnection
from app.store.errors import StoreError
from app.store.intake import Batch, Entry, Intake, read_entry
from app.store.issues import Commit
from app.store.snapshots import Snapshot

log = structlog.get_logger()

# Seconds. What is unread by then waits for the next batch, so that hard comments delay no other issue for long.
_READING_TIME = 0.1
# Bytes. A longer entry is read in a thread, since the loop must go on renewing leases.
_LONG_ENTRY = 4096
_YIELD_EVERY = 0.02


class _Read(NamedTuple):
    stored: bytes
    # None if it cannot be read.
    entry: Entry | None = None
    # None also for a comment that turns out to hold nothing.
    input: Input | None = None


class Drain:
    def __init__(self, steering: Steering, intake: Intake, line: LoopConnection) -> None:
        self._steering, self._intake, self._line, self._yielded_at = steering, intake, line, 0.0

    async def decide(self, batch: Batch) -> list[Commit]:
        self._yielded_at = began = time.monotonic()
        issues: list[tuple[Snapshot, list[_Read]]] = []
        for snapshot, entries in sorted(batch, key=lambda issue: sum(map(len, issue[1]))):
            issues.append((snapshot, found := []))
            for stored in entries:
                if time.monotonic() > began + _READING_TIME:
                    break
                is_long = len(stored) > _LONG_ENTRY
                found.append(
                    await asyncio.to_thread(_read, snapshot, stored) if is_long else _read(snapshot, stored)
                )
                await self._let_others_run()
        await self._note_comments(issues)
        commits = []
        for snapshot, found in issues:
            commits.append(self._decide(snapshot, found))
            await self._let_others_run()
        return commits

    async def _let_others_run(self) -> None:
        if time.monotonic() > self._yielded_at + _YIELD_EVERY:
            await asyncio.sleep(0)
            self._yielded_at = time.monotonic()

    async def _note_comments(self, issues: list[tuple[Snapshot, list[_Read]]]) -> None:
        """Only now is it known which comments count towards their authors' rates, and which edits were nothing."""
        directives = []
        for snapshot, found in issues:
            limited = self._steering.settings.policy_for(snapshot.repository.names).directives_per_minute
            for _, entry, given in found:
                if entry is None or not isinstance(comment := entry.input, Commented):
                    continue
                if given is None and comment.edited:
                    await asyncio.to_thread(self._intake.forget_edit, snapshot.key, comment.source)
                elif (
                    counts_towards_rate(given) and limited and comment.author.known_id and not comment.edited
                ):
                    directives.append(comment)
        if directives:
            await self._intake.count_directives(self._line, directives)

    def _decide(self, snapshot: Snapshot, found: list[_Read]) -> Commit:
        """After a failure, take the first entry alone. What cannot be applied is set aside, and holds this issue only."""
        first = found[:1]
        for applied, poison in ((found, []), (first, []), ([], first)):
            try:
                return self._apply(snapshot, applied, [each.stored for each in poison])
            except StoreError:
                raise
            except Exception as error:
                if applied is not found:
                    _log_poison(snapshot, error)
        return Commit(
            snapshot=snapshot, now=0, consumed=len(found), set_aside=[each.stored for each in found]
        )

    def _apply(self, snapshot: Snapshot, found: list[_Read], poison: list[bytes]) -> Commit:
        unreadable = [each.stored for each in found if each.entry is None]
        context = self._steering.context(snapshot, reading=len(found) - len(unreadable))
        inputs = [each.input for each in found if each.input]
        commit = Commit(
            snapshot=snapshot,
            now=context.now,
            outcome=decide(snapshot.stored, context, lambda change: receive(change, inputs)),
            consumed=len(found) + len(poison),
            set_aside=unreadable + poison,
            causes={
                given.position.id: entry
                for _, entry, given in found
                if entry and isinstance(given, Directive)
            },
        )
        commit.prepare()
        return commit


def _read(snapshot: Snapshot, stored: bytes) -> _Read:
    try:
        entry = read_entry(stored)
        return _Read(stored, entry, read(entry.input))
    except Exception as error:
        _log_poison(snapshot, error)
        return _Read(stored)


def _log_poison(snapshot: Snapshot, error: Exception) -> None:
    log.error("an input cannot be applied; see `doctor`", issue=str(snapshot.key), **failure(error))


def log_applied(commits: Sequence[Commit], committed: Sequence[bool]) -> None:
    done = [commit for commit, stored in zip(commits, committed, strict=True) if stored]
    if deliveries := [entry.delivery for commit in done for entry in commit.causes.values()]:
        log.info("directives applied", deliveries=deliveries)
