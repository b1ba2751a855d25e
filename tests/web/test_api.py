import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.service.grants import create_token
from app.settings import load_settings
from app.web.calls import ENDPOINTS
from app.web.flask_app import create_app
from tests.support.waiting import eventually


def path_of(call, issue):
    return call.path.replace("/v1/repos/<owner>/<repo>/issues/<int:number>", issue.path).replace(
        "<id>", "q-2222"
    )


@pytest.mark.parametrize("token", [None, "wrong", "é", "sst_1.1.1." + "0" * 40])
def test_every_call_needs_a_token(issue, token):
    replies = [issue.stack.call(call.method, path_of(call, issue), token=token) for call in ENDPOINTS]
    assert {(reply.status, reply.headers["content-type"]) for reply in replies} == {
        (401, "application/problem+json")
    }


@pytest.mark.parametrize(
    "path",
    [
        "acme/nowhere/issues/1",
        "acme/../issues/1",
        "acme/a%20b/issues/1",
        "acme/x/issues/99999999999999999999",
    ],
)
def test_a_repository_without_the_app_is_a_404(stack, path):
    assert stack.call("GET", f"/v1/repos/{path}/state").status == 404


def test_a_repository_is_looked_up_once_in_any_letter_case(issue):
    assert (
        issue.state
        == issue.stack.call("GET", f"/v1/repos/{issue.repository.upper()}/issues/{issue.number}/state").json
    )
    assert issue.github.call_count("GET", f"(?i){issue.repository}/installation") == 1


def test_reading_the_state_takes_nothing(issue):
    issue.comment("/redo plan")
    assert issue.state == issue.state
    assert (issue.state["redo_phase"], issue.state["run"], issue.state["last_applied_ts"]) == (
        "plan",
        None,
        None,
    )


@pytest.mark.parametrize(
    ("what", "body", "status", "named"),
    [
        ("transition", "{", 400, "JSON"),
        ("transition", "[" * 100_000, 400, "JSON"),
        ("transition", "[]", 422, "body"),
        ("transition", '{"finish": 1}', 422, "finish"),
        ("transition", '{"finished": true}', 422, "finished"),
        ("transition", '{"finished": 1, "cost": -1}', 422, "cost"),
        ("transition", '{"finished": 1, "cost": NaN}', 422, "cost"),
        ("transition", '{"cost": 1}', 422, "finished"),
        ("transition", '{"wait": -1}', 422, "wait"),
        ("transition", '{"finished": 7}', 409, "no step is open"),
        ("transition", " " * 1_100_000, 413, "1 MB"),
        ("checkpoint", "{}", 409, "no run"),
        ("run", '{"phases": []}', 422, "phases"),
        ("run", '{"phases": ["a b"]}', 422, "phases.0"),
        ("run", '{"phases": ["plan", {"name": "x", "aliases": ["PLAN"]}]}', 422, "used twice"),
        ("questions", '{"question": " "}', 422, "question"),
        ("questions", '{"question": "?", "type": "choice"}', 422, "options"),
        ("waits", '{"reason": "x", "until": "2027-01-01T00:00:00"}', 422, "timezone"),
        ("waits", '{"reason": "x", "until": 600}', 422, "until"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_call_names_its_cause_and_stores_nothing(issue, what, body, status, named):
    headers = {"Authorization": f"Bearer {issue.stack.token}"}
    reply = issue.stack.send("PUT" if what == "run" else "POST", f"{issue.path}/{what}", body, headers)
    assert (reply.status, reply.json["status"]) == (status, status)
    assert named in reply.json["detail"]
    assert issue.events == []


def test_a_token_can_be_limited_to_repositories(stack):
    mine, other = stack.add_issue(), stack.add_issue()
    questions = [issue.ask("Which?")["id"] for issue in (mine, other)]
    mine_id = stack.github.repository(mine.repository).id
    token = create_token(stack.stored.tokens, f"only {mine.repository}", {mine_id: mine.repository})

    assert [issue.call("GET", "state", token=token).status for issue in (mine, other)] == [200, 403]
    assert [stack.call("GET", f"/v1/questions/{id_}", token=token).status for id_ in questions] == [200, 403]
    assert [item["issue"] for item in stack.queue(token=token)["items"]] == [mine.name]


def test_a_steps_token_does_only_an_agents_work_on_its_own_open_step(issue):
    token, neighbour = issue.transition()["token"], issue.stack.add_issue(issue.repository)
    statuses = {
        call.handler.__name__: issue.stack.call(call.method, path_of(call, issue), token=token).status
        for call in ENDPOINTS
    }
    forbidden = {name for name, status in statuses.items() if status == 403}
    assert forbidden == {
        "put_run",
        "transition",
        "heartbeat",
        "link_pull_request",
        "open_pull_request",
        "read_queue",
        "read_issue_queue",
        "read_feed",
    }
    assert neighbour.call("GET", "state", token=token).status == 403
    assert issue.call("POST", "flags", {"reason": "odd"}, token=token).status == 200

    issue.transition(finished=1)

    assert issue.call("POST", "flags", {"reason": "late"}, token=token).json["code"] == "step-over"
    assert issue.call("POST", "checkpoint", {"step": 2}, token=token).json["reason"] == "superseded"


def test_the_audit_trail_is_paged(issue):
    for n in range(4):
        issue.transition(finished=n or None)
    first = issue.call("GET", "events?limit=3").json
    rest = issue.call("GET", f"events?after={first['events'][-1]['seq']}").json
    assert (first["more"], rest["more"], first["events"] + rest["events"]) == (True, False, issue.events)


def test_many_held_requests_leave_room_for_others_and_all_wake(stack):
    issues = [stack.add_issue(repository) for repository in [stack.add_repository()] for _ in range(30)]
    pauses = [issue.comment("/pause") for issue in issues]
    with ThreadPoolExecutor(len(issues)) as pool:
        held = [pool.submit(issue.transition, wait=10**6) for issue in issues]
        assert all(pause.gets_its_rocket() for pause in pauses)
        assert not any(request.done() for request in held)
        for issue in issues:
            issue.post("/resume")
        assert {request.result()["action"] for request in held} == {"run"}


def test_a_held_request_whose_time_is_up_answers_wait(issue):
    issue.comment("/pause")
    assert issue.transition(wait=0.05)["reason"] == "paused"


def test_a_caller_that_has_gone_is_handed_no_step(issue):
    pause, body = issue.comment("/pause"), json.dumps({"wait": 50})
    head = (
        f"POST {issue.path}/transition HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {issue.stack.token}\r\n"
    )
    with socket.create_connection(("127.0.0.1", issue.stack.ports[0])) as caller:
        caller.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        assert pause.gets_its_rocket()
    issue.comment("/status")
    issue.comment("/resume")
    issue.comment("/status")
    assert issue.state["run"]["step"] is None
    assert sorted("Paused" in reply for reply in issue.remaining_replies()) == [False, True]


def test_concurrent_transitions_hand_out_one_step(issue):
    issue.transition()
    with ThreadPoolExecutor(8) as pool:
        decisions = list(pool.map(lambda _: issue.transition(finished=1, cost=1), range(16)))
    assert ({decision["step"] for decision in decisions}, issue.state["run"]["spent"]) == ({2}, 1)


def test_the_feed_lists_a_run_while_it_can_move_and_wakes_its_reader(issue):
    def feed(query=""):
        return issue.stack.call("GET", f"/v1/feed?pipeline={issue.repository}{query}").json

    def runs(page):
        return [item["issue"] for item in page["items"] if item["kind"] == "run"]

    issue.start_run(phases=["plan"], pipeline=issue.repository)
    assert runs(feed()) == [issue.name]
    issue.transition()
    issue.transition(finished=1)
    empty = feed()
    assert runs(empty) == []
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(feed, f"&wait=50&after={empty['cursor']}")
        issue.comment("/redo plan")
        assert runs(held.result()) == [issue.name]


@pytest.mark.parametrize("private", [True, False])
def test_only_a_listed_writers_start_label_puts_an_issue_in_the_feed(stack, private):
    repository = stack.add_repository(private=private)
    stack.github.set_role(repository, "sam", "triage")
    issues = {by: stack.add_issue(repository) for by in ("mallory", "sam", "maya")}
    assert stack.github.label(issues["mallory"].name, "bug", by="maya").status == 200
    for by, issue in issues.items():
        stack.github.label(issue.name, "Steersman", by=by)

    def starts():
        return {
            item["issue"]
            for item in stack.call("GET", "/v1/feed").json["items"]
            if item["issue"].startswith(f"{repository}#")
        }

    eventually(lambda: starts() == {issues[by].name for by in (["sam", "maya"] if private else ["maya"])})
    stack.github.unlabel(issues["sam"].name, "Steersman", by="maya")
    issues["maya"].start_run(fresh="requested")
    issues["maya"].transition()
    assert eventually(lambda: starts() == set())


def test_the_flask_app_holds_a_request_by_itself(new_stack):
    stack = new_stack().start()
    issue, client = stack.add_issue(), create_app(load_settings(stack.environment)).test_client()
    pause = issue.comment("/pause")
    with ThreadPoolExecutor(1) as pool:
        headers = {"Authorization": f"Bearer {stack.token}"}
        held = pool.submit(client.post, f"{issue.path}/transition", json={"wait": 50}, headers=headers)
        assert pause.gets_its_rocket()
        issue.post("/resume")
        assert held.result().json["action"] == "run"


def test_a_heartbeat_can_wait_through_a_pause_for_a_stop(issue):
    issue.transition(runner="a", lease=600)
    beat = {"step": 1, "runner": "a"}
    assert issue.call("POST", "heartbeat", beat | {"wait": 0.05}).json["action"] == "continue"
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(issue.call, "POST", "heartbeat", beat | {"wait": 55})
        issue.comment("/pause")
        issue.comment("/abort")
        assert held.result().json["reason"] == "operator-abort"
