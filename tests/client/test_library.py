import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from steersman import Aborted, AsyncClient, Client, Conflict, Parked, Refused
from tests.support.waiting import eventually

PHASES = ["plan", "build"]


@pytest.fixture
def meanwhile():
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


def test_the_loop_follows_pause_steer_redo_abort_and_a_redo_after_done(client, issue, meanwhile):
    parked = queue.Queue()
    run = client.run(issue.name, PHASES, on_wait=parked.put)
    assert run.next_step().phase == "plan"

    issue.comment("/pause")
    waiting = meanwhile(run.next_step)
    assert parked.get(timeout=30).reason == "paused"
    issue.comment("/steer use postgres")
    assert not waiting.done()
    issue.comment("/resume")
    step = waiting.result(30)
    assert (step.phase, "use postgres" in step.guidance) == ("build", True)

    issue.comment("/redo plan")
    step = run.next_step()
    assert (step.phase, step.redo) == ("plan", True)

    issue.comment("/abort")
    with pytest.raises(Aborted, match="/resume"):
        run.next_step()
    issue.comment("/resume")
    assert [step.phase for step in run] == ["build"]

    issue.comment("/redo build")
    assert [step.phase for step in run] == ["build"]


def test_a_break_or_an_exception_finishes_nothing(client, issue):
    run = client.run(issue.name, PHASES)
    for _ in run:
        break
    with pytest.raises(ZeroDivisionError):
        for _ in run:
            raise ZeroDivisionError
    assert [(step.step, step.phase) for step in run] == [(1, "plan"), (2, "build")]


def test_a_step_reports_cost_evidence_and_next(client, issue):
    run = client.run(issue.name, ["plan", "build", {"name": "review", "gate": True}], wait=False)
    with pytest.raises(Parked) as parked:
        for step in run:
            step.report(cost=0.25)
            step.report(
                cost=0.25, next="review" if step.phase == "plan" else None, evidence={"summary": "Green"}
            )
    assert (parked.value.reason, run.state().run.spent, run.state().run.step) == ("gate", 1, 2)
    assert "Green" in issue.next_reply()
    issue.comment(parked.value.clears)
    assert list(run) == []


def test_an_escalated_step_comes_again_with_the_decision_and_its_cost_still_counts(client, issue):
    run = client.run(issue.name, ["plan"], wait=False)
    run.next_step().report(cost=1)
    stop = run.escalate("No credentials")
    with pytest.raises(Parked, match="escalation"):
        run.next_step()
    assert run.state().run.spent == 1
    issue.comment(f"/resume {stop.id} use the vault")
    again = run.next_step()
    assert (again.step, "use the vault" in again.guidance) == (1, True)
    assert run.next_step() is None
    assert run.state().run.spent == 1


def test_a_declared_wait_wakes_by_itself_and_offers_the_step_again(client, issue):
    run = client.run(issue.name, PHASES)
    run.next_step()
    assert run.declare_wait("CI", until=timedelta(seconds=0.2)).kind == "declared_wait"
    assert run.next_step().step == 1


@pytest.mark.parametrize(("directive", "action"), [("/abort", "stop"), ("/pause", "hold")])
def test_a_step_that_a_checkpoint_ended_is_not_finished(client, issue, directive, action):
    run = client.run(issue.name, PHASES)
    run.next_step()
    issue.comment("/steer be brief")
    assert "be brief" in run.checkpoint().guidance
    assert run.checkpoint().guidance == ""
    issue.comment(directive)
    assert run.checkpoint().action == action
    issue.comment("/resume")
    assert run.next_step().phase == "plan"


def test_ask_waits_for_the_answer_and_later_steps_receive_it(client, issue, meanwhile):
    run = client.run(issue.name, PHASES)
    run.next_step()
    asking = meanwhile(run.ask, "Which database?", options=["postgres", "sqlite"])
    assert "Which database?" in issue.next_reply()
    issue.comment("/answer 2", by="sam")
    assert (asking.result(30).value, asking.result().respondent) == ("sqlite", "sam")
    assert [answer.value for answer in run.next_step().answers] == ["sqlite"]


def test_an_abort_ends_a_waiting_ask(client, issue, meanwhile):
    asking = meanwhile(client.run(issue.name, PHASES).ask, "Why?")
    issue.next_reply()
    issue.comment("/abort")
    with pytest.raises(Aborted, match="operator-abort"):
        asking.result(30)


def test_a_run_that_does_not_wait_parks_on_its_question_and_finds_the_answer_later(client, issue):
    def orchestrate():
        run = client.run(issue.name, ["plan"], wait=False)
        return [run.ask("How many?", type="number").value for _ in run]

    with pytest.raises(Parked) as parked:
        orchestrate()
    issue.comment(parked.value.clears.replace("<value>", "3"))
    assert orchestrate() == [3]


def test_a_lease_keeps_others_out_until_it_is_released(client, issue):
    mine, theirs = (client.run(issue.name, PHASES, runner=name, wait=False) for name in "ab")
    mine.next_step()
    with pytest.raises(Parked, match="leased"):
        theirs.next_step()
    assert mine.heartbeat().action == "continue"
    mine.heartbeat(release=True)
    assert theirs.next_step().step == 1
    with pytest.raises(Conflict, match="lease-lost"):
        mine.heartbeat()


def test_a_steps_token_can_flag_but_not_move_the_run(client, issue):
    step = client.run(issue.name, PHASES).next_step()
    assert step.token not in repr(step)
    agent = Client(client.url, step.token)
    flag = agent.flag(issue.name, "Odd")
    assert flag.id in [item.id for item in client.queue("@maya").items]
    with pytest.raises(Refused, match="403"):
        agent.transition(issue.name, finished=1)


@pytest.mark.slow
def test_the_loop_rides_out_a_restart(new_stack, meanwhile):
    stack, outages = new_stack().start(), queue.Queue()
    issue = stack.add_issue()
    run = Client(stack.url, stack.token, retry_for=0, on_retry=outages.put).run(issue.name, PHASES)
    run.next_step().report(cost=1)
    stack.webs[0].kill()
    waiting = meanwhile(run.next_step)
    outages.get(timeout=30)
    assert not waiting.done()
    stack.start()
    assert (waiting.result(60).phase, run.state().run.spent) == ("build", 1)


def test_the_async_loop_asks_and_waits(stack, issue):
    async def orchestrate():
        run = AsyncClient(stack.url, stack.token).run(issue.name, PHASES)
        return [(step.phase, (await run.ask("Ship?", type="boolean")).value) async for step in run]

    async def converse():
        task = asyncio.create_task(orchestrate())
        for answer in ("no", "yes"):
            (item,) = await asyncio.to_thread(eventually, lambda: issue.queue)
            await asyncio.to_thread(issue.comment, f"/answer {item['id']} {answer}")
        return await task

    assert asyncio.run(converse()) == [("plan", False), ("build", True)]


def test_losing_every_first_response_loses_and_repeats_nothing(stack, issue):
    class Lossy(Client):
        lose = False

        def _send(self, request):
            outcome, self.lose = super()._send(request), not self.lose
            return ConnectionResetError() if self.lose else outcome

    run, seen = Lossy(stack.url, stack.token).run(issue.name, PHASES, fresh=True), []
    for step in run:
        seen.append(step.phase)
        step.report(cost=1)
        if step.step == 2:
            issue.comment("/steer be brief")
            assert "be brief" in run.checkpoint().guidance
            run.flag("Odd")
            issue.comment("/redo plan")
    assert seen == ["plan", "build", "plan", "build"]
    assert (issue.state["run"]["spent"], issue.state["redo_count"], len(issue.queue)) == (4, 1, 1)
    assert [event["kind"] for event in issue.events].count("flag") == 1


def test_a_transition_has_the_apis_fields_as_attributes(client, issue):
    client.start(issue.name, PHASES)
    first = client.transition(issue.name)
    assert {name: getattr(first, name) for name in first.json if name != "state"} | {
        "state": first.state.json
    } == first.json
    assert client.transition(issue.name, finished=first.step).phase == "build"


def test_the_loop_goes_on_when_a_redo_abandons_its_question(client, issue, meanwhile):
    run = client.run(issue.name, PHASES)
    run.next_step()
    run.next_step()
    asking = meanwhile(run.ask, "Which database?")
    eventually(lambda: issue.queue)
    issue.comment("/redo plan")
    assert asking.result(30).state == "abandoned"
    step = run.next_step()
    assert (step.phase, step.redo) == ("plan", True)
