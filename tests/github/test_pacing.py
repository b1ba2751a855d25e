import time

import pytest

from app.store.outbox import MOST_IN_FLIGHT, SendResult
from sandbox import Draft
from tests.support.by_hand import claim_effects, drain_batch, read_before_its_first_step, record
from tests.support.faults import hurry, installation
from tests.support.waiting import eventually

DEFAULTS = {"STEERSMAN_GITHUB_WRITES_PER_MINUTE": None, "STEERSMAN_GITHUB_WRITES_PER_HOUR": None}


def by_hand(new_stack, **variables):
    """A stack whose intake and outbox only the test works on."""
    stack = new_stack(**variables).start()
    stack.workers[0].kill()
    return stack


def drain(stack):
    # The killed worker's last request may still take one batch.
    eventually(lambda: (drain_batch(stack), stack.stored.intake.backlog()[0] == 0)[1])


def send_what_fits(stack):
    """The kinds of the writes."""
    kinds = []
    while claims := claim_effects(stack, 10):
        effects = [claim.entry().effect for claim in claims if not claim.id.endswith("/title")]
        kinds += [getattr(effect, "content", effect.__struct_config__.tag) for effect in effects]
        record(stack, [SendResult(claim, "done") for claim in claims])
    return kinds


def test_requests_go_first_then_first_reactions_then_replies_then_decoration(new_stack):
    stack = by_hand(new_stack, **DEFAULTS)
    issue = stack.add_issue()
    issue.post("/steer use postgres")
    drain(stack)
    issue.start_run()
    read_before_its_first_step(issue)
    issue.transition()
    issue.post("/help")
    drain(stack)
    issue.ask("Which database?")
    hurry(issue)

    kinds = send_what_fits(stack)

    assert kinds == ["announce", "+1", "+1", "reply", "status", "rocket"]


@pytest.mark.parametrize("window", [pytest.param("MINUTE", marks=pytest.mark.slow), "HOUR"])
def test_no_run_can_spend_the_reserve_for_first_reactions(new_stack, window):
    stack = by_hand(new_stack, **{f"STEERSMAN_GITHUB_WRITES_PER_{window}": "10"})
    repository = stack.add_repository()
    for issue in [stack.add_issue(repository) for _ in range(12)]:
        issue.transition()
        issue.ask("Which database?")
    assert send_what_fits(stack) == ["announce"] * 8

    for _ in range(3):
        issue.post("/pause")
    drain(stack)

    assert send_what_fits(stack) == ["+1"] * 2


def test_a_sender_that_outlived_its_lease_cannot_drop_a_newer_effect(new_stack):
    stack = by_hand(new_stack)
    issue = stack.add_issue()

    def claim_label():
        return next(claim for claim in claim_effects(stack, 10) if claim.id.endswith("/label"))

    issue.post("/abort")
    drain(stack)
    stale = claim_label()
    issue.post("/resume")
    drain(stack)
    stack.redis.zadd(f"steersman:lane:{installation(issue)}:flying", {stale.id: 0})
    newer = claim_label()

    record(stack, [SendResult(stale, "done"), SendResult(newer, "retry")])

    assert claim_label().entry().effect.present is False


def flood(stack, count):
    """Directives that each want a reaction and a reply, on open and on locked issues."""
    github = stack.github
    github.enforce_limits()
    names = github.add_issues(stack.add_repository(), 20)
    for name in names[:5]:
        github.lock(name)
    github.comment_many([Draft(names[n % 20], "/help", "maya") for n in range(count)], deliver="now")


def test_by_default_two_workers_stop_short_of_githubs_limit(new_stack):
    stack = new_stack(workers=2, **DEFAULTS).start()
    flood(stack, 200)

    stack.github.wait_for_calls(80, "POST", "^/repos/")
    stack.drained()
    eventually(
        lambda: stack.redis.zrange("steersman:lanes-due", 0, 0, withscores=True)[0][1] > time.time() + 10
    )

    assert stack.github.call_count("POST", "^/repos/") == 80
    assert stack.github.refusals() == {}


@pytest.mark.slow
@pytest.mark.timeout(240)
def test_by_default_github_never_has_to_refuse_us_from_one_minute_to_the_next(new_stack):
    stack = new_stack(workers=2, **DEFAULTS).start()
    flood(stack, 200)

    stack.github.wait_for_calls(160, "POST", "^/repos/", timeout=150)

    assert stack.github.refusals() == {}


def test_a_worker_keeps_under_githubs_hundred_calls_at_a_time_across_installations(new_stack):
    stack, latency = new_stack().start(), 1
    github = stack.github
    issues = [each for n in range(3) for each in github.add_issues(stack.add_repository(f"org{n}/api"), 80)]
    github.set_latency(latency)

    github.comment_many([Draft(issue, "/steer be brief", "maya") for issue in issues], deliver="now")
    github.wait_for_reactions(len(issues), "+1", timeout=100)

    # Calls that arrive within less than the latency are all under way together.
    arrivals = sorted(call.arrived_at for call in github.calls() if call.path.endswith("/reactions"))
    pairs = zip(arrivals, arrivals[MOST_IN_FLIGHT:], strict=False)
    assert min(later - at for at, later in pairs) > 0.9 * latency
