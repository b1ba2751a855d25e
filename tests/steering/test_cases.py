"""Every sample comment, from the webhook to its reaction."""

import json
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[1] / "cases" / "comments.json").read_text())["cases"]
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
