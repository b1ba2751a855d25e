"""A graph that people can steer: python examples/langgraph/agent.py acme/api#42"""

import asyncio
import sys
from typing import TypedDict

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from steersman import Aborted
from steersman.langgraph import current_step, steer


class State(TypedDict, total=False):
    task: str
    plan: str
    change: str


def model(prompt: str) -> str:
    """Put your model here."""
    step = current_step()
    print(f"[{step.phase}] {prompt}\n{step.guidance}", flush=True)
    step.report(cost=0.25)
    return prompt


def plan(state: State) -> State:
    return {"plan": model(f"Plan: {state['task']}")}


def implement(state: State) -> State:
    # The node runs again from its top once there is an answer, so it asks before it does anything.
    database = interrupt({"question": "Which database?", "options": ["postgres", "sqlite"]})
    return {"change": model(f"{state['plan']}, on {database}")}


async def main(issue: str) -> None:
    builder = StateGraph(State).add_sequence([plan, implement]).add_edge(START, "plan")
    async with AsyncSqliteSaver.from_conn_string("checkpoints.sqlite") as saver:
        graph = builder.compile(checkpointer=saver)
        state = await steer(graph, {"task": "add a cache"}, issue, ["plan", "implement"], on_wait=print)
    print(f"Done. {state['change']}")


try:
    asyncio.run(main(sys.argv[1]))
except Aborted as stop:
    sys.exit(str(stop))
