import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

PHASES = ["plan", "implement"]
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "ignored_auth,unsupported_method,negative_data_rejection"
)


@pytest.fixture(scope="module")
def description(stack):
    reply = stack.call("GET", "/v1/openapi.json", token=None)
    assert (reply.status, reply.headers["content-type"]) == (200, "application/json")
    return reply.json


def operations(description):
    return {(method.upper(), path) for path, item in description["paths"].items() for method in item}


def test_the_description_has_every_call_of_the_manual_and_no_other(description):
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text()
    documented = set()
    for row in re.findall(r"^\| (`(?:GET|PUT|POST) .*?) \|", manual, re.MULTILINE):
        method = ""
        for named, path in re.findall(r"`(?:(GET|PUT|POST) )?((?:I|/v1)/[^`?]+)", row):
            method = named or method
            documented.add((method, re.sub("^I", "/v1/repos/{owner}/{repo}/issues/{number}", path)))

    assert operations(description) == documented


def test_the_answers_of_a_whole_run_conform(description, issue):
    def conforming(method, what, body=None, status=200):
        reply = issue.call(method, what, body)
        operation = description["paths"][f"/v1/repos/{{owner}}/{{repo}}/issues/{{number}}/{what}"][
            method.lower()
        ]
        assert reply.status == status
        response = operation["responses"][str(status)]
        if status != 200:
            response = description["components"]["responses"][response["$ref"].split("/")[-1]]
        schema = response["content"][reply.headers["content-type"]]["schema"]
        validator = Draft202012Validator(schema | {"components": description["components"]})
        validator.validate(reply.json)
        for field in reply.json:
            assert not validator.is_valid(
                {name: value for name, value in reply.json.items() if name != field}
            )
        return reply.json.get("action")

    conforming("PUT", "run", {"phases": PHASES})
    assert conforming("POST", "transition", {"runner": "one"}) == "run"
    assert conforming("POST", "heartbeat", {"step": 1, "runner": "one"}) == "continue"
    conforming("POST", "questions", {"question": "Which database?"})
    assert conforming("POST", "transition", {"runner": "one"}) == "wait"
    issue.next_reply()
    for comment, signal, decision in [
        ("/answer postgres", "continue", "run"),
        ("/pause", "hold", "wait"),
        ("/abort", "stop", "abort"),
        ("/resume", "continue", "run"),
    ]:
        issue.comment(comment)
        assert (conforming("POST", "checkpoint"), conforming("POST", "transition")) == (signal, decision)
    conforming("POST", "transition", {"finished": 7}, 409)
    conforming("POST", "transition", {"finished": "one"}, 422)
    assert [conforming("POST", "transition", {"finished": step}) for step in (1, 2)] == ["run", "done"]
    conforming("GET", "events")


@pytest.mark.slow
def test_the_description_is_valid_openapi(description):
    import schemathesis

    schemathesis.openapi.from_dict(description).validate()
    with pytest.raises(Exception, match="version"):
        schemathesis.openapi.from_dict(description | {"info": {"title": "Steersman"}}).validate()


# Each request goes to one of a few real issues, some new, so that it reaches the rules and not just a 404.
HOOKS = """
import itertools, json, os, schemathesis

issues, questions = map(itertools.cycle, json.loads(os.environ["TARGETS"]))
count = itertools.count()

@schemathesis.hook
def before_call(context, case, kwargs):
    if next(count) % 10 and "number" in (case.path_parameters or {}):
        case.path_parameters = {"owner": "acme", "repo": "fuzzed", "number": next(issues)}
    elif next(count) % 10 and "id" in (case.path_parameters or {}):
        case.path_parameters = {"id": next(questions)}
    for given in (case.query, case.body):
        if isinstance(given, dict) and "wait" in given:
            try:
                given["wait"] = min(float(given["wait"]), 0.01)
            except (TypeError, ValueError, OverflowError):
                pass

@schemathesis.hook
def after_call(context, case, response):
    with open("answers", "a") as file:
        print(case.operation.label, response.status_code, file=file)
"""


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_schemathesis_finds_no_server_error_and_no_answer_that_is_not_described(
    new_stack, description, tmp_path
):
    stack = new_stack().start()
    repository = stack.add_repository("acme/fuzzed")
    issues, questions = [stack.add_issue(repository) for _ in range(23)], []
    for issue in issues[:12]:
        issue.start_run(phases=[{"name": "plan", "gate": True}, "implement"], budget=1)
        issue.transition(runner="0", lease=3600)
    for issue in issues[:3]:
        questions.append(issue.ask("Which database?")["id"])
        issue.next_reply()
    for issue, comment in zip(issues, ["/answer postgres", "/abort", "/pause", "/cancel"], strict=False):
        issue.comment(comment)
    (tmp_path / "hooks.py").write_text(HOOKS)

    fuzzed = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {stack.token}", "--checks", CHECKS),
            *("--phases=examples,coverage,fuzzing", "--seed=1", "--max-examples=40", "--max-redirects=0"),
            *("--generation-database=none", "--suppress-health-check=all", "--no-color"),
        ],
        cwd=tmp_path,
        env={
            "SCHEMATHESIS_HOOKS": "hooks.py",
            "TARGETS": json.dumps([[each.number for each in issues], questions]),
        },
        capture_output=True,
        text=True,
        check=False,
    )

    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr
    answers = [line.split() for line in (tmp_path / "answers").read_text().splitlines()]
    print(f"{len(answers)} requests")
    assert {(method, path) for method, path, status in answers if status == "200"} == operations(description)
