"""The tables and examples in the pages for people who steer are those of the code."""

import re
import tomllib
from typing import get_args

import pytest

from app.core.answers import choices, json_schema
from app.core.answers.notes import read_response
from app.core.answers.types import AnswerType, Shape
from app.core.comments import page as layout
from app.core.comments.parse import MOST_DIRECTIVES, read_comment
from app.core.directives import redo, steer
from app.core.directives.dispatch import VERBS
from app.core.directives.registry import DECLARED
from app.core.model import change, pipeline
from app.core.model.policy import Gate, Policy
from app.core.requests import actions, escalations, questions
from app.core.requests.card import Kind
from app.settings.channels import Channel
from app.store.issues import MOST_EVENTS
from app.web.inbox import acts, answer_forms, queue_page, run_page, runs_page
from tests.manual.pages import ROOT, blocks, numbers, page, section, spans, table
from tests.support.scenes import running
from tests.support.world import World

DAY = 86_400
ASK = pipeline.Ask.model_json_schema()["properties"]
LIMITS = {
    "directives": {
        "Comments with directives from one person": [Policy().directives_per_minute],
        "Directives in one comment": [MOST_DIRECTIVES],
        "Markdown in one comment": [layout._MOST_EVENTS],
        "Replies on one issue": [change.REPLIES_PER_HOUR],
        "Guidance": [steer.MOST_ADDITIONS, steer.MOST_CHARACTERS],
        "Pending redos": [redo.MOST_PENDING],
        "Notes waiting for a step": [steer.MOST_NOTES],
        "Audit trail of one issue": [MOST_EVENTS],
    },
    "requests": {
        "A question's deadline": [ASK["ttl"]["default"] / DAY, questions.LONGEST_TTL / DAY],
        "Questions": [questions.MOST_OPEN, questions.MOST_IN_A_RUN],
        "Rounds of questions in a step": [Policy().question_rounds],
        "A summary": [pipeline.LONGEST_SUMMARY],
        "A question or a reason": [ASK["question"]["maxLength"], questions.MOST_CHARACTERS],
        "Options": [choices.MAX_OPTIONS, choices.MAX_OPTION_LENGTH],
        "A schema": [json_schema.MAX_BYTES, json_schema.MAX_PARTS, json_schema.MAX_DEPTH],
        "An object as an answer": [json_schema.MAX_VALUES, json_schema.MAX_DEPTH],
        "Action approvals": [actions.MOST_OPEN, actions.MOST_IN_A_STEP, actions.MOST_CHARACTERS],
        "Other requests in a run": list(escalations.MOST_IN_A_RUN.values()),
    },
    "inbox": {
        "Items or runs on a page": list({queue_page.PAGE, runs_page.PAGE}),
        "Runs that a status filter looks through": [runs_page._MOST_EXAMINED],
        "Properties that get a field each": [answer_forms._MOST_FIELDS],
        "A directive's text": [acts.LONGEST_TEXT],
        "A step's log": [run_page._ACTIVITY_SHOWN],
        "The timeline": [run_page._EVENTS_PICTURED],
        'A note, question or answer under "What happened"': [change.LONGEST_QUOTE],
    },
}
OPTIONS = ("Postgres", "SQLite")


def test_the_reference_lists_exactly_the_declared_directives():
    listed = [spans(usage)[0] for usage, _ in table("directives", "All directives")]

    assert sorted(listed) == sorted(declared.usage for declared in DECLARED.values())


@pytest.mark.parametrize("name", LIMITS)
def test_a_pages_limits_are_the_codes(name):
    assert {what: numbers(limit) for what, limit, *_ in table(name, "Limits")} == LIMITS[name]


@pytest.mark.parametrize(("name", "heading"), [("requests", "Questions"), ("inbox", "Answering")])
def test_each_type_of_answer_has_its_row(name, heading):
    assert tuple(each for types, *_ in table(name, heading) for each in spans(types)) == get_args(AnswerType)


def test_each_example_of_an_answer_is_taken_by_its_type():
    for type_, examples, _ in table("requests", "Questions"):
        (name,) = spans(type_)
        shape = Shape(type=name, options=OPTIONS if name in ("choice", "multi") else ())
        assert {read_response(shape, each.removeprefix("/answer ")).note for each in spans(examples)} == {""}


def test_the_first_examples_of_answering_all_pick_the_second_option():
    (_, examples), *_ = blocks(section("requests", "Questions"))
    for example in examples.splitlines():
        world = running()
        asked = world.ask("Which store?", type="choice", options=OPTIONS)

        assert world.say(example.replace("q-7k2m", asked)) == "+1"
        assert world.state.run.questions[0].answer.value == OPTIONS[1]


def test_the_queue_is_described_in_its_order():
    listed = tuple(kind for _, kinds in table("requests", "The queue") for kind in spans(kinds))

    assert listed == get_args(Kind)


def test_the_strict_gate_is_valid_and_shows_every_key():
    *_, (_, strict) = blocks(section("requests", "Approvals"))

    assert Gate(**tomllib.loads(strict)["gate"]).model_fields_set == set(Gate.model_fields)


def test_the_channel_is_valid_and_each_key_has_its_row():
    ((_, example),) = blocks(section("notices", "Shared channels"))

    assert Channel(**tomllib.loads(example)["channels"]["backend"]).covers(("acme/api",))
    assert [spans(key)[0] for key, _ in table("notices", "Shared channels")] == list(Channel.model_fields)


def test_each_comment_that_is_shown_as_working_is_accepted():
    examples = [text for _, text in blocks(page("directives")) if text.startswith("/")]

    assert {running().say(each) for each in examples} == {"+1"}


def test_the_directive_that_is_only_explained_does_not_act():
    ((_, explained),) = blocks(section("directives", "`/approve` and `/cancel` are strict"))

    assert [each.miss for each in read_comment(explained, VERBS)] == ["example"]


def test_each_near_miss_is_answered_when_the_table_says():
    for _, examples, when in table("directives", "Near misses"):
        for example in spans(examples):
            assert running().say(example) == "confused", example
            assert World().say(example) == ("confused" if when == "Always" else None), example
            if when != "Always":
                beside = World().say(f"/status\n\n{example}")
                assert (beside == "confused") == ("beside another" in when), example


def test_the_words_that_troubleshooting_quotes_are_still_said():
    files = (path for kind in ("py", "html") for path in (ROOT / "app").rglob(f"*.{kind}"))
    source = "".join(path.read_text() for path in files)
    first_cells = re.findall(r"^\| (.+?) \|", page("troubleshooting"), re.MULTILINE)
    quoted = [words for cell in first_cells for words in re.findall(r'"([^"]+)"', cell)]

    assert quoted
    assert [words for words in quoted if words not in source] == []
