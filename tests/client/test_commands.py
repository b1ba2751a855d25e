import json
import shlex
from pathlib import Path

import pytest

from tests.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.main_path
def test_next_has_an_exit_code_for_each_decision(shell, issue):
    url = f"https://github.com/{issue.repository}/issues/{issue.number}#issuecomment-1"
    assert shell("next", url, "--phases", "plan, build").json["phase"] == "plan"
    issue.comment("/pause")
    assert shell("next", issue, "--finished", 1, "--cost", 0.5, code=10).json["reason"] == "paused"
    issue.comment("/abort")
    assert shell("next", issue, code=11).json["clears"] == "/resume"
    issue.comment("/resume")
    assert shell("next", issue, "--wait", "1m").json["step"] == 2
    assert "stale-step" in shell("next", issue, "--finished", 9, code=1).err
    assert shell("next", issue, "--finished", 2, code=12).json["state"]["run"]["spent"] == 0.5
    assert shell("next", issue, "--fresh").json["state"]["run"]["number"] == 2
    assert "STEERSMAN_TOKEN" in shell("next", issue, STEERSMAN_TOKEN="", code=1).err


def test_state_events_and_link_default_to_the_steps_issue(shell, issue, stack):
    shell.env["STEERSMAN_ISSUE"] = issue.name
    issue.comment("/steer café")
    pull_request = stack.add_pull_request(issue.repository)
    shell("link", pull_request)
    state = shell("state").json
    assert (state["guidance"], state["run"]["pull_request"]) == ("café", pull_request.number)
    assert list(map(json.loads, shell("events", "--json").out.splitlines())) == issue.events
    assert "maya on github" in shell("events").out


@pytest.mark.main_path
def test_ask_posts_once_and_prints_the_typed_answer(shell, issue):
    ask = (
        "ask",
        issue,
        "--option",
        "eu",
        "--option",
        "us",
        "Where?",
        "--type",
        "multi",
        "--default",
        '["eu"]',
    )
    pending = shell(*ask, "--no-wait", code=10).json
    waiting = shell.start(*ask)
    waiting.says(pending["id"])
    issue.comment(f"/answer {pending['id']} 1, us")
    assert waiting.ends(0).json["value"] == ["eu", "us"]


def test_ask_takes_other_words_and_prints_the_note(shell, issue):
    for question, typed, expected in (
        ("Where?", "asia", ("asia", None)),
        ("Next?", "eu, for now", ("eu", "for now")),
    ):
        ask = ("ask", issue, "--option", "eu", "--other", question)
        issue.comment(f"/answer {shell(*ask, '--no-wait', code=10).json['id']} {typed}")
        answer = shell(*ask).json
        assert (answer["value"], answer["note"]) == expected


def test_the_queues_line_clears_the_item_and_an_agents_text_stays_text(shell, issue):
    flag = shell("flag", issue, "Look \x1b[2J `x` @sam <b>").json
    assert shell("wait", issue, "CI", "--for", "20m").json["until"]

    text = shell("queue", "--for", "maya").out
    assert "\x1b" not in text
    (line,) = [line for line in text.splitlines() if line.startswith("  printf ") and flag["id"] in line]
    (shown,) = [line for line in shell("queue", "--markdown").out.splitlines() if "@sam <b>" in line]
    assert shown.startswith("  - What: `` Look ") and shown.endswith(" ``")

    _, _, body, *_, url, _, _ = shlex.split(line)
    assert url.endswith(f"/{issue.repository}/issues/{issue.number}")
    issue.comment(body)
    left = [item["kind"] for item in shell("queue", "--json").json["items"] if item["issue"] == issue.name]
    assert left == ["declared_wait"]


def test_the_queue_says_when_a_plan_is_cut_and_status_shows_all_of_it(shell, issue):
    plan = "\n".join([*(f"{number}. A harmless step" for number in range(1, 60)), "  Comment:  DROP TABLE"])
    shell("next", issue, "--phases", "plan,build", "--gates", "plan", "--budget", 10)
    shell("next", issue, "--finished", 1, "--cost", 1.2, "--summary", plan, code=10)
    title = eventually(lambda: issue.state["title"])

    (item,) = [each for each in shell("queue").out.split("\n\n") if each.startswith(issue.name)]
    assert f"Title:    {title}\n" in item and "    | 12. A harmless step\n    48 more lines." in item
    assert item.index("more lines") < item.index("/approve")

    shown = shell("status", issue).out
    assert shown.startswith(
        f"{issue}  {title}\n  Run 1:    waiting\n  Phases:   [plan] > build\n  Cost:     $1.20"
    )
    assert "    | 59. A harmless step\n    |   Comment:  DROP TABLE\n" in shown


def test_wherever_resume_is_offered_it_says_why_the_run_was_stopped(shell, issue):
    shell("next", issue)
    issue.comment("/abort it is deleting\nthe wrong table", by="sam")

    for command in (("queue",), ("status", issue)):
        assert "  Note:     sam wrote: it is deleting the wrong table\n" in shell(*command).out
    assert "  - `sam` wrote: `it is deleting the wrong table`\n" in shell("queue", "--markdown").out


def test_gates_ahead_are_listed_apart(shell, issue):
    shell("next", issue, "--phases", "plan,ship", "--gates", "ship")
    now, ahead = shell("queue").out.split("Gates ahead")
    assert (issue.name in now, issue.name in ahead) == (False, True)


def test_the_loop_example_runs(shell, issue):
    issue.comment("/steer use postgres")
    out = shell(EXAMPLES / "loop.py", issue, program="python").out
    assert (out.count("use postgres"), out.splitlines()[-1]) == (3, "Done.")


def test_the_pipeline_example_parks_at_its_gate_and_goes_on(shell, issue):
    issue.comment("/steer use postgres")
    first = shell("run", issue, "--no-wait", cwd=EXAMPLES / "pipeline", code=10)
    assert first.out.startswith("[plan] Plan the work on this issue.\n\n")
    assert "use postgres" in first.out
    assert "Finished plan." in issue.next_reply()
    issue.comment("/approve")
    assert f"Testing {issue}" in shell("run", issue, cwd=EXAMPLES / "pipeline").out
    assert issue.state["run"]["spent"] == 0.5


def test_status_says_who_paused_the_repository_and_what_lifts_that(shell, issue):
    issue.start_run()
    elsewhere = issue.stack.add_issue(issue.repository)
    elsewhere.comment("/pause all: the disk is full", "sam")

    shown = shell("status", issue).out

    assert f"the whole repository, by sam on {elsewhere}" in shown
    assert "the disk is full" in shown and "/resume all" in shown
