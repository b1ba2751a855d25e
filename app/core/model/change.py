"""One change in the making: the facts that a rule may use, and what it produces."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from app.core.model.activity import Activity
from app.core.model.codec import Stored
from app.core.model.effects import Announce, Effect, React, Reply
from app.core.model.holds import HoldCause
from app.core.model.inputs import AFTER_ANY_COMMENT, IssueKey, Position, Repository, Source
from app.core.model.policy import Policy, Surface
from app.core.model.state import NO_MARKS, IssueState, RepositoryMarks, Request, Run, Said
from app.core.model.teams import NO_TEAMS, Teams
from app.core.text.escape import ellipsized

REPLIES_PER_HOUR = 30
LONGEST_QUOTE = 1000
# Stands before each command in our own words, where a repository may require the App's mention. People's and agents'
# text cannot hold it, since `printable` spells control characters out.
MENTION = "\x02"

Detail = str | int | float | bool | list[str] | None


@dataclass(slots=True, kw_only=True)
class Context:
    now: float
    repository: Repository
    number: int
    policy: Policy
    teams: Teams = NO_TEAMS
    slug: str | None = None
    # GitHub's clock minus ours.
    clock_offset: float = 0
    enabled: bool = True
    hold: HoldCause | None = None
    catching_up: bool = False
    # An acknowledged delivery for this issue is still in the intake, or set aside.
    unprocessed: bool = False
    # When the API's last outage ended. During one, that is now at the earliest.
    answering_since: float = 0
    activity: Activity | None = None
    marks: RepositoryMarks = NO_MARKS
    # Of the repository. Only known once it has marks.
    unfinished_runs: int = 0

    @property
    def key(self) -> IssueKey:
        return IssueKey(self.repository.id, self.number)

    @property
    def issue(self) -> str:
        return f"{self.repository.name}#{self.number}"

    @property
    def people(self) -> frozenset[str]:
        """Who may steer, with each team's members as they were last read."""
        return self.teams.spell_out(self.policy.authorized_users)

    @property
    def confirmed(self) -> "Context":
        """The same without the teams that GitHub has not confirmed lately. It decides all but stops."""
        return replace(self, teams=self.teams.confirmed(self.now))

    def on_github(self, moment: float) -> int:
        return int(moment + self.clock_offset)

    def command(self, directive: str) -> str:
        """A directive as it must be typed in this repository."""
        return f"@{self.slug} {directive}" if self.policy.require_mention and self.slug else directive

    def with_mentions(self, markdown: str) -> str:
        return markdown.replace(MENTION, self.command(""))


class Words(Stored, kw_only=True):
    """What was said with an event, and where. Only the inbox shows it: the API's events hold nobody's text."""

    text: str = ""
    phases: tuple[str, ...] = ()
    source: Source | None = None


class Event(Stored, kw_only=True):
    seq: int
    at: float
    kind: str
    by: str | None = None
    surface: Surface | None = None
    detail: dict[str, Detail] = {}
    words: Words | None = None


class Verdict(NamedTuple):
    """What became of a directive. The reply is Markdown that uses only code spans."""

    reaction: Literal["+1", "-1", "confused"]
    reply: str | None = None
    # Someone else was quicker, or had the later word. Had the deliveries come in another order, it would have acted.
    overtaken: bool = False
    # A remark on where the run is left, which can only be made once the whole comment has acted.
    afterwards: "Callable[[Change], str | None] | None" = None
    # A stop that acted, though more may have been meant by it.
    in_part: bool = False

    @property
    def acted(self) -> bool:
        return self.accepted or self.in_part

    @property
    def accepted(self) -> bool:
        return self.reaction == "+1"

    @property
    def fails(self) -> bool:
        """Whether it holds back the other directives of its comment."""
        return not self.accepted and not self.overtaken


def accepted(
    reply: str | None = None, *, afterwards: "Callable[[Change], str | None] | None" = None
) -> Verdict:
    return Verdict("+1", reply, afterwards=afterwards)


def refused(reply: str | None) -> Verdict:
    return Verdict("-1", reply)


def overtaken(reply: str) -> Verdict:
    return Verdict("-1", reply, overtaken=True)


def confused(reply: str) -> Verdict:
    return Verdict("confused", reply)


class Conflict(Exception):
    """An orchestrator's call does not fit the run. Nothing of the call is stored."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class Invalid(Conflict):
    """The call is wrong whatever the run's state."""

    def __init__(self, detail: str) -> None:
        super().__init__("invalid", detail)


@dataclass(slots=True)
class Change:
    state: IssueState
    context: Context
    events: list[Event] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    # An orchestrator is calling, so none needs waking.
    attended: bool = False
    # An agent wants something of people.
    asked: bool = False
    offer_again: bool = False
    moved_to: IssueKey | None = None
    marks: RepositoryMarks = field(init=False)

    def __post_init__(self) -> None:
        self.marks = self.context.marks

    @property
    def run(self) -> Run:
        if self.state.run is None:
            raise Conflict("no-run", "This issue has no run. Start one with PUT run or POST transition.")
        return self.state.run

    @property
    def github_now(self) -> int:
        return self.context.on_github(self.context.now)

    def position_after_everything(self) -> Position:
        """For what has no comment id: it also outranks comments of this second that are still on their way."""
        newest = self.state.newest
        return max(Position(self.github_now, AFTER_ANY_COMMENT), Position(newest.at, newest.id + 1))

    def record(
        self, kind: str, by: str | None = None, surface: Surface | None = None, /, **detail: Detail
    ) -> None:
        self.state.events += 1
        known: dict[str, Detail] = {name: value for name, value in detail.items() if value is not None}
        self.events.append(
            Event(seq=self.state.events, at=self.context.now, kind=kind, by=by, surface=surface, detail=known)
        )

    def quote(self, text: str, source: Source | None = None, phases: tuple[str, ...] = ()) -> None:
        """Keep these words with the event that has just been recorded."""
        start = ellipsized(text, LONGEST_QUOTE)
        self.events[-1].words = Words(text=start, phases=phases, source=source)

    def deliver(self, said: Said) -> None:
        """An orchestrator has now received this."""
        if not said.received:
            said.received = True
            if said.source and said.source.takes_reactions:
                self.effects.append(React(source=said.source, content="rocket"))

    def reply(self, key: str, text: str, thread: IssueKey | None = None) -> None:
        """Answer on the issue, unless it has had its share of replies this hour."""
        state, hour = self.state, int(self.context.now // 3600)
        state.replies = state.replies + 1 if state.replies_hour == hour else 1
        state.replies_hour = hour
        if state.replies <= REPLIES_PER_HOUR:
            self.effects.append(Reply(key=key, text=self.context.with_mentions(text), thread=thread))

    def announce(self, request: Request, *, stops_the_run: bool = True) -> None:
        self.effects.append(Announce(id=request.id, posting=request.posting, stops_the_run=stops_the_run))

    def await_resume(self, request: Request) -> None:
        request.earlier_resume = self.state.resume.position if self.state.resume else None

    def announce_again(self, request: Request) -> None:
        request.position = request.comment_id = None
        request.posting += 1
        self.announce(request)
