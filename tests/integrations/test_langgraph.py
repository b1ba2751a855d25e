import asyncio
import operator
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

from steersman import Aborted, AsyncClient, BadInput, Conflict, Parked, SteersmanError, Unreachable, calls
from steersman.langgraph import current_step, steer
from tests.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/langgraph/agent.py"
PHASES = ["plan", "implement", "review"]


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    """A developer's own settings must not send these graphs to LangSmith."""
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.delenv(name, raising=False)


class State(TypedDict):
    done: Annotated[list, operator.add]


class Agent:
    """A real graph whose nodes note that they ran. `does[node]` runs inside it, and its result is kept."""

    def __init__(self, issue, nodes=PHASES, phases=PHASES, edges=None, **does):
        self.issue, self.phases, self.does, self.ran, self.told = issue, phases, does, [], {}
        self.builder = StateGraph(State)
        for name in nodes:
            self.builder.add_node(name, self._node(name))
        for before, after in edges or zip([START, *nodes], nodes, strict=False):
            (self.builder.add_conditional_edges if callable(after) else self.builder.add_edge)(before, after)
        self.graph = self.builder.compile(checkpointer=InMemorySaver())

    def _node(self, name):
        def node(state):
            result = self.does[name]() if name in self.does else name
            self.ran.append(name)
            self.told[name] = current_step().guidance
            return {"done": [result]}

        return node

    def says_once(self, node, *comments):
        def say():
            del self.does[node]
            for comment in comments:
                assert self.issue.comment(comment).reaction == "+1"
            return node

        self.does[node] = say
        return self

    def go(self, **options):
        client = AsyncClient(self.issue.stack.url, self.issue.stack.token)
        options = {"client": client, "wait": False} | options
        return asyncio.run(steer(self.graph, {"done": []}, self.issue.name, self.phases, **options))["done"]

    def parks(self):
        with pytest.raises(Parked) as stop:
            self.go()
        return stop.value.reason


def answer(issue, value):
    asked = issue.next_reply()
    assert issue.comment(f"/answer {value}").reaction == "+1"
    return asked


def steps(issue):
    return [event["detail"]["phase"] for event in issue.events if event["kind"] == "step_started"]


@pytest.mark.slow
def test_the_example_survives_being_killed_while_its_question_is_open(issue, stack, tmp_path):
    log, started = tmp_path / "log", []
    command = [sys.executable, "-u", EXAMPLE, issue.name]
    env = {"PATH": os.environ["PATH"], "STEERSMAN_URL": stack.url, "STEERSMAN_TOKEN": stack.token}

    def start():
        with log.open("a") as file:
            started.append(subprocess.Popen(command, env=env, cwd=tmp_path, stdout=file, stderr=file))
        eventually(lambda: log.read_text().count("is waiting (question)") == len(started), timeout=60)
        return started[-1]

    try:
        start().kill()
        assert "Which database?" in issue.next_reply()
        again = start()
        issue.comment("/answer postgres")
        assert again.wait(60) == 0, log.read_text()
    finally:
        for process in started:
            process.kill()
            process.wait()

    printed = log.read_text()
    assert (printed.count("[plan]"), printed.count("[implement]")) == (1, 1)
    assert printed.endswith("Done. Plan: add a cache, on postgres\n")
    assert [event["kind"] for event in issue.events].count("question_asked") == 1
    assert issue.unread_replies() == []
    assert issue.state["run"]["spent"] == 0.5

    issue.comment("/redo implement keep it small")
    with subprocess.Popen(command, env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as third:
        try:
            assert "Which database?" in answer(issue, "sqlite")
            redone = third.communicate(timeout=60)[0]
        finally:
            third.kill()
    assert redone.endswith("on sqlite\n")
    assert (redone.count("[plan]"), redone.count("[implement]")) == (0, 1)
    assert "keep it small" in redone


def test_guidance_reaches_the_next_node_even_inside_a_phase(issue):
    agent = Agent(issue, ["load", "plan", "tools", "implement"], ["plan", "implement"])
    agent.says_once("plan", "/steer use postgres")

    assert agent.go() == ["load", "plan", "tools", "implement"]
    assert ["use postgres" in told for told in agent.told.values()] == [False, False, True, True]
    assert steps(issue) == ["plan", "implement"]
    assert agent.go() == agent.ran


@pytest.mark.parametrize("node", ["load", "plan", "tools"])
@pytest.mark.parametrize(("directive", "stop"), [("/pause", Parked), ("/abort", Aborted)])
def test_no_node_starts_after_a_stop_and_none_repeats_after_the_resume(issue, node, directive, stop):
    nodes = ["load", "plan", "tools", "implement"]
    agent = Agent(issue, nodes, ["plan", "implement"]).says_once(node, directive)
    for _ in range(2):
        with pytest.raises(stop):
            agent.go()
        assert agent.ran == nodes[: nodes.index(node) + 1]

    issue.comment("/resume")
    assert agent.go() == agent.ran == nodes


@pytest.mark.parametrize(
    ("during", "expected"),
    [
        ("plan", ["plan", *PHASES]),
        ("implement", ["plan", "implement", *PHASES]),
        ("review", [*PHASES, *PHASES]),
    ],
)
def test_a_redo_goes_back_once_and_keeps_the_state(issue, during, expected):
    agent = Agent(issue).says_once(during, "/redo plan wrong table")

    assert agent.go() == agent.ran == steps(issue) == expected
    assert "wrong table" in agent.told["plan"]


def test_a_redo_reopens_a_finished_graph_and_its_question_gets_a_new_answer(issue):
    agent = Agent(issue, implement=lambda: interrupt("Which database?"))
    assert agent.parks() == "question"
    answer(issue, "postgres")
    assert agent.go() == ["plan", "postgres", "review"]

    issue.comment("/redo implement")
    assert agent.parks() == agent.parks() == "question"
    assert "Asked 2 times" in answer(issue, "sqlite")
    assert agent.go() == ["plan", "postgres", "review", "sqlite", "review"]
    assert issue.unread_replies() == []


def test_each_turn_of_a_loop_gets_its_own_answer(issue):
    edges = [(START, "plan"), ("plan", lambda state: END if state["done"][-1] == "no" else "plan")]
    agent = Agent(issue, ["plan"], ["plan"], edges, plan=lambda: interrupt(" Send another?\r\n"))
    for value in ("yes", "yes", "no"):
        assert agent.parks() == "question"
        answer(issue, value)

    assert agent.go() == ["yes", "yes", "no"]


def test_a_redone_node_can_ask_new_questions(issue):
    agent = Agent(issue)
    agent.go()
    agent.does["plan"] = lambda: interrupt("Which table?") + interrupt("Which column?")
    issue.comment("/redo plan")
    for value in ("users.", "name"):
        assert agent.parks() == agent.parks() == "question"
        answer(issue, value)

    assert agent.go() == [*PHASES, "users.name", "implement", "review"]


def test_a_redo_while_a_question_is_open_drops_the_waiting_node(issue):
    agent = Agent(issue, implement=lambda: interrupt("Which database?"))
    agent.parks()
    issue.comment("/redo plan")
    assert issue.queue == []
    assert agent.parks() == "question"
    answer(issue, "sqlite")

    assert agent.go() == ["plan", "plan", "sqlite", "review"]


def test_a_skipped_phase_does_not_run(issue):
    assert Agent(issue).says_once("plan", "/skip implement").go() == ["plan", "review"]


def test_a_gate_holds_the_next_node_and_a_rejection_runs_its_phase_again(issue):
    agent = Agent(issue, phases=[{"name": "plan", "gate": True}, "implement", "review"])
    agent.does["plan"] = lambda: current_step().report(evidence={"summary": "Two tables"}) or "plan"
    for decision in ("/reject one table", "/approve"):
        assert agent.parks() == "gate"
        assert "Two tables" in issue.next_reply()
        issue.comment(decision)

    assert agent.go() == ["plan", *PHASES]


def test_the_graph_keeps_its_own_loops_and_early_end(issue):
    def route(state):
        return "implement" if state["done"].count("implement") < 2 else END

    agent = Agent(issue, edges=[(START, "plan"), ("plan", "implement"), ("implement", route)])

    assert agent.go() == ["plan", "implement", "implement"]
    assert issue.state["run"]["status"] == "done"


def test_an_edge_cannot_jump_over_a_gate(issue):
    phases = ["plan", {"name": "implement", "gate": True}, "review"]
    agent = Agent(issue, phases=phases, edges=[(START, "plan"), ("plan", "review")])
    for _ in range(2):
        with pytest.raises(Conflict, match="gate"):
            agent.go()
    assert agent.ran == ["plan"]


def test_an_endless_loop_meets_the_recursion_limit(issue):
    agent = Agent(issue, edges=[(START, "plan"), ("plan", lambda state: "plan")])
    with pytest.raises(GraphRecursionError):
        agent.go(config={"recursion_limit": 5})


@pytest.mark.parametrize("lost", range(1, 6))
def test_a_crash_before_a_step_is_reported_repeats_no_node(issue, monkeypatch, lost):
    agent, transition = Agent(issue).says_once("implement", "/redo plan"), calls.transition

    def crash(api, name, **report):
        if report.get("finished") == lost:
            raise Unreachable("crash")
        return transition(api, name, **report)

    with monkeypatch.context() as patch, pytest.raises(Unreachable):
        patch.setattr(calls, "transition", crash)
        agent.go()

    assert agent.go() == agent.ran == ["plan", "implement", *PHASES]


@pytest.mark.parametrize("call", [1, 2])
@pytest.mark.parametrize(
    ("directive", "expected"), [("/redo plan", ["plan", *PHASES]), ("/skip implement", ["plan", "review"])]
)
def test_a_crash_halfway_through_a_jump_loses_nothing(issue, monkeypatch, directive, expected, call):
    agent, made = Agent(issue).says_once("plan", directive), []
    update = agent.graph.aupdate_state

    async def crash(*given, **options):
        made.append(given)
        if len(made) == call:
            raise OSError("disk full")
        return await update(*given, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
        patch.setattr(agent.graph, "aupdate_state", crash)
        agent.go()

    assert agent.go() == agent.ran == expected


def test_a_node_that_raised_runs_again(issue):
    agent = Agent(issue, implement=lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        agent.go()
    agent.does.clear()

    assert agent.go() == PHASES


class Size(BaseModel):
    replicas: int


@pytest.mark.parametrize(
    ("value", "schema", "shown", "typed", "expected"),
    [
        ({"question": "Go on?", "type": "boolean"}, None, "Go on?", "no", False),
        ({"question": "Send it?", "to": "Zoë"}, None, "Zoë", "later", "later"),
        ({"tool": "deploy"}, None, "deploy", "fine", "fine"),
        ("How many?", int, "How many?", "0", 0),
        ("Go on?", bool, "Go on?", "yes", True),
        ("Which?", Literal["red", "blue"], "blue", "2", "blue"),
        ("Which?", list[Literal["red", "blue"]], "blue", "1, 2", ["red", "blue"]),
        ("What size?", Size, "replicas", '{"replicas": 3}', "replicas=3"),
    ],
)
def test_an_interrupt_returns_the_typed_answer(issue, value, schema, shown, typed, expected):
    def ask():
        got = interrupt(value, response_schema=schema)
        return str(got) if isinstance(got, Size) else got

    agent = Agent(issue, plan=ask)
    agent.parks()

    assert shown in answer(issue, typed)
    assert agent.go()[0] == expected


def test_more_parallel_interrupts_than_may_be_open_each_get_their_own_answer(issue):
    branches = list("abcde")
    asks = {name: lambda name=name: name + interrupt(f"Value of {name}?") for name in branches}
    edges = [(START, "plan"), *(("plan", name) for name in branches)]
    agent = Agent(issue, ["plan", *branches], ["plan"], edges, **asks)
    for count in (4, 1):
        assert agent.parks() == "question"
        assert len(issue.queue) == count
        for item in issue.queue:
            issue.comment(f"/answer {item['id']} {issue.question(item['id'])['question'][-2].upper()}")

    assert agent.go() == ["plan", "aA", "bB", "cC", "dD", "eE"]


def test_an_interrupt_inside_a_subgraph_is_a_question_too(issue):
    inner = StateGraph(State).add_node("ask", lambda state: {"done": [interrupt("Which database?")]})
    agent = Agent(issue, phases=["plan", "implement"])
    outer = StateGraph(State).add_node("plan", inner.add_edge(START, "ask").compile())
    outer.add_node("implement", lambda state: {"done": ["implement"]})
    agent.graph = outer.add_edge(START, "plan").add_edge("plan", "implement").compile(InMemorySaver())
    agent.parks()
    answer(issue, "postgres")

    assert agent.go() == ["postgres", "implement"]


def test_an_answer_does_not_move_a_paused_graph(issue):
    agent = Agent(issue, plan=lambda: interrupt("Which database?"))
    agent.parks()
    issue.comment("/pause")
    answer(issue, "postgres")

    assert (agent.parks(), agent.ran) == ("paused", [])


def test_a_question_that_an_abort_abandoned_is_asked_anew(issue):
    agent = Agent(issue, plan=lambda: interrupt("Which database?"))
    agent.parks()
    issue.next_reply()
    issue.comment("/abort")
    issue.comment("/resume")

    assert agent.parks() == "question"
    answer(issue, "postgres")
    assert agent.go()[0] == "postgres"


def test_a_timed_out_question_waits_for_a_resume_and_then_gives_none(issue):
    agent = Agent(issue, plan=lambda: interrupt({"question": "Which database?", "ttl": 0.01}))
    agent.parks()
    (item,) = eventually(lambda: [item for item in issue.queue if item["kind"] == "timed_out"])
    assert agent.parks() == "timed_out"

    issue.comment(f"/resume {item['id']}")
    assert agent.go() == [None, "implement", "review"]


def test_a_node_can_ask_until_the_answer_will_do(issue):
    def insist():
        while not (age := interrupt("Your age?")).isdecimal():
            pass
        return age

    agent = Agent(issue, plan=insist)
    for value in ("old", "80"):
        assert agent.parks() == "question"
        answer(issue, value)
    assert agent.go()[0] == "80"


def test_a_node_that_insists_on_the_same_key_fails_instead_of_spinning(issue):
    def insist():
        while not interrupt({"question": "Your age?", "key": "age"}).isdecimal():
            pass

    agent = Agent(issue, plan=insist)
    agent.parks()
    answer(issue, "old")
    with pytest.raises(SteersmanError, match="repeats its question"):
        agent.go()


def test_lost_checkpoints_are_an_error_that_a_redo_mends(issue):
    Agent(issue).says_once("plan", "/pause").parks()
    issue.comment("/resume")
    forgetful = Agent(issue)
    with pytest.raises(SteersmanError, match="/redo plan"):
        forgetful.go()

    issue.comment("/redo plan")
    assert forgetful.go() == PHASES


def test_a_fresh_run_gets_a_fresh_thread(issue):
    agent = Agent(issue)
    assert agent.go() == agent.go(fresh=True) == PHASES
    assert agent.ran == PHASES * 2


@pytest.mark.parametrize(
    ("phases", "compiled", "message"),
    [
        (["paln"], {"checkpointer": InMemorySaver()}, "plan, implement, review"),
        (PHASES, {}, "checkpointer"),
        (PHASES, {"checkpointer": InMemorySaver(), "interrupt_before": ["review"]}, "gates"),
    ],
)
def test_an_unfit_graph_is_refused_before_a_run_starts(issue, phases, compiled, message):
    agent = Agent(issue, phases=phases)
    agent.graph = agent.builder.compile(**compiled)
    with pytest.raises(BadInput, match=message):
        agent.go()
    assert issue.state["run"] is None
