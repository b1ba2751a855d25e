"""Directives, answers, transitions and the clock in any mixture, watched by a ledger that knows only what people saw."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from app.core.model.change import Conflict
from app.core.model.inputs import Tampered
from app.core.requests.obstacles import own_obstacle
from app.core.requests.queue import queued
from app.core.steps.transition import Go
from tests.support.world import PEOPLE, World, gated

ORDER = ["plan", "build", "review", "ship"]
NEEDED = {"plan": 1, "review": 2}
people = st.sampled_from(sorted(PEOPLE))


class Pipeline(RuleBasedStateMachine):
    @initialize(each_step=st.booleans())
    def begin(self, each_step):
        self.world = World(announces=False, question_rounds=50)
        self.world.start(
            gated("plan"), "build", gated("review", approvals=2), "ship", approve_each_step=each_step
        )
        self.in_flight, self.could_see, self.voters, self.newest_step = [], {}, {}, 0
        self.transition(finish=False, next_=None, digest=None)

    def posted(self):
        run = self.world.state.run
        return {request.id for request in (*run.questions, run.approval) if request and request.position}

    def write(self, body, by, late):
        comment = self.world.write(body, by)
        self.could_see[comment.position.id] = self.posted()
        self.in_flight.append(comment)
        if not late:
            self.deliver(len(self.in_flight) - 1)

    @rule(
        verb=st.sampled_from(["/approve", "/approve", "/answer yes", "/reject no"]),
        by=people,
        named=st.booleans(),
        late=st.booleans(),
    )
    def decide(self, verb, by, named, late):
        word, _, rest = verb.partition(" ")
        ids = [id_ for id_ in sorted(self.posted()) if named]
        self.write(" ".join([word, *ids[:1], rest]), by, late)

    @rule(
        body=st.sampled_from(
            [
                "/resume",
                "/resume",
                "/pause",
                "/abort",
                "/redo plan",
                "/redo review",
                "/skip review",
                "/skip build",
            ]
        ),
        late=st.booleans(),
    )
    def steer(self, body, late):
        self.write(body, "maya", late)

    @rule(by=people)
    def cooperate(self, by):
        """Without this, few runs would get as far as their second gate."""
        self.announce()
        for item in self.world.queue:
            if item.command:
                self.write(item.command.partition(" <")[0] + ": yes", by, late=False)
        self.transition(finish=True, next_=None, digest=None)

    @precondition(lambda self: self.in_flight)
    @rule(index=st.integers(0, 9))
    def deliver(self, index):
        self.watch(lambda: self.world.deliver(self.in_flight.pop(index % len(self.in_flight))))

    @rule()
    def announce(self):
        self.watch(self.world.announce)

    @rule(seconds=st.sampled_from([1, 10, 100_000]))
    def wait(self, seconds):
        self.watch(lambda: self.world.wait(seconds))

    @rule(number=st.integers(0, 30), default=st.sampled_from([None, True]))
    def ask(self, number, default):
        self.watch(lambda: self.world.ask(f"Question {number}?", type="boolean", default=default))

    @precondition(lambda self: self.world.state.run.approval and self.world.state.run.approval.comment_id)
    @rule()
    def tamper(self):
        approval = self.world.state.run.approval
        self.watch(
            lambda: self.world.deliver(Tampered(comment_id=approval.comment_id, at=int(self.world.now)))
        )
        if approval.kind == "gate":
            self.voters.pop(approval.phase, None)

    @rule(
        finish=st.booleans(),
        next_=st.none() | st.sampled_from(ORDER),
        digest=st.none() | st.sampled_from("ab"),
    )
    def transition(self, finish, next_, digest):
        run, flow = self.world.state.run, self.world.state.flow
        finished = run.step.number if finish and run.step else run.last_finished
        evidence = {"digest": digest} if digest and finished else None
        self.world.decision = "refused"
        self.watch(lambda: self.world.transition(finished, next=next_, evidence=evidence))
        decision = self.world.decision
        if decision is None or isinstance(decision, Go):
            reached = ORDER.index(decision.step.phase) if decision else len(ORDER)
            for phase, count in NEEDED.items():
                assert ORDER.index(phase) >= reached or len(self.voters.get(phase, ())) >= count
        if isinstance(decision, Go):
            assert flow == "running"
            if decision.step.number > self.newest_step:
                self.newest_step = decision.step.number
                self.voters = {
                    phase: who for phase, who in self.voters.items() if ORDER.index(phase) < reached
                }

    def watch(self, action):
        seen = len(self.world.events)
        try:
            action()
        except Conflict:
            return
        landed = None
        for event in self.world.events[seen:]:
            if event.kind in ("approved", "rejected", "question_answered"):
                landed = event
            elif event.kind == "directive" and landed:
                assert landed.detail["id"] in self.could_see[event.detail["comment"]]
                if (landed.kind, landed.detail.get("kind")) == ("approved", "gate"):
                    assert event.detail["verb"] == "approve"
                    self.voters.setdefault(landed.detail["phase"], set()).add(event.by)
                landed = None

    @invariant()
    def whatever_stops_the_run_is_in_the_queue(self):
        world = self.world
        found = own_obstacle(world.state, world.context)
        assert bool(queued(world.state)) == bool(world.queue)
        assert found is None or world.queue


TestPipeline = Pipeline.TestCase
TestPipeline.settings = settings(
    max_examples=80, stateful_step_count=50, deadline=None, derandomize=True, database=None
)
