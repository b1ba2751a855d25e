"""A busy installation, with GitHub's real limits in our pacing. Time passes by ageing the record of our writes."""

import time
from collections import Counter

import pytest

from tests.support.faults import hurried, installation, unsent

DEFAULTS = {"STEERSMAN_GITHUB_WRITES_PER_MINUTE": None, "STEERSMAN_GITHUB_WRITES_PER_HOUR": None}
PHASES = [{"name": "plan", "gate": True}, "build", "test", {"name": "review", "gate": True}, "docs", "ship"]


def writes(issue):
    return f"steersman:lane:{installation(issue)}:writes"


def status(issue):
    return "".join(each.body for each in issue.status_comments())


def all_out(issue):
    """Fails if any write has to wait for the budget."""
    issue.stack.drained()
    hurried(issue, lambda: issue.stack.stored.outbox.size() == 0)


def six_steps(issue):
    """Yields whenever two minutes pass."""
    issue.start_run(phases=PHASES)
    decision = issue.transition()
    while decision["action"] != "done":
        yield
        if decision["action"] == "run":
            decision = issue.transition(finished=decision["step"], cost=0.2, evidence={"summary": "Done."})
        else:
            issue.comment(decision["clears"])
            decision = issue.transition()


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_at_thirty_runs_an_hour_no_write_waits_and_a_run_takes_at_most_twelve(new_stack):
    stack = new_stack(**DEFAULTS).start()
    repository = stack.add_repository()
    issues, runs = [stack.add_issue(repository) for _ in range(45)], []
    for issue in [*issues, *[None] * 9]:
        runs += [six_steps(issue)] if issue else []
        runs = [run for run in runs if next(run, "done") != "done"]
        all_out(issues[0])
        for slot in stack.redis.zrange(writes(issues[0]), 0, -1):
            stack.redis.zincrby(writes(issues[0]), -120, slot)

    taken = Counter()
    for issue in issues:
        assert "Done." in status(issue)
        for each in stack.github.comments(issue.name):
            edits = stack.github.call_count("PATCH", f"/comments/{each.id}$")
            taken[issue.number] += edits + len(each.reactions) + ("<!-- steersman" in each.body)
    print("writes for each run:", list(taken.values()))
    # The first runs come before the load shows, and the last ones end after it.
    assert max(list(taken.values())[8:-8]) <= 12
    assert sum(taken.values()) <= 12 * len(issues)


def test_a_title_is_read_though_no_write_is_left(new_stack):
    stack = new_stack(**DEFAULTS).start()
    issue = stack.add_issue()
    stack.redis.zadd(writes(issue), {f"earlier {n}": time.time() - 600 for n in range(500)})

    issue.start_run(phases=["plan"])

    hurried(issue, lambda: not unsent(issue))
    assert stack.steering.find_named(issue.repository, issue.number).state().title


def test_when_writes_are_short_the_status_skips_steps_but_shows_a_stop_and_the_end(new_stack):
    stack = new_stack(**DEFAULTS).start()
    issue = stack.add_issue()
    issue.start_run(phases=["plan", "build"], budget=10)
    issue.transition()
    hurried(issue, lambda: "Working on `plan` since" in status(issue))
    assert "write budget" not in stack.command("doctor").stdout
    # Past the share of 🚀, which has to wait.
    stack.redis.zadd(writes(issue), {f"earlier {n}": time.time() - 600 for n in range(380)})

    issue.transition(finished=1, cost=1.2)
    all_out(issue)
    assert "Working on `plan`" in status(issue) and "As of" in status(issue)
    assert "It is short in installation" in stack.command("doctor").stdout

    issue.comment("/pause: wrong branch")
    hurried(issue, lambda: "Paused." in status(issue))
    assert "`maya` wrote: `wrong branch`" in status(issue)
    stack.next_second()
    issue.comment("/resume")
    hurried(issue, lambda: "Working on `build`" in status(issue))
    issue.transition(finished=2)
    hurried(issue, lambda: "Done." in status(issue))
    assert "Spent $1.20 of $10 · Took " in status(issue)
