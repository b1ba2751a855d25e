"""What a gap is, what it holds, and what follows from reading a thread.

A gap is a time in which something may have been said that we did not hear. Gaps are counted, for the server and for
each repository, and a read notes the count at which it began. So "read since the last gap" needs no clock.
The few rules that do take an age distrust one that is negative, since clocks also step back.
"""

import re
from typing import Literal, NamedTuple

from app.core.comments.scope import is_for_all, may_be_for_all
from app.core.directives.registry import DECLARED
from app.core.model.inputs import Closed, Commented, Directive, Pushed
from app.core.model.state import IssueState
from app.core.receive import read
from app.core.requests.approvals import SHORTEST_COMMIT
from app.core.requests.queue import open_requests
from app.core.runs.status import is_unfinished

# A read this late means a machine that slept, or that cannot reach GitHub and so may not be reached by it either.
LONGEST_DELAY = 300
# A comment that is older than this does not act on an issue that we were not following when it was written.
REACH = 3 * 86_400
_LONGEST_TICK = 30
_STEP_BACK = 5
_WHOLE_COMMIT = re.compile("[0-9a-f]{40}")

RepositoryHold = Literal["gap", "overdue"]


class Coverage(NamedTuple):
    """How far the reading of a repository, and of one of its issues, has come."""

    gap: int = 0
    # The gap that the last whole read of the repository's comments began after, and the seconds since it began.
    repository_read: int | None = None
    # None for a repository with no unfinished run, which is not read.
    age: float | None = None
    thread_read: int | None = None
    # A read of the issue has been asked for, and has not succeeded yet.
    thread_owed: bool = False
    since_tick: float = 0


def is_recent(age: float, within: float) -> bool:
    return -_STEP_BACK <= age <= within


def is_a_gap(seconds_since_tick: float) -> bool:
    """Workers tick every few seconds. Otherwise none ran, or the machine slept, or its clock jumped."""
    return not is_recent(seconds_since_tick, _LONGEST_TICK)


def repository_hold(coverage: Coverage, interval: float) -> RepositoryHold | None:
    if coverage.age is None:
        return None
    if not is_recent(coverage.age, interval + LONGEST_DELAY):
        return "overdue"
    # After a sleep, a transition may come before the worker's tick that counts the gap.
    return "gap" if coverage.repository_read != coverage.gap or is_a_gap(coverage.since_tick) else None


def holds_issue(coverage: Coverage, interval: float) -> bool:
    return coverage.thread_owed or repository_hold(coverage, interval) is not None


def is_thread_stale(coverage: Coverage) -> bool:
    """Never read, or not since the last gap."""
    return coverage.thread_read != coverage.gap


def may_start_a_step(state: IssueState) -> bool:
    return state.run is None or is_unfinished(state)


def retry_delay(failures: int, interval: float) -> float:
    return min(interval, 0.25 * float(2 ** min(failures, 16)))


def earliest_that_acts(now: float, installed_at: float, retention_days: float) -> float:
    """An issue that has expired no longer knows which comments it took, so none of that age is taken again."""
    return max(int(installed_at), int(now - min(REACH, retention_days * 86_400)))


def looks_back_to(now: float, idle_since: float) -> float:
    """While a repository has no run, nobody reads its comments, and one of them may be a `/pause all`."""
    return max(idle_since, now - REACH)


def may_concern_every_run(body: str) -> bool:
    return may_be_for_all(body)


def shows_a_stop(comment: Commented, *, of_its_issue: bool = False) -> bool:
    given = read(comment)
    readings = (given.reading, *given.later) if isinstance(given, Directive) else ()
    stops = [each for each in readings if not each.miss and DECLARED[each.verb].only_stops]
    return bool(stops) and not (of_its_issue and any(map(is_for_all, stops)))


def may_be_a_stop(text: str) -> bool:
    """Generous, since an earlier version may have read the comment in another way."""
    return any(f"/{verb}" in text.lower() for verb, declared in DECLARED.items() if declared.only_stops)


def may_have_misled(state: IssueState, comment_id: int, changed_at: float) -> bool:
    """Whether a decision may rest on a comment of ours that changed then. We edit it ourselves once it is decided."""
    if any(request.posting and request.posting.comment_id == comment_id for request in open_requests(state)):
        return True
    approved = state.run.approved.values() if state.run else ()
    votes = (vote for each in approved if each.comment_id == comment_id for vote in each.votes)
    return any(vote.position.at > changed_at for vote in votes)


def _is_known_closed(state: IssueState) -> bool:
    return max(state.closed_at, default=0) > max(state.reopened_at, default=0)


def missed_disappearance(state: IssueState, *, is_deleted: bool) -> bool:
    """Whether an issue that GitHub does not show counts as closed now, since no comment could stop its run.

    One that was moved out of the App's sight looks like a number that never was, but for the title that we have seen.
    """
    return (is_deleted or bool(state.title)) and not _is_known_closed(state)


def missed_closing(state: IssueState, closed_at: int | None, updated_at: int) -> Closed | None:
    """What GitHub's word on the issue adds to the closings and reopenings that we heard of."""
    last_closing, known_closed = max(state.closed_at, default=0), _is_known_closed(state)
    if closed_at is None:
        return Closed(at=updated_at, reopened=True) if known_closed else None
    # A delivery gives the time of the issue's last change, which may be a second after its closing.
    is_new = closed_at > last_closing or (not known_closed and closed_at >= last_closing)
    return Closed(at=closed_at) if is_new and state.run and closed_at >= state.run.began.at else None


def missed_pushes(state: IssueState, head: str) -> list[Pushed]:
    """Nobody can say how a head got where it is, so any commit that evidence is bound to counts as replaced."""
    run, bound = state.run, set()
    for phase, evidence in run.finished.items() if run else ():
        digest = evidence.digest if _WHOLE_COMMIT.fullmatch(evidence.digest or "") else None
        bound.add((run and run.heads.get(phase)) or evidence.commit or digest or "")
    replaced = (each for each in sorted(bound) if len(each) >= SHORTEST_COMMIT and not head.startswith(each))
    return [Pushed(before=each, after=head) for each in replaced]
