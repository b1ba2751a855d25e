"""Nothing that needs no GitHub waits for it."""

from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from app.web.backend import MOST_ASKING_GITHUB
from tests.support.waiting import eventually
from tests.web.inbox.visitor import Visitor

SLOW = 6


@pytest.fixture
def stack(new_stack):
    return new_stack().start()


def mistyped_repository(stack, number):
    return lambda: stack.call("GET", f"/v1/repos/acme/typo{number}/issues/1/state").status


def inbox_page(stack, _number):
    visitor = Visitor(stack)
    visitor.http.get(visitor.callback_for("maya"), allow_redirects=False)
    return lambda: visitor.get("/runs").status


def sign_in(stack, _number):
    visitor = Visitor(stack)
    callback = visitor.callback_for("maya")
    return lambda: visitor.http.get(callback, allow_redirects=False).status_code


@pytest.mark.parametrize(
    ("prepare", "status"), [(mistyped_repository, 404), (inbox_page, 200), (sign_in, 303)]
)
def test_a_checkpoint_and_the_health_check_overtake_requests_that_wait_for_github(stack, prepare, status):
    issue = stack.add_issue()
    issue.start_run(phases=["plan"])
    issue.transition()
    requests = [prepare(stack, number) for number in range(24)]
    stack.github.set_latency(SLOW)

    with ThreadPoolExecutor(len(requests)) as pool:
        waiting = [pool.submit(request) for request in requests]
        eventually(lambda: all(each.running() for each in waiting))
        for _ in range(20):
            assert stack.call("POST", f"{issue.path}/checkpoint", {}).json["action"] == "continue"
            assert stack.call("GET", "/healthz").status == 200

        assert not any(each.done() for each in waiting)
        stack.github.set_latency(0)
        assert {each.result() for each in waiting} == {status}


def test_past_the_limit_a_request_that_needs_github_is_told_to_try_again_unless_it_stops_a_run(stack):
    issue, visitor = stack.add_issue(), Visitor(stack)
    issue.start_run(phases=["plan"])
    stop_page = visitor.sign_in("maya", to="/stop")
    requests = [mistyped_repository(stack, number) for number in range(MOST_ASKING_GITHUB + 3)]
    stack.github.set_latency(SLOW)

    with ThreadPoolExecutor(len(requests)) as pool:
        answers = (each.result() for each in as_completed(map(pool.submit, requests)))
        assert [next(answers) for _ in range(3)] == [503] * 3
        visitor.submit(stop_page, "stop", do="pause", issue=issue.name)
        assert issue.state["flow"] == "paused"
        assert list(answers) == [404] * MOST_ASKING_GITHUB

    stack.github.set_latency(0)
    assert requests[0]() == 404
