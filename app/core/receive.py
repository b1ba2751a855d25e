"""What each input from GitHub does to an issue."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from app.core.comments.filter import may_hold_a_directive
from app.core.comments.parse import read_comment
from app.core.comments.scope import may_be_for_all
from app.core.directives import dispatch, reviews, start
from app.core.directives.addressing import is_a_guess
from app.core.directives.pause import close_or_reopen, settle_seen
from app.core.directives.steer import withdraw
from app.core.model.change import Change, Context
from app.core.model.effects import Announce, CheckPermission, Effect, ReadTeams
from app.core.model.inputs import (
    Arrived,
    Closed,
    Commented,
    Deleted,
    Described,
    Directive,
    Input,
    Labelled,
    Merged,
    Position,
    Pushed,
    Reading,
    Remark,
    ReviewDismissed,
    Tampered,
    TaskRead,
    Titled,
    Transferred,
)
from app.core.model.state import IssueState, Request, decode, folded_in
from app.core.present.outcomes import show_outcome
from app.core.requests import actions, approvals, merge
from app.core.requests.card import Card
from app.core.requests.queue import open_requests
from app.core.requests.refusals import effect_refused
from app.core.runs import task
from app.core.runs.status import is_over
from app.core.text.escape import printable
from app.core.text.visible import visible

# Most directives are one of a few words and nothing else.
_SHORT = 20
_BringsTheIssue = Labelled | Described | TaskRead
_read_short_comment = lru_cache(maxsize=256)(read_comment)


def may_concern_us(body: str, *, listed: bool, private: bool, edited: bool) -> bool:
    """On an issue that has a state, so may anything else that a listed person says."""
    return may_hold_a_directive(body, dispatch.VERBS, listed=listed, private=private, edited=edited)


def may_pause_all(given: Input) -> bool:
    """Until a worker has read it, no run of its repository may start a step."""
    return isinstance(given, Commented) and not given.edited and may_be_for_all(given.body, ("pause",))


def read(given: Input) -> Input | None:
    """A comment becomes its directive, or nothing. This is the slow part, so a caller may do it ahead."""
    if isinstance(given, _BringsTheIssue) and given.issue:
        return replace(given, issue=task.as_seen(given.issue))
    if not isinstance(given, Commented):
        return given
    reader = _read_short_comment if len(given.body) <= _SHORT else read_comment
    readings = reader(given.body, dispatch.VERBS)
    if given.edited and all(map(is_a_guess, readings)):
        readings = read_comment(given.earlier, dispatch.VERBS)
    if given.verdict and not readings:
        readings = (Reading(verb="", miss="bare"),)
    if not readings or (given.edited and all(map(is_a_guess, readings))):
        return None
    return Directive(
        reading=readings[0],
        later=readings[1:],
        author=given.author,
        position=given.position,
        private=given.private,
        source=given.source,
        title=given.title,
        diff=given.diff,
        review=given.review,
        verdict=given.verdict and replace(given.verdict, text=visible(given.body)),
        issue=task.as_seen(given.issue)
        if given.issue and any(each.verb == "start" for each in readings)
        else None,
        edited=given.edited,
    )


def read_remarks(comments: Sequence[Remark]) -> list[Remark]:
    """As a reader sees them. A comment with a directive reaches the agent as that, and can be withdrawn as that."""
    talk = (each for each in comments if all(found.miss for found in read_comment(each.text, dispatch.VERBS)))
    return [replace(each, text=text) for each in talk if (text := visible(each.text))]


def counts_towards_rate(given: Input | None) -> bool:
    """Talk that at most gets a hint is no directive."""
    return isinstance(given, Directive) and not all(map(is_a_guess, (given.reading, *given.later)))


def receive(change: Change, inputs: Sequence[Input]) -> None:
    for given in sorted(filter(None, map(read, inputs)), key=_order):
        if isinstance(given, _BringsTheIssue) and given.issue:
            _titled(change.state, Titled(title=given.issue.title, at=given.issue.at))
        match given:
            case Directive():
                if given.title and given.source and given.source.thread == change.context.key:
                    _titled(change.state, Titled(title=given.title, at=given.position.at))
                for each in filter(None, (replace(given, verdict=None), reviews.implied_redo(change, given))):
                    _obey(change, each)
            case Deleted():
                withdraw(change, given.position)
            case Tampered():
                _tampered(change, given)
            case Closed():
                close_or_reopen(change, given)
                merge.doubt_closing(change)
            case Merged():
                merge.merged(change, given)
                if given.pull_request == change.context.key:
                    close_or_reopen(change, Closed(at=given.at))
            case ReviewDismissed():
                reviews.dismiss(change, given.id)
            case Described():
                task.describe(change, given)
            case TaskRead():
                task.take(change, given)
            case Titled():
                _titled(change.state, given)
            case Pushed():
                approvals.push(change, given)
            case Labelled():
                start.labelled(change, given)
            case Transferred():
                change.moved_to = given.to
                change.record("issue_transferred", None, "github", to=str(given.to))
            case Arrived():
                _arrived(change, decode(given.state.encode()))


def _obey(change: Change, given: Directive) -> None:
    dispatch.obey_comment(change, given)
    dispatch.request_look_up(change, given)


def _order(given: Input) -> Position:
    # Whatever may void a request comes before the comments that would decide it.
    return (
        given.position
        if isinstance(given, Directive)
        else Position(0, not isinstance(given, Arrived | Merged))
    )


def _titled(state: IssueState, given: Titled) -> None:
    if given.at >= state.titled_at:
        state.title, state.titled_at = " ".join(printable(given.title[:256]).split()), given.at


def _postings(state: IssueState) -> list[Request]:
    return [request.posting for request in open_requests(state) if request.posting]


def card_to_post(state: IssueState, context: Context, effect: Announce) -> Card | None:
    """None if the request was settled, or posted, while the effect waited."""
    for request in open_requests(state):
        posted = request.posting
        if posted and posted.position is None and (posted.id, posted.posting) == (effect.id, effect.posting):
            return request.card(context)
    return None


def announced(
    change: Change, id_: str, posting: int, comment: Position | None, card: Card | None = None
) -> None:
    """Our comment is up, or GitHub will never take it and the request counts as announced from now."""
    run = change.state.run
    for request in (*_postings(change.state), *((*run.questions, *run.actions) if run else ())):
        if (request.id, request.posting) == (id_, posting) and request.position is None:
            request.position = comment or change.position_after_everything()
            request.comment_id = comment.id if comment else None
    settle_seen(change)
    # It may have been settled while its comment was on its way.
    if card and comment and all(request.comment_id != comment.id for request in _postings(change.state)):
        show_outcome(change, card, comment.id, posting)


def refused(change: Change, effect: Effect, why: str) -> None:
    """GitHub will never take the effect, so nothing may go on waiting for it."""
    match effect:
        case Announce():
            announced(change, effect.id, effect.posting, None)
        case CheckPermission():
            permission_known(change, effect, can_write=False)
    effect_refused(change, effect, why)


def _tampered(change: Change, edit: Tampered) -> None:
    run = change.state.run
    if run is None:
        return
    for request in _postings(change.state):
        if request.comment_id == edit.comment_id:
            change.record("request_tampered", None, "github", id=request.id)
            if request is run.approval:
                approvals.void_request(change, "comment changed")
            else:
                change.announce_again(request)
    if is_over(change.state, run):
        return
    actions.ask_again_if_misled(change, edit)
    for phase, approval in list(run.approved.items()):
        # The edit's delivery may come after the votes that it misled.
        misled = edit.at is not None and any(vote.position.at >= edit.at for vote in approval.votes)
        if approval.comment_id == edit.comment_id and misled:
            approvals.void_gate(change, phase, "comment changed")


def permission_known(change: Change, check: CheckPermission, can_write: bool) -> None:
    state = change.state
    if (
        check.comment_id is None
        and state.start
        and state.start.by == check.login
        and not state.start.permitted
    ):
        state.start = replace(state.start, permitted=True) if can_write else None
    for index, given in enumerate(state.undecided):
        if (given.position.id, given.author.login) == (check.comment_id, check.login):
            state.undecided[index] = replace(given, author=replace(given.author, can_write=can_write))


def teams_read(change: Change, effect: ReadTeams) -> None:
    """GitHub has answered, or has failed to."""
    state = change.state
    if effect.comment_id is None and (label := state.undecided_label):
        state.undecided_label = None
        start.labelled(change, replace(label, author=replace(label.author, teams="read")))
    for index, given in enumerate(state.undecided):
        if given.position.id == effect.comment_id:
            state.undecided[index] = replace(given, author=replace(given.author, teams="read"))
    for given in [each for each in state.from_strangers if each.position.id == effect.comment_id]:
        state.from_strangers.remove(given)
        _obey(change, replace(given, author=replace(given.author, teams="read")))


def review_known(change: Change, review: int, submitted_at: int | None) -> None:
    """A diff comment counts from when people could see it. If GitHub will not say, its own time stands."""
    waiting = change.state.undecided
    for index, given in enumerate(waiting):
        if given.review == review:
            position = given.position._replace(at=max(given.position.at, submitted_at or 0))
            waiting[index] = replace(given, position=position, review=None)


def _arrived(change: Change, moved: IssueState) -> None:
    """Take over a transferred issue's state, keeping what was already said at its new address."""
    here = change.state
    for name in ("pause", "abort", "resume", "cancel"):
        marks = [mark for mark in (getattr(here, name), getattr(moved, name)) if mark]
        setattr(moved, name, max(marks, key=lambda mark: mark.position, default=None))
    moved.guidance = folded_in(moved.guidance, *here.guidance)
    moved.notes = folded_in(moved.notes, *here.notes)
    moved.run = moved.run or here.run
    redos = folded_in(moved.redos, *here.redos)
    moved.redos = [redo for redo in redos if redo.phase in moved.declaration.names]
    moved.receipts = folded_in(moved.receipts, *here.receipts)
    for name in ("closed_at", "reopened_at", "withdrawn"):
        setattr(moved, name, sorted({*getattr(moved, name), *getattr(here, name)}))
    moved.wanted_at, moved.start = max(moved.wanted_at, here.wanted_at), here.start or moved.start
    moved.undecided += here.undecided
    moved.from_strangers += here.from_strangers
    moved.undecided_label = here.undecided_label or moved.undecided_label
    moved.acted += here.acted
    moved.newest, moved.steps = max(moved.newest, here.newest), max(moved.steps, here.steps)
    moved.events += here.events
    moved.lists_repository_pause = here.lists_repository_pause
    for name in IssueState.__struct_fields__:
        setattr(here, name, getattr(moved, name))
    change.record("issue_arrived", None, "github")
    for position in here.withdrawn:
        withdraw(change, position)
