"""Every sample comment, from the webhook to its reaction."""

import json
from pathlib import Path

import pytest

CASES, MEANT = (
    json.loads((Path(__file__).parents[1] / "cases" / name).read_text())["cases"]
    for name in ("comments.json", "meant.json")
)
UNTOUCHED = {"flow": "running", "guidance": None, "redo_phase": None}


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_comment_does_what_its_row_says(issue, case):
    comment = issue.post(case["body"])
    if case["first_reaction"] is None:
        issue.stack.drained()
        assert issue.events == []
        assert issue.github.get_comment(comment.id).reactions == []
    else:
        assert comment.reactions == [case["first_reaction"]]
    if case["first_reaction"] == "confused":
        assert "`/" in issue.next_reply()

    state = issue.state
    assert {field: state[field] for field in UNTOUCHED} == UNTOUCHED | case["state"]
    assert issue.unread_replies() == []


PHASES = [{"name": "plan", "gate": True}, "implement", "docs", "review", {"name": "deploy", "gate": True}]
QUESTIONS = {
    "choice": [{"type": "choice", "options": ["postgres", "sqlite", "mysql"]}],
    "boolean": [{"type": "boolean"}],
    "number": [{"type": "number"}],
    "texts": [{}, {}],
}


def set_up(issue, setup):
    """The open step's number, and the ids of the open requests once their comments are up."""
    issue.start_run(phases=PHASES)
    step = issue.transition()["step"]
    issue.transition(finished=step)
    issue.next_reply()
    ids = [issue.queue[0]["id"]]
    if setup == "gate":
        return step, ids
    issue.comment("/approve")
    step = issue.transition()["step"]
    if setup == "paused":
        issue.comment("/pause")
    ids = [issue.ask(f"Question {n}?", **shape)["id"] for n, shape in enumerate(QUESTIONS.get(setup, []))]
    for _ in ids:
        issue.next_reply()
    return step, ids


@pytest.mark.parametrize("case", MEANT, ids=[case["name"] for case in MEANT])
def test_a_comment_is_taken_as_it_was_meant(issue, case):
    step, ids = set_up(issue, case["setup"])
    comment = issue.post(case["body"].format(**dict(zip(("id", "id2"), ids, strict=False))))

    if case["reaction"] is None:
        assert issue.remaining_replies() == []
        assert comment.id not in [event["detail"].get("comment") for event in issue.events]
        assert issue.github.get_comment(comment.id).reactions == []
    else:
        allowed = {"+1": ["+1"], "hint": ["confused", "-1"], "any": ["+1", "confused", "-1"]}[
            case["reaction"]
        ]
        assert comment.reaction in allowed
        if comment.reaction != "+1":
            (reply,) = issue.remaining_replies()
            assert "`/" in reply
    if "answers" in case:
        assert [issue.question(id_)["value"] for id_ in ids] == case["answers"]
    if "next" in case:
        told = issue.transition(finished=step)
        assert {field: told[field] for field in case["next"]} == case["next"]
        assert all(words in told["guidance"] for words in case.get("prompt_has", ()))
        assert not any(words in told["guidance"] for words in case.get("prompt_lacks", ()))
