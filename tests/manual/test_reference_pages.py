"""The manual's reference tables list exactly what the code has: nothing is missing, and nothing is left over."""

import ast
import contextlib
import inspect
import io
import json
import re
import subprocess
import sys
from importlib import import_module
from typing import get_args

import pytest

import steersman
from app.cli.local_stack import free_port
from app.core.model import pipeline as requests
from app.core.present import api_models
from app.core.requests.card import Kind
from app.store.outbox import SHARES
from sandbox import Sandbox
from steersman import cli
from steersman.acp import profiles
from steersman.agents import patterns
from steersman.agents.mcp_tools import Tools
from steersman.client import Client, Run
from steersman.langgraph import steer
from steersman.loop import Loop
from steersman.runner import pipeline
from tests.manual.pages import ROOT, blocks, page, section, spans

OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def rows(place, header):
    """The cells of the first table with this first header, on a page or from `page#Heading` on."""
    name, _, heading = place.partition("#")
    text = page(name).partition(f"# {heading}\n")[2] if heading else page(name)
    body = re.search(rf"^\| {re.escape(header)} \|.*\n\|-.*\n((?:\|.*\n)+)", text, re.MULTILINE)[1]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in body.splitlines()]


def listed(place, header, column=0):
    return {span for row in rows(place, header) for span in spans(row[column])}


def signatures(place, header):
    """`ask(question, ttl=)` as {"ask": {"question", "ttl"}}."""
    calls = (re.findall(r"\w+", span) for span in listed(place, header))
    return {name: set(parameters) for name, *parameters in calls}


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self", "api"}


def public(kind):
    return {name for name in vars(kind) if not name.startswith("_")}


def source(*patterns):
    return [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]


def test_the_keys_of_a_pipeline_file():
    assert listed("pipelines", "Key") == set(pipeline._TOP) - {"phases"}
    assert listed("pipelines", "Key of a phase") == set(pipeline._PHASE)


def test_the_variables_that_a_command_receives():
    (text,) = source("client/steersman/runner/environment.py")

    given = {*re.findall(r'"(STEERSMAN_\w+)":', text), steersman.report.VARIABLE}

    assert listed("pipelines", "Variable") == given


def test_the_manual_names_each_variable_of_the_client_and_no_unknown_one():
    def named(*patterns):
        return {name for text in source(*patterns) for name in re.findall(r"STEERSMAN_[A-Z_]+", text)}

    between_our_own_processes = {"STEERSMAN_AGENT_PHASE", "STEERSMAN_ASK_BEFORE"}
    on_the_server = set(re.findall(r"^\| `(STEERSMAN_\w+)`", page("settings"), re.MULTILINE))
    in_the_client = named("client/steersman/**/*.py") - between_our_own_processes

    assert named("README.md", "docs/*.md") - on_the_server == in_the_client - on_the_server


def test_the_agents_and_their_versions():
    shown = {spans(name)[0]: spans(package)[0] for name, package, _ in rows("agents", "`agent`")}

    assert shown == {name: kind.package for name, kind in profiles.KNOWN.items()}


def test_the_examples_of_allow_run_or_ask_as_shown():
    (allowed,) = re.findall(r"With `allow = (.*)`:", page("agents"))
    examples = [row for row in rows("agents", "The agent wants") if row[0].startswith("`")]

    assert len(examples) > 1
    for lines, outcome in examples:
        for line in spans(lines.replace("\\|", "|")):
            assert patterns.allows(json.loads(allowed), line) == outcome.startswith("It runs"), line


def test_the_clients_commands_and_their_options():
    def options(name):
        with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
            cli.main([name, "--help"])
        declared = re.findall(r"^  (?:-\w.*?, )?(--[a-z-]+)", shown.getvalue(), re.MULTILINE)
        return set(declared) - {"--help"}

    shown = {spans(row[0])[0].split()[0]: set(OPTION.findall(row[2])) for row in rows("client", "Command")}

    assert shown == {name: options(name) for name in cli.COMMANDS}


def test_the_clients_exit_codes():
    shown = re.findall(r"^\| (\d+) \|", page("client"), re.MULTILINE)

    assert sorted(map(int, shown)) == sorted(value for value in vars(cli).values() if type(value) is int)


def test_the_librarys_calls_and_their_parameters():
    of_a_run = public(Run) - {"next_step"}

    assert signatures("client", "Method") == {
        name: parameters(getattr(Client, name)) - {"issue"} for name in of_a_run
    }
    assert signatures("client", "Only on `Client`") == {
        # The table sends the reader to the loop's own table, and to the API, for these three.
        name: set() if name in ("run", "start", "transition") else parameters(getattr(Client, name))
        for name in public(Client) - of_a_run - {"sleep"}
    }
    assert listed("client", "Option of `run`") == parameters(Loop) - {"client", "issue"}


def test_the_librarys_exceptions():
    assert listed("client", "Exception") == public(steersman.errors)


def test_the_mcp_tools_and_their_parameters():
    assert signatures("integrations", "Tool") == {
        name: parameters(getattr(Tools, name)) for name in public(Tools)
    }


def test_the_options_for_langgraph():
    in_the_example = {"graph", "inputs", "issue", "phases"}

    assert listed("integrations", "Option of `steer`") == parameters(steer) - in_the_example


@pytest.mark.parametrize("part", ["Input", "Output"])
def test_the_actions_inputs_and_outputs(part):
    (text,) = source("action/action.yml")

    section = text.partition(f"\n{part.lower()}s:\n")[2].partition("\n\n")[0]

    assert listed("integrations", part) == set(re.findall(r"^  ([\w-]+):", section, re.MULTILINE))


@pytest.mark.parametrize(
    ("heading", "model"),
    [
        ("Runs", requests.RunRequest),
        ("Transitions", requests.Report),
        ("Inside a step", requests.Checkpoint),
        ("Questions", requests.Ask),
        ("The pull request", requests.Publish),
    ],
)
def test_the_fields_of_a_request(heading, model):
    fields = {field.alias or name for name, field in model.model_fields.items()}

    assert listed(f"api#{heading}", "Field") == fields


def test_the_apis_error_codes():
    def code(call):
        match call:
            case ast.Call(
                ast.Name("Problem") | ast.Attribute(attr="Problem"),
                [ast.Constant(status), ast.Constant(name), *_],
            ):
                return status, name
            case ast.Call(ast.Name("Conflict"), [ast.Constant(name), *_]):
                return {"invalid": 422, "syncing": 503}.get(name, 409), name

    texts = [text for text in source("app/**/*.py") if "Problem(" in text or "Conflict(" in text]
    raised = {code(node) for text in texts for node in ast.walk(ast.parse(text))} - {None}

    assert {(int(row[0]), name) for row in rows("api", "Status") for name in spans(row[1])} == raised


def test_the_first_conversation_with_the_api_goes_as_shown(issue):
    (_, conversation), *_ = blocks(page("api"))
    answer = None

    for line in conversation.splitlines():
        if shown := re.fullmatch(r"  -> (.*), \.\.\.}", line):
            assert json.loads(shown[1] + "}").items() <= answer.items()
            continue
        method, call, body, comment = re.fullmatch(r"(\w+) +\S+/(\w+) +({.*})[^/]*(/\w+)?", line).groups()
        if comment:
            issue.comment(comment)
        answer = issue.call(method, call, json.loads(body)).json

    assert answer["action"] == "done"


@pytest.mark.parametrize(
    ("heading", "model"),
    [
        ("State", api_models.SteeringState),
        ("Questions", api_models.QuestionView),
        ("The feed", api_models.Feed),
    ],
)
def test_an_example_answer_is_one_that_the_api_could_give(heading, model):
    ((_, example),) = blocks(section("api", heading))

    assert json.loads(model.model_validate_json(example).model_dump_json(exclude_unset=True)) == json.loads(
        example
    )


def test_the_order_of_the_queue():
    shown = page("api").partition("ordered by `kind`:")[2].partition(".")[0]

    assert [*spans(shown), "gate_ahead"] == list(get_args(Kind))


def test_the_workers_queues():
    texts = source("workers/pool.py", "app/store/jobs.py")

    assert listed("operations", "Queue") == set(re.findall(r'"(steersman-[a-z-]+)"', "".join(texts)))


def test_the_shares_of_the_write_budget():
    shown = [row[2] for row in rows("reliability", "Order")]

    assert shown == [f"{share:.0%}" for _, share in sorted(SHARES.items()) if share]


@pytest.mark.slow
def test_the_sandboxs_example_runs():
    _, program = blocks(page("sandbox"))[0]
    subprocess.run(
        [sys.executable, "-I", "-c", program.replace("8000", str(free_port()))], check=True, timeout=120
    )


def test_the_sandboxs_calls():
    shown = dict(re.findall(r"`([a-z_]+)\(([^`]*)\)`", page("sandbox")))

    assert set(shown) <= public(Sandbox) <= set(re.findall(r"`(\w+)[(`]", page("sandbox")))
    for name, arguments in shown.items():
        taken = inspect.signature(getattr(Sandbox, name)).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
        assert takes_any or set(re.findall(r"(\w+)=", arguments)) <= set(taken), name


KB, MB, MINUTE, DAY = 2**10, 2**20, 60, 86_400


@pytest.mark.parametrize(
    ("name", "words", "constant", "unit"),
    [
        ("agents", "has over {} characters", "steersman.acp.permissions.LONGEST_SHOWN", 1),
        ("agents", "remembers it for {} days", "steersman.acp.conversation.KEPT_FOR", DAY),
        ("agents", "its start may take {} minutes", "steersman.acp.connection.LONGEST_START", MINUTE),
        ("agents", "silent for {} minutes", "steersman.acp.pilot.LONGEST_SILENCE", MINUTE),
        ("agents", "{} stray lines", "steersman.acp.connection.MOST_STRAY_LINES", 1),
        ("agents", "one line of {} MB", "steersman.acp.connection.LONGEST_MESSAGE", MB),
        ("pipelines", "may have {} MB", "steersman.runner.pipeline.LARGEST_FILE", MB),
        ("pipelines", "and {} phases", "steersman.runner.pipeline._MOST_PHASES", 1),
        ("pipelines", "`max_loops` go up to {}.", "steersman.runner.pipeline._MOST_LOOPS", 1),
        ("pipelines", "the last {} lines", "steersman.runner.failure._OUTPUT_LINES", 1),
        ("pipelines", "Above {} kB", "steersman.runner.environment.LARGEST_VARIABLE", 1000),
        ("pipelines", "you like, up to {} MB", "steersman.runner.journal.LARGEST_REPORT", MB),
        ("pipelines", "past {} characters", "steersman.text.LONGEST_SUMMARY", 1),
        ("pipelines", "has {} characters or more", "steersman.masking.SHORTEST_VALUE", 1),
        ("pipelines", "{} such commands", "steersman.runner.worker._MOST_IDLE", 1),
        ("pipelines", "intervals of up to {} minutes", "steersman.runner.worker.LONGEST_REST", MINUTE),
        ("integrations", "`{}d` at most", "steersman.agents.install.LONGEST_HOLD", DAY),
        ("integrations", "is over {} MB", "steersman.agents.settings_file.LARGEST", MB),
        ("integrations", "above {} bytes", "steersman.agents.told.LONGEST", 1),
        ("integrations", "`wait` is {} seconds", "steersman.agents.mcp_tools.LONGEST_WAIT", 1),
        ("api", "({} at most)", "app.core.model.pipeline.LONGEST_HOLD", 1),
        ("api", "its last {} characters", "app.core.model.pipeline.LONGEST_FEEDBACK", 1),
        ("api", "cut at {} characters", "app.core.model.pipeline.LONGEST_SUMMARY", 1),
        ("api", "the last {} kB", "app.store.activity.BYTES_A_STEP", KB),
        ("api", "last {} steps", "app.store.activity.STEPS_AN_ISSUE", 1),
        ("api", "{} MB in all", "app.store.activity.BYTES_IN_ALL", MB),
        ("api", "nothing for {} minutes", "app.core.steps.activity.QUIET_AFTER", MINUTE),
        ("api", "{} at a time", "app.service.overview._FEED_PAGE", 1),
        ("api", "body | {} MB.", "app.web.flask_app.LARGEST_REQUEST", MB),
        ("api", "headers | {} kB", "app.cli.web.BUFFER_BYTES", KB),
        ("api", "{} more seconds", "app.web.bodies.DEADLINE", 1),
        ("api", "{} MB together", "app.web.bodies.MOST_BYTES", MB),
        ("settings", "up to {} MB", "app.settings.files.LARGEST_FILE", 10**6),
        ("settings", "may have {} members", "app.github.teams.MOST_MEMBERS", 1),
        ("settings", "may name {} teams", "app.core.model.pipeline.MOST_TEAMS", 1),
        ("reliability", "waits {} seconds", "app.github.client.TIMEOUT", 1),
        ("reliability", "its {}-second lease", "app.store.intake.LEASE", 1),
        ("reliability", "more than {} pages", "app.github.catch_up.earlier_store.MOST_PAGES", 1),
    ],
)
def test_a_limit_is_that_of_the_code(name, words, constant, unit):
    module, _, attribute = constant.rpartition(".")

    value = getattr(import_module(module), attribute) / unit

    assert words.format(f"{value:,g}") in " ".join(page(name).split())
