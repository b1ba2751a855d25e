"""How an issue follows its repository's pause."""

from msgspec.structs import replace

from app.core.model.change import Change
from app.core.model.ids import stop_id
from app.core.runs.status import is_unfinished

# Up to this many runs, every status comment is edited at once. Each further run adds these seconds to the time
# over which the edits are spread, which keeps them to a quarter of the writes that GitHub allows in an hour.
_EDITED_AT_ONCE = 10
_SECONDS_A_RUN = 30
# Its multiples fall evenly between whole numbers.
_GOLDEN_RATIO = 0.6180339887


def follow(change: Change) -> int:
    """Bring the state in line with the marks. Returns how many events that took."""
    state, context, marks = change.state, change.context, change.marks
    former, standing = state.repository_pause, marks.standing
    if former is None and standing is None:
        return 0
    is_affected = is_unfinished(state) or state.start is not None
    if standing and marks.listed_on is None and is_affected and not change.moved_to:
        change.marks = marks = replace(marks, listed_on=context.number)
    elif marks.listed_on == context.number and change.moved_to:
        change.marks = marks = replace(marks, listed_on=None)
    was_listed = state.lists_repository_pause
    state.repository_pause = standing
    state.lists_repository_pause = standing is not None and marks.listed_on == context.number
    is_same = (former, was_listed) == (standing, state.lists_repository_pause)
    acted_here = marks != context.marks
    if is_same or not (is_affected or acted_here or was_listed or state.lists_repository_pause):
        return 0
    if standing:
        change.record("repository_paused", standing.by, standing.surface, issue=standing.number)
        change.quote(standing.text, standing.source)
    elif former:
        lifted_by = marks.pause and marks.pause.lifted_by
        by = lifted_by or (marks.resume and marks.resume.by)
        change.record("repository_resumed", by or None, None if lifted_by else "github", id=stop_id(former))
    if is_affected and state.status_due is None:
        window = max(0, context.unfinished_runs - _EDITED_AT_ONCE) * _SECONDS_A_RUN
        state.status_due = context.now + context.number * _GOLDEN_RATIO % 1 * window
    return 1
