"""What every kind of request declares: what it blocks, who may act, its actions and its deadline."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from app.core import messages
from app.core.model.change import Change, Context
from app.core.model.inputs import Directive
from app.core.model.policy import SURFACES, Surface
from app.core.model.state import IssueState, Request, Run, Said
from app.core.model.teams import teams_in
from app.core.requests.card import Action, Blocks, Body, Card, Kind
from app.core.runs.status import next_target

# GitHub notifies no more than this many people from one comment.
MOST_MENTIONS = 50

R = TypeVar("R", bound=Request)


class OpenRequest(ABC):
    """A view of the state, made anew at each read."""

    kind: ClassVar[Kind]
    title: ClassVar[str]
    blocks: ClassVar[Blocks]
    # It still wants its look once the run is done.
    outlives_the_run: ClassVar[bool] = False
    needs_a_person: ClassVar[bool] = True
    stops_the_issue: ClassVar[bool] = False
    stops_the_repository: ClassVar[bool] = False

    state: IssueState
    id: str
    # The record that follows its comment on the issue, if it gets one.
    posting: Request | None = None
    by: str | None = None
    deadline: float | None = None

    @abstractmethod
    def since(self, context: Context) -> float: ...

    @abstractmethod
    def what(self) -> str: ...

    def body(self, context: Context) -> Body:
        return Body(headline=f"{self.title}.", text=self.what())

    def actions(self) -> tuple[Action, ...]:
        return ()

    def eligible(self, context: Context) -> frozenset[str]:
        return context.people

    def teams(self, context: Context) -> frozenset[str]:
        """Those that it names itself."""
        return frozenset()

    def relies_on(self, given: Directive, context: Context) -> set[str]:
        """Who must be eligible for this directive to settle it as it should."""
        return {given.author.login}

    def awaited(self, context: Context) -> frozenset[str]:
        """Those of the eligible who have yet to act."""
        return self.eligible(context)

    def names(self, context: Context) -> frozenset[str]:
        """The logins and teams that it is for, as they were written. Empty if it is for anyone."""
        return frozenset()

    def named(self, context: Context) -> bool:
        """Whether it says who must act, as opposed to leaving that to anyone."""
        return bool(self.names(context))

    def _for_the_thread(self, people: frozenset[str], context: Context) -> frozenset[str]:
        """Teams are spelt out, since one that is secret or has notifications off would hear nothing.

        But not in public: GitHub tells only an organisation's members who is in its teams.
        """
        if context.repository.private and len(people) <= MOST_MENTIONS:
            return people
        names = self.names(context) or context.policy.authorized_users
        teams = {team for team in teams_in(names) if not people.isdisjoint(context.teams[team].members or ())}
        return people.intersection(names).union(teams)

    def mentions(self, context: Context) -> frozenset[str]:
        awaited, run = self.awaited(context), self.state.run
        starter = run.started_by if run and not self.named(context) else None
        if starter and starter in awaited:
            return frozenset([starter])
        return frozenset(name.removeprefix("@") for name in self._for_the_thread(awaited, context))

    def surfaces(self, context: Context) -> tuple[Surface, ...]:
        return SURFACES

    def in_force(self, context: Context) -> bool:
        return self.blocks != "nothing"

    def expire(self, change: Change) -> None:
        """Its deadline has passed."""
        raise NotImplementedError

    def clear(self, change: Change, said: Said) -> None:
        """Someone has resumed or dismissed it."""
        raise NotImplementedError

    def abandon(self, change: Change) -> None:  # noqa: B027 (most kinds outlast a redo)
        """A redo has interrupted the step."""

    def takes(self, verb: str) -> bool:
        return any(action.verb == verb for action in self.actions())

    def refusal(self, given: Directive, context: Context) -> str | None:
        """Why this person may not act on it from where they are."""
        people = self.eligible(context)
        if not self.relies_on(given, context) <= self.eligible(context.confirmed):
            # The allowlist's teams have let this person through, but perhaps not the earlier voters.
            listed = teams_in(context.policy.authorized_users) if given.author.login in people else ()
            if doubted := context.teams.doubted(self.teams(context).union(listed), context.now):
                return messages.only_stops(context.teams.failures(doubted))
            return messages.not_yours(self.id, self._for_the_thread(people, context))
        if given.surface not in (surfaces := self.surfaces(context)):
            return messages.wrong_surface(f"`{self.id}`", surfaces)
        return None

    def unblocks(self) -> str:
        if self.blocks == "nothing":
            return "nothing"
        run = self.state.run
        return messages.held_up(next_target(self.state, run).phase) if run else "the first run"

    def card(self, context: Context) -> Card:
        return Card(
            id=self.id,
            kind=self.kind,
            title=self.title,
            what=self.what(),
            body=self.body(context),
            blocks=self.blocks,
            unblocks=self.unblocks(),
            since=self.since(context),
            people=self.awaited(context),
            mentions=self.mentions(context),
            surfaces=self.surfaces(context),
            actions=tuple(each._replace(command=context.command(each.command)) for each in self.actions()),
            deadline=self.deadline,
            by=self.by,
            needs_a_person=self.needs_a_person,
            stops_the_issue=self.stops_the_issue,
            stops_the_repository=self.stops_the_repository,
        )


class RecordedRequest(OpenRequest, Generic[R]):
    """One that the run made, and keeps a record of."""

    # It gets a comment on the issue.
    posted: ClassVar[bool] = True

    def __init__(self, state: IssueState, run: Run, record: R) -> None:
        self.state, self.run, self.record, self.id = state, run, record, record.id
        self.posting = record if self.posted else None

    def since(self, context: Context) -> float:
        return self.record.opened_at
