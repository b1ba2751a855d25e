"""An issue as the store holds it, read from the scripts' replies."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, cast

from app.core.catch_up import Coverage
from app.core.model.activity import Activity
from app.core.model.codec import decoder
from app.core.model.holds import ServerHold
from app.core.model.inputs import IssueKey, Repository
from app.core.model.state import NO_MARKS, IssueState, RepositoryMarks, decode, encode
from app.store import texts


@dataclass(slots=True, frozen=True, kw_only=True)
class Server:
    # It may be an emptied store, until GitHub's delivery log has been looked at.
    is_new: bool
    hold: ServerHold | None
    clock_offset: float
    slug: str | None
    signing_key: str
    # None during an outage of the API.
    answering_since: float | None
    # The stamp of what is stored about teams. Empty if nothing is.
    teams: str


class StoredMarks(NamedTuple):
    """A repository's `/pause all`, as every load of one of its issues brings it."""

    # Some issue of the repository may have one that is not decided yet.
    unread: bool = False
    version: int = 0
    unfinished_runs: int = 0
    marks: RepositoryMarks = NO_MARKS


_NONE_STORED = StoredMarks()
_MARKS = decoder(RepositoryMarks)


@dataclass(slots=True, kw_only=True)
class Snapshot:
    key: IssueKey
    version: int
    unread: int
    set_aside: int
    repository: Repository
    server: Server
    coverage: Coverage
    stored: bytes
    # The same without its long texts. Empty if nothing is stored.
    outline: bytes
    activity: Activity | None = None
    pause: StoredMarks = _NONE_STORED

    def state(self) -> IssueState:
        state, marks = decode(self.stored), self.pause.marks
        state.repository_pause = marks.standing
        state.lists_repository_pause = marks.listed_on == self.key.number and marks.standing is not None
        return state


@lru_cache(maxsize=4096)
def read_key(text: str) -> IssueKey:
    repository_id, number = text.split(":")
    return IssueKey(int(repository_id), int(number))


@lru_cache(maxsize=4)
def read_server(line: bytes) -> Server:
    is_new, hold, offset, slug, signing_key, answering, teams = line.decode().split(" ")
    return Server(
        is_new=is_new == "1",
        hold=cast("ServerHold", hold) or None,
        clock_offset=float(offset),
        slug=slug or None,
        signing_key=signing_key,
        answering_since=None if answering == "down" else float(answering),
        teams=teams,
    )


@lru_cache(maxsize=4096)
def read_repository(line: bytes) -> Repository:
    id_, name, installation, private, removed, suspended, owner, *names = line.decode().split()
    return Repository(
        id=int(id_),
        name=name,
        installation=int(installation),
        private=private == "1",
        former_names=tuple(former for former in names if former != name.lower()),
        removed=removed == "1",
        suspended=suspended == "1",
        owner=int(owner),
    )


@lru_cache(maxsize=16)
def read_coverage(line: bytes) -> Coverage:
    gap, repository_read, age, since_tick, thread_read, owed = line.split()
    return Coverage(
        gap=int(gap),
        repository_read=None if repository_read == b"-" else int(repository_read),
        age=None if age == b"-" else float(age),
        thread_read=None if thread_read == b"-" else int(thread_read),
        thread_owed=owed == b"1",
        since_tick=float(since_tick),
    )


@lru_cache(maxsize=256)
def _read_marks(line: bytes) -> StoredMarks:
    unread, version, runs, marks = line.split(b" ", 3)
    return StoredMarks(unread == b"1", int(version), int(runs), _MARKS.decode(marks))


def repository_argument(repository: Repository) -> dict[str, object]:
    """As the scripts take it."""
    id_, name, installation, private, *_ = repository
    owner = str(repository.owner) if repository.owner else None
    return {
        "id": str(id_),
        "name": name,
        "installation": str(installation),
        "private": private,
        "owner": owner,
    }


def read_latest(line: bytes | None) -> Activity | None:
    if not line:
        return None
    step, at, tool = line.decode().split(" ", 2)
    return Activity(int(step), float(at), tool)


def read_texts(reply: list[Any]) -> texts.Texts:
    fields = reply[3] or ()
    return dict(zip(fields[::2], fields[1::2], strict=True))


@lru_cache(maxsize=1)
def _empty_state(steps: int) -> bytes:
    return encode(IssueState(steps=steps))


def read_snapshot(reply: list[Any], server: bytes, known: texts.Texts | None = None) -> Snapshot:
    counts, repository, outline, _, latest, coverage, marks = reply
    issue, version, unread, set_aside, steps = counts.decode().split()
    return Snapshot(
        key=read_key(issue),
        version=int(version),
        unread=int(unread),
        set_aside=int(set_aside),
        repository=read_repository(repository),
        server=read_server(server),
        coverage=read_coverage(coverage),
        # Step numbers go on from where they were when the issue expired.
        stored=texts.join(outline, known or read_texts(reply)) if outline else _empty_state(int(steps)),
        outline=outline or b"",
        activity=read_latest(latest),
        pause=_read_marks(marks) if marks else _NONE_STORED,
    )
