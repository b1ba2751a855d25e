"""The core alone, with a clock that the test turns, and a GitHub that takes every comment at once."""

import dataclasses
from datetime import UTC, datetime

import msgspec

from app.core import receive
from app.core.comments.parse import read_comment
from app.core.decide import decide
from app.core.directives.dispatch import VERBS, Act, obey_person
from app.core.model.change import Context
from app.core.model.effects import Announce, React, Reply
from app.core.model.inputs import Author, Deleted, Directive, Position, Reading, Repository, Source
from app.core.model.pipeline import (
    Ask,
    Checkpoint,
    Confirm,
    Heartbeat,
    Report,
    RunRequest,
    StopRequest,
    WaitRequest,
)
from app.core.model.policy import Policy
from app.core.model.state import IssueState, encode
from app.core.present import api_models
from app.core.requests import escalations, questions, queue
from app.core.requests.obstacles import Obstacle
from app.core.runs import lifecycle
from app.core.steps import checkpoints
from app.core.steps.transition import transition

PEOPLE = {"maya": 1, "sam": 2, "noor": 3}
EPOCH = 1_800_000_000


def replace(value, **changes):
    return (msgspec.structs if isinstance(value, msgspec.Struct) else dataclasses).replace(value, **changes)


class World:
    def __init__(self, *, private=True, announces=True, **policy):
        self.state, self.announces = IssueState(), announces
        self.context = Context(
            now=EPOCH,
            repository=Repository(id=7, name="acme/api", installation=9, private=private),
            number=42,
            policy=Policy(**{"authorized_users": frozenset(PEOPLE), **policy}),
            slug="steersman",
        )
        self.effects, self.events, self.unannounced, self.outcome = [], [], [], None
        self._ids = iter(range(1000, 10**9))

    @property
    def now(self):
        return self.context.now

    def apply(self, rule):
        self.outcome = outcome = decide(encode(self.state), self.context, rule)
        self.state = outcome.state
        self.effects += outcome.effects
        self.events += outcome.events
        self.unannounced += [effect for effect in outcome.effects if isinstance(effect, Announce)]
        if self.announces:
            self.announce()
        return outcome.result

    def announce(self):
        while self.unannounced:
            effect = self.unannounced.pop(0)
            at = Position(int(self.now), next(self._ids))
            self.apply(lambda change, e=effect, at=at: receive.announced(change, e.id, e.posting, at))

    def wait(self, seconds):
        self.context = replace(self.context, now=self.now + seconds)
        self.apply(lambda _: None)

    def write(self, body, by="maya", *, edited=False, **author):
        """A comment written now, which has yet to be delivered."""
        id_ = next(self._ids)
        first, *later = read_comment(body, VERBS) or [Reading(verb="", miss="bare")]
        return Directive(
            reading=first,
            later=tuple(later),
            author=Author(login=by, id=PEOPLE.get(by, 99), **author),
            position=Position(int(self.now), id_),
            private=self.context.repository.private,
            source=Source("comment", id_, self.context.key),
            edited=edited,
        )

    def deliver(self, *inputs):
        self.apply(lambda change: receive.receive(change, inputs))

    def say(self, body, by="maya", **options):
        """Write and deliver a comment, and return its first reaction."""
        self.last = self.write(body, by, **options)
        self.deliver(self.last)
        return self.reaction(self.last)

    def delete(self, comment):
        self.deliver(Deleted(position=comment.position))

    def act(self, body, by="maya", surface="web", **options):
        author = Author(login=by, id=PEOPLE.get(by, 99))
        first, *later = read_comment(body, VERBS)
        act = Act(surface=surface, reading=first, later=tuple(later), **options)
        return self.apply(lambda change: obey_person(change, author, act))

    def reactions(self, comment):
        return [e.content for e in self.effects if isinstance(e, React) and e.source == comment.source]

    def reaction(self, comment):
        return next(iter(self.reactions(comment)), None)

    @property
    def replies(self):
        return [effect.text for effect in self.effects if isinstance(effect, Reply)]

    def effects_of(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def shown(self):
        return api_models.steering_state(self.state, self.context)

    @property
    def queue(self):
        return queue.cards(self.state, self.context)

    def start(self, *phases, **declaration):
        request = RunRequest(**({"phases": phases} if phases else {}), **declaration)
        self.apply(lambda change: lifecycle.put_run(change, request))
        return self

    def transition(self, finished=None, **report):
        self.decision = self.apply(lambda change: transition(change, Report(finished=finished, **report)))
        return self.decision

    def next(self, **report):
        """Finish the open step, if any, and return the next phase, the reason to stop, or "done"."""
        step = self.state.run.step if self.state.run else None
        return name_of(self.transition(step.number if step else None, **report))

    def again(self, **report):
        return name_of(self.transition(**report))

    def checkpoint(self, **asked):
        return self.apply(lambda change: checkpoints.checkpoint(change, Checkpoint(**asked)))

    def heartbeat(self, step, runner, **more):
        return self.apply(
            lambda change: checkpoints.heartbeat(change, Heartbeat(step=step, runner=runner, **more))
        )

    def ask(self, question, **more):
        return self.apply(
            lambda change: questions.ask(change, Ask(question=question, **more), next(self._ids))
        ).id

    def question(self, id_):
        return self.apply(lambda change: questions.read_question(change, id_))

    def confirm(self, summary="Run `alembic upgrade head`", **more):
        asked = Confirm(summary=summary, **more)
        return self.apply(lambda change: checkpoints.confirm(change, asked, next(self._ids))).id

    def approval(self, id_, step=None):
        return self.apply(lambda change: checkpoints.read_approval(change, id_, step))

    def escalate(self, reason="stuck", **more):
        return self.apply(lambda change: escalations.escalate(change, StopRequest(reason=reason, **more)))

    def flag(self, reason="odd", **more):
        return self.apply(lambda change: escalations.flag(change, StopRequest(reason=reason, **more)))

    def sleep(self, seconds, reason="CI is running", **more):
        request = WaitRequest(reason=reason, until=datetime.fromtimestamp(self.now + seconds, UTC), **more)
        return self.apply(lambda change: escalations.declare_wait(change, request))


def name_of(decision):
    if decision is None:
        return "done"
    return decision.reason if isinstance(decision, Obstacle) else decision.step.phase


def gated(name, **gate):
    return {"name": name, "gate": gate or True}


def postings(world):
    """The open requests that get a comment."""
    return [request.posting for request in queue.open_requests(world.state) if request.posting]
