"""Steer a LangGraph graph between its nodes, and put its `interrupt()`s to people as questions.

The graph runs one superstep at a time. Each checkpoint is stamped with the step that made it, so after a crash
the checkpointer and the server together say where to go on.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeAlias

from steersman.aio import AsyncClient, AsyncRun
from steersman.errors import BadInput, Parked, SteersmanError
from steersman.interrupts import as_question, worded_anew
from steersman.values import Phase, Step

try:
    from langchain_core.runnables import RunnableConfig
    from langgraph.constants import END
    from langgraph.errors import GraphDrained, GraphRecursionError
    from langgraph.pregel import Pregel
    from langgraph.runtime import RunControl
    from langgraph.types import Command, StateSnapshot
except ImportError as error:
    raise ImportError("This needs LangGraph: install steersman with its `langgraph` extra.") from error

__all__ = ["current_step", "steer"]

Graph: TypeAlias = Pregel[Any, Any, Any, Any]

_STAMP = "steersman_step"
# Stamps that are no step: before the first phase, and halfway through a /redo or a /skip.
_ENTERING, _JUMPING = 0, -1
_RECURSION_LIMIT = 1000
_MOST_OPEN_QUESTIONS = 4

_step: ContextVar[Step] = ContextVar("steersman_step")


def current_step() -> Step:
    """Inside a node: the step that it belongs to, with its `guidance` up to date."""
    try:
        return _step.get()
    except LookupError:
        raise BadInput("current_step() works inside a node of a graph that `steer` is running.") from None


async def steer(
    graph: Graph,
    inputs: Any,
    issue: str,
    phases: Sequence[str | Phase],
    *,
    config: RunnableConfig | None = None,
    context: Any = None,
    client: AsyncClient | None = None,
    budget: float | None = None,
    approve_each_step: bool = False,
    pipeline: str | None = None,
    fresh: bool = False,
    wait: bool = True,
    on_wait: Callable[[Parked], object] | None = None,
) -> Any:
    """Run the graph to its end and return its state. `phases` names the nodes at which a phase begins.

    Raises Aborted, or Parked unless it may `wait`. After either, or a crash, call it again to go on.
    """
    names = [phase if isinstance(phase, str) else phase["name"] for phase in phases]
    _check(graph, names)
    run = (client or AsyncClient()).run(
        issue,
        phases,
        budget=budget,
        approve_each_step=approve_each_step,
        pipeline=pipeline,
        fresh=fresh,
        wait=wait,
        on_wait=on_wait,
    )
    state, config = await run.state(), config or {}
    assert state.run
    own_thread = {"thread_id": f"{state.issue}/{state.run.number}/{state.run.started_at}"}
    config = {**config, "configurable": own_thread | config.get("configurable", {})}
    walk = _Walk(graph, inputs, config, context, run, names)
    async for step in run:
        inside = _step.set(step)
        try:
            await walk.take(step)
        finally:
            _step.reset(inside)
    return (await walk.look()).values


def _check(graph: Graph, phases: list[str]) -> None:
    if not graph.checkpointer:
        raise BadInput("The graph cannot stop between nodes. Compile it with a checkpointer.")
    if graph.interrupt_before_nodes or graph.interrupt_after_nodes:
        raise BadInput("Nobody would be asked at the graph's breakpoints. Replace them with gates on phases.")
    nodes = [name for name in graph.nodes if not name.startswith("__")]
    if unknown := [name for name in phases if name not in nodes]:
        raise BadInput(f"The phase {unknown[0]!r} is no node of the graph. Use some of: {', '.join(nodes)}.")


class _Walk:
    def __init__(
        self,
        graph: Graph,
        inputs: Any,
        config: RunnableConfig,
        context: Any,
        run: AsyncRun,
        phases: list[str],
    ) -> None:
        self.graph, self.inputs, self.config, self.context = graph, inputs, config, context
        self.run, self.phases = run, phases
        self.supersteps = 0
        # The questions whose values the graph has been given, by task and id.
        self.answered: dict[tuple[str, str], str] = {}

    async def take(self, step: Step) -> None:
        """Run the step's phase, or what a crash left of it, up to the node that begins the next."""
        now = await self.look()
        if now.created_at is None:
            await self.require_a_beginning(step)
            now = await self.invoke(self.inputs, _ENTERING)
        while _stamp(now) == _ENTERING and not self.at_a_border(now):
            if not (moved := await self.advance(step, now, _ENTERING)):
                return
            now = moved

        if _stamp(now) != step.step:
            ahead = self.phase_ahead(now)
            skipped = ahead is not None and self.phases.index(ahead) < self.phases.index(step.phase)
            if step.redo or skipped or _stamp(now) == _JUMPING:
                now = await self.jump_to(step)
            elif ahead != step.phase:
                step.report(next=ahead, evidence={"summary": "The graph did not go through this phase."})
                return
        while not (_has_begun(now, step) and self.at_a_border(now)):
            if not (moved := await self.advance(step, now, step.step)):
                return
            now = moved
        step.report(next=self.phase_ahead(now))

    async def advance(self, step: Step, now: StateSnapshot, stamp: int) -> StateSnapshot | None:
        """One superstep; or None, and the step is offered again once the run can move."""
        signal = await self.run.checkpoint(guidance="all")
        if signal.action != "continue" or (answers := await self.answers(step, now)) is None:
            step.leave_unfinished()
            return None
        step.guidance = signal.guidance
        return await self.invoke(Command(resume=answers) if answers else None, stamp)

    async def jump_to(self, step: Step) -> StateSnapshot:
        """Keep the state, and make the step's node the only one to run next."""
        while True:
            await self.graph.aupdate_state(self.stamped(_JUMPING), None, as_node=END)
            if not (await self.look()).tasks:
                break
        # A goto is only a pending write, which would hide the node's interrupts. So it is made without
        # running anything, and the update after it puts it in a checkpoint.
        idle = RunControl()
        idle.request_drain()
        with suppress(GraphDrained):
            await self.graph.ainvoke(Command(goto=step.phase), self.stamped(_JUMPING), control=idle)
        await self.graph.aupdate_state(self.stamped(step.step), None, as_node=END)
        return await self.look()

    async def answers(self, step: Step, now: StateSnapshot) -> dict[str, Any] | None:
        """Each interrupt's value by its id, or None while a question is open."""
        values, asked_by, pending = {}, {}, 0
        earlier = {*self.answered.values(), *(answer.question for answer in step.answers)}
        for task in now.tasks:
            for raised in task.interrupts:
                if raised not in now.interrupts or pending == _MOST_OPEN_QUESTIONS:
                    continue
                fields = as_question(raised.value, raised.response_schema)
                if "key" not in fields:
                    # The key finds this interrupt's own question, so the new wording is only for a later one.
                    fields |= {"key": raised.id, "question": worded_anew(fields["question"], earlier)}
                asked = await self.run.ask(**fields, wait=0)
                if (task.id, asked.id) in self.answered:
                    raise SteersmanError(
                        f"The node {task.name} repeats its question {asked.id}, and would get the same answer "
                        "for ever. Remove the question's key."
                    )
                pending += asked.state in ("pending", "abandoned")
                values[raised.id] = asked.value
                asked_by[task.id, asked.id] = asked.question
        # A timeout needs a person's /resume, and any wait leaves time for a /pause.
        if pending or (values and (await self.run.state()).waiting):
            return None
        self.answered |= asked_by
        return values

    async def invoke(self, given: Any, stamp: int) -> StateSnapshot:
        # LangGraph counts within one call, so it would never see a loop.
        limit = {**(self.graph.config or {}), **self.config}.get("recursion_limit", _RECURSION_LIMIT)
        self.supersteps += 1
        if isinstance(limit, int) and self.supersteps > limit:
            raise GraphRecursionError(
                f"The graph has not ended in {limit} supersteps. Raise recursion_limit."
            )
        await self.graph.ainvoke(
            given, self.stamped(stamp), context=self.context, interrupt_before="*", durability="sync"
        )
        return await self.look()

    async def require_a_beginning(self, step: Step) -> None:
        if step.phase == self.phases[0]:
            return
        kinds = [
            event.kind for event in await self.run.events() if event.kind in ("run_started", "step_finished")
        ]
        if kinds[-1:] == ["step_finished"]:
            raise SteersmanError(
                f"{self.run.issue} is at {step.phase}, but the checkpointer has nothing of its earlier phases. "
                f"Use the one that the run began with, or comment: /redo {self.phases[0]}"
            )

    async def look(self) -> StateSnapshot:
        return await self.graph.aget_state(self.config)

    def stamped(self, stamp: int) -> RunnableConfig:
        return {**self.config, "metadata": {**self.config.get("metadata", {}), _STAMP: stamp}}

    def at_a_border(self, now: StateSnapshot) -> bool:
        return not now.tasks or self.phase_ahead(now) is not None

    def phase_ahead(self, now: StateSnapshot) -> str | None:
        ahead = sorted({task.name for task in now.tasks}.intersection(self.phases))
        if len(ahead) > 1:
            raise BadInput(
                f"{' and '.join(ahead)} would run at once, but a run is in one phase at a time. "
                "Make the node before them the phase."
            )
        return ahead[0] if ahead else None


def _stamp(now: StateSnapshot) -> object:
    return dict(now.metadata or {}).get(_STAMP, _ENTERING)


def _has_begun(now: StateSnapshot, step: Step) -> bool:
    """A node of this step has finished."""
    return _stamp(now) == step.step and (now.metadata or {}).get("source") == "loop"
