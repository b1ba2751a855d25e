"""A new store, and an App that was installed before GitHub's delivery log begins."""

import asyncio
import shutil

import pytest

from app.github.catch_up import earlier_store
from app.github.catch_up.installations import list_installations
from app.github.client import GitHub
from app.github.credentials import Credentials
from tests.support.waiting import eventually

TEN_DAYS = 10 * 86_400


def ten_days_ago(stack):
    stack.github.set_clock_offset(-TEN_DAYS)
    return stack.add_issue()


def test_a_first_start_is_not_held_however_old_the_app(new_stack):
    stack = new_stack()
    issue = ten_days_ago(stack)
    issue.post("An ordinary comment", deliver="never")
    issue.post("/pause", deliver="never")
    stack.github.set_clock_offset(0)

    stack.start()

    assert issue.transition(wait=20)["action"] == "run"


@pytest.mark.parametrize("lost", ["a run", "a pause"])
def test_a_store_that_was_emptied_after_a_quiet_week_is_held_and_says_why(new_stack, lost):
    stack = new_stack().start()
    issue = stack.add_issue()
    if lost == "a run":
        issue.transition()
        eventually(issue.status_comments)
    else:
        issue.comment("/pause")
    stack.kill()
    shutil.rmtree(stack.store.directory)
    stack.github.set_clock_offset(TEN_DAYS)

    stack.start()

    held = issue.transition()
    assert (held["reason"], held["clears"]) == ("hold", "")
    assert "was emptied" in held["detail"] and "`steersman-server release`" in held["detail"]


def test_what_cannot_be_read_whole_may_have_been_served(new_stack, monkeypatch):
    stack = new_stack()
    stack.add_issue(), stack.add_issue()

    async def look():
        async with GitHub(Credentials(stack.settings)) as github:
            (installation,) = await list_installations(github)
            return await earlier_store.EarlierStore(github, "steersman", 0).may_have_served(installation)

    assert not asyncio.run(look())
    stack.github.fail(404, path="issues/comments")
    assert asyncio.run(look())
    monkeypatch.setattr(earlier_store, "MOST_PAGES", 1)
    assert asyncio.run(look())
