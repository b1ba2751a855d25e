"""Allowing one command, and asking for a run, from each surface. GitHub and Telegram are stand-ins."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from steersman import Client
from tests.web.inbox.visitor import Visitor, path_of

COMMAND = "psql -c 'DELETE FROM orders WHERE id < 10' && echo \"@sam #1 <b>done</b>\""


@pytest.mark.parametrize("surface", ["github", "web", "telegram"])
def test_each_surface_shows_exactly_the_command_and_can_allow_it(maya, run, surface):
    agent = Client(run.stack.url, run.transition()["token"])
    asked = agent.confirm(run.name, f"Run `{COMMAND}`", wait=0)
    prompt, visitor = maya.hears("Action to approve"), Visitor(run.stack)

    with visitor.http, ThreadPoolExecutor(1) as pool:
        page = visitor.sign_in("maya", to=path_of(run))
        assert f"`{COMMAND}`" in run.next_reply()
        assert COMMAND in prompt.text
        assert COMMAND in page.text
        decision = pool.submit(agent.approval, asked.id, wait=30)
        if surface == "github":
            run.comment(f"/approve {asked.id}")
        elif surface == "web":
            visitor.submit(page, asked.id, do="approve")
        else:
            maya.press(prompt, "Approve")

    assert not asked
    assert decision.result()
    assert decision.result().by == "maya"
    assert maya.retired(prompt).startswith("Approved by maya")


@pytest.mark.parametrize("surface", ["web", "telegram"])
def test_each_surface_can_ask_for_a_run(maya, run, surface):
    run.comment("/cancel")
    visitor = Visitor(run.stack)

    with visitor.http:
        if surface == "web":
            visitor.submit(
                visitor.sign_in("maya", to=path_of(run)), "start-1", do="start", text="the API first"
            )
        else:
            maya.send(f"/start {run} the API first")
            maya.hears("/start accepted")

    assert run.start_run(fresh="requested")["run"]["number"] == 2
    assert "the API first" in run.transition(wait=10)["guidance"]
