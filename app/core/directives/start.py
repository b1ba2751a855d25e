"""Asking for a run: the start label, and `/start`."""

from msgspec.structs import replace

from app.core import messages
from app.core.directives import access, membership
from app.core.directives.pause import owe_receipt
from app.core.directives.registry import directive, spoken
from app.core.directives.steer import add_note
from app.core.model.change import Change, Verdict, accepted, overtaken, refused
from app.core.model.effects import CheckPermission
from app.core.model.inputs import Directive, Labelled
from app.core.model.state import IssueState, Said, Start
from app.core.requests.stops import open_stops
from app.core.runs.status import is_over

_USUAL_LABEL = "steersman"


def _request(change: Change, start: Start) -> None:
    change.state.start, change.offer_again = start, True


def _closed_since(state: IssueState, at: int) -> bool:
    """A closing withdraws the requests before it, whichever is delivered first."""
    return max(state.closed_at, default=0) > at


def labelled(change: Change, given: Labelled) -> None:
    state, context = change.state, change.context
    run, login = state.run, given.author.login
    if given.removed:
        if (waiting := state.undecided_label) and waiting.label == given.label and given.at >= waiting.at:
            state.undecided_label = None
        if state.start and state.start.label == given.label and given.at >= state.start.at:
            state.start = None
            change.record("start_withdrawn", login, "github")
        return
    idle = run is None or (is_over(state, run) and given.at >= run.began.at)
    if not idle or _closed_since(state, given.at) or not context.enabled:
        return
    if teams := membership.for_the_allowlist(change, given.author):
        state.undecided_label = replace(given, author=membership.ask(change, given.author, teams, None))
    elif access.standing(given.author, context) != "listed":
        if doubts := access.doubts(context):
            change.reply(f"label.{given.at}", messages.label_not_taken(login, given.label, doubts))
    else:
        note = state.start.note if state.start else None
        _request(
            change,
            Start(
                label=given.label,
                by=login,
                at=given.at,
                permitted=given.private,
                issue=given.issue,
                note=note,
            ),
        )
        change.record("start_requested", login, "github")
        if not given.private:
            change.effects.append(CheckPermission(login=login, comment_id=None))


def _label_meant(change: Change) -> str | None:
    """Workers choose their work by label, so `/start` stands for one."""
    state, labels = change.state, change.context.policy.start_labels
    used = (state.start and state.start.label, state.run and state.run.label, _USUAL_LABEL)
    only = next(iter(labels)) if len(labels) == 1 else None
    return next((label for label in used if label in labels), only)


@directive(
    "/start [note]", example="/start only the API for now", summary="Ask for a run, as the start label does."
)
def start(change: Change, given: Directive) -> Verdict:
    state, run, login = change.state, change.state.run, given.author.login
    if run and given.position <= run.began:
        return overtaken(messages.ALREADY_STARTED)
    if run and not is_over(state, run):
        return refused(messages.RUN_IN_PROGRESS)
    if _closed_since(state, given.position.at):
        return overtaken(messages.CLOSED_SINCE)
    if (label := _label_meant(change)) is None:
        return refused(messages.start_with_a_label(change.context.policy.start_labels))
    earlier = state.start.note if state.start else None
    words = "\n\n".join(filter(None, (given.reading.prose, given.reading.note)))
    note = Said(**spoken(given), text=words) if words else earlier
    # On a linked pull request, the delivery shows that and not the issue.
    issue = given.issue if given.source and given.source.thread == change.context.key else None
    _request(
        change, Start(label=label, by=login, at=given.position.at, permitted=True, issue=issue, note=note)
    )
    change.record("start_requested", login, given.surface)
    change.quote(words, given.source)
    add_note(change, given)
    owe_receipt(change, given)
    return accepted(afterwards=_if_stopped)


def _if_stopped(change: Change) -> str | None:
    state, pause = change.state, change.state.repository_pause
    remarks = (
        messages.START_WAITS if open_stops(state) else None,
        messages.start_waits_for(pause) if pause else None,
    )
    return " ".join(filter(None, remarks)) or None
