import pytest

from app.core.model.change import REPLIES_PER_HOUR
from tests.support.world import World

RULES = """
[repositories."acme/own-list"]
authorized_users = ["kim"]
[repositories."acme/shared-verbs"]
require_mention = true
[repositories."acme/trusting"]
trusted_apps = ["phone-app"]
[repositories."acme/hasty"]
directives_per_minute = 2
"""


@pytest.fixture(scope="module")
def ruled(own_stack):
    with own_stack(rules=RULES) as stack:
        yield stack.start()


def permission_calls(issue):
    return issue.github.call_count("GET", f"{issue.repository}/collaborators/")


def test_an_unlisted_person_on_a_private_repository_is_refused_and_told_once(issue):
    assert issue.comment("/abort", by="mallory").reactions == ["-1"]
    assert "STEERSMAN_AUTHORIZED_USERS" in issue.next_reply()
    assert issue.comment("/pause", by="eve").reactions == ["-1"]
    assert issue.post("/puase", by="eve").event.status == 200
    assert (issue.state["flow"], issue.unread_replies(), permission_calls(issue)) == ("running", [], 0)


def test_a_stranger_on_a_public_repository_costs_nothing(stack):
    issue = stack.add_issue(private=False)
    assert issue.post("/abort", by="mallory").event.status == 200
    assert stack.github.call_count(None, f"/{issue.repository}/") == 0
    assert issue.events == []


def test_on_a_public_repository_write_permission_is_checked_each_time(stack):
    issue = stack.add_issue(private=False)
    assert issue.comment("/pause").reactions == ["+1"]
    stack.github.set_role(issue.repository, "maya", "triage")

    assert issue.comment("/resume").reactions == ["-1"]
    assert "write permission" in issue.next_reply()
    assert (issue.state["flow"], permission_calls(issue)) == ("paused", 2)


def test_a_slow_permission_check_holds_its_own_issue_only(stack):
    slow = stack.add_issue(private=False)
    other = stack.add_issue(slow.repository)
    stack.github.fail("hang", method="GET", path=f"{slow.repository}/collaborators/sam", seconds=1)
    abort = slow.post("/abort", by="sam")

    assert slow.transition()["action"] != "run"
    assert other.comment("/steer go on").reactions == ["+1"]
    assert other.transition()["action"] == "run"
    assert abort.reaction == "+1"


def test_a_bot_never_counts(issue):
    assert issue.post("/abort", by="maya[bot]").event.status == 200
    assert issue.events == []


def test_a_released_login_gains_nothing(ruled):
    issue = ruled.add_issue()
    assert issue.comment("/pause", by="Noor").reactions == ["+1"]
    ruled.github.rename_user("Noor", "noor-elsewhere")

    assert issue.comment("/resume", by="noor").reactions == ["-1"]
    assert "another account" in issue.next_reply()


def test_another_app_may_only_stop_unless_it_is_trusted(ruled):
    for repository, reaction in ((None, "-1"), (ruled.add_repository("acme/trusting"), "+1")):
        issue = ruled.add_issue(repository)
        assert issue.comment("/pause", via_app="phone-app").reactions == ["+1"]
        assert issue.comment("/resume", via_app="phone-app").reactions == [reaction]


def test_a_repositorys_own_allowlist_follows_it_through_a_rename(ruled):
    ruled.github.add_repo("acme/own-list", private=False, collaborators={"kim": "write", "maya": "write"})
    issue = ruled.add_issue("acme/own-list")
    assert issue.comment("/pause", by="kim").reactions == ["+1"]
    assert issue.post("/resume", by="maya").event.status == 200
    assert ruled.add_issue(private=False).post("/pause", by="kim").event.status == 200

    ruled.github.rename_repo("acme/own-list", "renamed")

    renamed = type(issue)(ruled, f"acme/renamed#{issue.number}")
    assert renamed.comment("/abort", by="kim").reactions == ["+1"]
    assert renamed.post("/resume", by="maya").event.status == 200
    assert issue.state["flow"] == "abort"


def test_where_another_bot_shares_our_verbs_we_need_our_mention_and_say_so(ruled):
    issue = ruled.add_issue(ruled.add_repository("acme/shared-verbs"))
    bare = issue.post("/abort")
    assert issue.comment("@Steersman /pause").reactions == ["+1"]
    assert issue.transition()["clears"] == issue.queue[0]["command"] == "@steersman /resume"
    issue.comment("@steersman /redo paln")
    assert "`@steersman /redo plan`" in issue.next_reply()
    assert (issue.state["flow"], ruled.github.get_comment(bare.id).reactions) == ("paused", [])


def test_the_rate_limit_is_per_person_and_never_refuses_a_stop(ruled):
    repository = ruled.add_repository("acme/hasty")
    minute = int(ruled.github.now()) // 60 * 60 - 600
    said = [
        ("/steer a", "sam"),
        ("/steer b", "sam"),
        ("/steer c", "sam"),
        ("/abort", "sam"),
        ("/steer d", "maya"),
    ]
    reactions = [
        ruled.add_issue(repository).comment(body, by, created_at=minute).reaction for body, by in said
    ]
    assert reactions == ["+1", "+1", "-1", "+1", "+1"]


def test_replies_are_capped_for_each_issue_and_reactions_are_not():
    world = World()
    assert {world.say("/redo") for _ in range(REPLIES_PER_HOUR + 5)} == {"confused"}
    assert len(world.replies) == REPLIES_PER_HOUR
    world.wait(3600)
    world.say("/redo")
    assert len(world.replies) == REPLIES_PER_HOUR + 1


def test_an_empty_allowlist_honours_nobody():
    assert World(authorized_users=frozenset()).say("/pause") == "-1"


def test_the_kill_switch_refuses_with_a_reply_and_what_is_held_stays_held():
    world = World()
    world.say("/pause")
    world.context.enabled = False
    assert (world.say("/resume"), world.next()) == ("-1", "paused")
    assert "switched off" in world.replies[0]


def test_a_mention_waits_until_the_apps_name_is_known():
    world = World()
    world.context.slug = None
    assert (world.say("@steersman /pause"), world.next()) == (None, "syncing")
    world.context.slug = "steersman"
    world.wait(world.outcome.due - world.now)
    assert (world.reaction(world.last), world.next()) == ("+1", "paused")
