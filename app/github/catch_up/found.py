"""Comments that were found on a thread. Unlike a delivery, a listing does not show what the author first wrote."""

import asyncio
from collections.abc import Iterable
from typing import Any, NamedTuple

import structlog
from msgspec import Struct, convert

from app.core import catch_up
from app.core.model.inputs import Commented, IssueKey, Tampered
from app.github.catch_up.repository import RepositoryReader
from app.github.comment_events import CommentKind, comment_created
from app.github.deliveries import Receiver
from app.github.errors import GitHubError, Unavailable
from app.github.parsed import Origin, ParsedDelivery
from app.github.payloads import Comment
from app.github.remarks import LastEdit, last_edits

log = structlog.get_logger()


class _Reactions(Struct):
    total_count: int = 0


class ListedComment(Comment, kw_only=True):
    issue_url: str = ""
    pull_request_url: str = ""
    # Reviews take none.
    reactions: _Reactions | None = None

    @property
    def number(self) -> int:
        return int((self.issue_url or self.pull_request_url).rpartition("/")[2])

    @property
    def changed_at(self) -> float:
        return (self.updated_at or self.written_at).timestamp()


class _Unheard(NamedTuple):
    comment: ListedComment
    # The issue whose run it is for.
    issue: IssueKey
    # None for a comment of ours.
    parsed: ParsedDelivery | None = None


def listed(rows: list[dict[str, Any]]) -> list[ListedComment]:
    return convert([row for row in rows if row.get("state") != "PENDING"], list[ListedComment])


class Finder:
    """Feeds what a read finds to the same intake as deliveries."""

    def __init__(self, reader: RepositoryReader) -> None:
        self._reader, self._store = reader, (store := reader.store)
        self._teams = reader.teams
        self._receiver = Receiver(reader.settings, store.intake, store.directory, store.issues)

    def origin(self, number: int) -> Origin:
        return Origin(self._reader.settings, "thread", self._reader.repository, number, self._teams)

    def store(self, found: Iterable[ParsedDelivery | None]) -> list[bool]:
        return self._receiver.store([each for each in found if each])

    async def take(self, kind: CommentKind, page: list[ListedComment], now: float, since: float) -> None:
        """Takes a page's comments that were written since then. The times are GitHub's.

        If GitHub cannot say whether they were edited, a read of a repository hands them to their issues' own
        reads, and only those issues wait.
        """
        written = [each for each in page if each.written_at.timestamp() >= since]
        unheard = await self._unheard(kind, written, now)
        if kind == "comment":
            unheard += self._changed_requests([each for each in page if each.changed_at >= since])
        if not unheard:
            return None
        # Who may steer depends on the repository's name, and on whether it is private.
        await self._reader.locate()
        try:
            edits = await last_edits(
                self._reader.github, self._reader.repository, [each.comment.node_id for each in unheard]
            )
        except GitHubError as error:
            return self._put_off(unheard, str(error))
        answers = list(zip(unheard, edits, strict=True))
        # Deleted since, or too new for GraphQL. Another listing tells which.
        self._put_off([each for each, edit in answers if edit is None], "GitHub lists it, but cannot find it")
        judged = [(each, await self._judge(kind, each, edit)) for each, edit in answers if edit]
        return self._feed_in([(each.comment, parsed) for each, parsed in judged if parsed])

    def _put_off(self, unsure: list[_Unheard], why: str) -> None:
        pressing = [each for each in unsure if not _is_talk(each.parsed) or each.comment.verdict]
        for each in pressing:
            if each.parsed and self._receiver.would_hold_repository(each.parsed):
                self._store.reads.owe(each.issue, each.comment.written_at.timestamp(), holds_repository=True)
        if pressing and self._reader.record.subject.number:
            raise Unavailable(f"it is unknown whether a comment was edited ({why})") from None
        for each in pressing:
            self._store.reads.owe(each.issue, each.comment.written_at.timestamp())

    async def _unheard(self, kind: CommentKind, comments: list[ListedComment], now: float) -> list[_Unheard]:
        parsed = ((each, comment_created(self.origin(each.number), kind, each)) for each in comments)
        ours = [(comment, each, each.arrival) for comment, each in parsed if each and each.arrival]
        sightings = self._store.intake.look_up([arrival for *_, arrival in ours])
        found = []
        for (comment, each, _), sighting in zip(ours, sightings, strict=True):
            if sighting is None:
                continue
            at, followed_since = comment.written_at.timestamp(), sighting.unfinished_since
            # A transfer may give a comment a new id. Its reaction shows that it was heard; a stop is safe to repeat,
            # but for a `/pause all`, which was for the repository that the issue has left.
            was_heard = at <= sighting.moved_at and comment.reactions and comment.reactions.total_count
            if was_heard and not await _shows_a_stop(each, of_its_issue=True):
                continue
            was_followed = followed_since is not None and at >= int(followed_since)
            if was_followed or (not _is_talk(each) and at >= await self._earliest(now)):
                found.append(_Unheard(comment, sighting.issue, each))
        return found

    async def _earliest(self, now: float) -> float:
        policy = self._reader.settings.policy_for(self._reader.repository.names)
        return catch_up.earliest_that_acts(now, await self._reader.installed_at(), policy.retention_days)

    def _changed_requests(self, comments: list[ListedComment]) -> list[_Unheard]:
        """Someone may have edited the request that an `/approve` further down was given to."""
        found = []
        for each in comments:
            if each.user and not each.user.is_person and each.updated_at != each.created_at:
                snapshot = self._store.issues.load(IssueKey(self._reader.repository.id, each.number))
                if snapshot and catch_up.may_have_misled(snapshot.state(), each.id, each.changed_at):
                    found.append(_Unheard(each, snapshot.key))
        return found

    async def _judge(self, kind: CommentKind, found: _Unheard, edit: LastEdit) -> ParsedDelivery | None:
        comment, origin = found.comment, self.origin(found.comment.number)
        if edit.at is None:
            return found.parsed
        if found.parsed is None:
            if edit.editor and edit.editor.type == "Bot":
                return None
            tampered = Tampered(comment_id=comment.id, at=int(edit.at.timestamp()))
            return origin.parsed(f"tampered.{comment.id}.{tampered.at}", tampered, needs_state=True)
        # Stored as an edit, which never acts, so that the delivery of what was first written still can.
        edited = comment_created(origin, kind, comment, edited=True, earlier="")
        return edited if await _shows_a_stop(edited) else None

    def _feed_in(self, found: list[tuple[ListedComment, ParsedDelivery]]) -> None:
        # A store that has gone back in time may have answered these already.
        answered = [each for each, _ in found if each.reactions is None or each.reactions.total_count]
        if answered:
            self._store.outbox.note_replay(min(each.written_at for each in answered).timestamp())
        fresh = self.store(parsed for _, parsed in found)
        if new := [comment.id for (comment, _), is_new in zip(found, fresh, strict=True) if is_new]:
            log.info("comments found on their threads", repository=self._reader.repository.name, comments=new)


async def _shows_a_stop(parsed: ParsedDelivery | None, *, of_its_issue: bool = False) -> bool:
    given = parsed.arrival.entry.input if parsed and parsed.arrival else None
    return isinstance(given, Commented) and await asyncio.to_thread(
        catch_up.shows_a_stop, given, of_its_issue=of_its_issue
    )


def _is_talk(parsed: ParsedDelivery | None) -> bool:
    """It holds no directive, and at most gets a hint."""
    return bool(parsed and parsed.arrival and parsed.arrival.needs_state)
