"""`/pause all` and `/resume all`: one pair of marks for a whole repository, which any of its issues may move."""

from msgspec.structs import replace

from app.core import messages
from app.core.comments.scope import is_for_all
from app.core.model.change import LONGEST_QUOTE, Change, Verdict, accepted, overtaken, refused
from app.core.model.ids import stop_id
from app.core.model.inputs import Directive, Position
from app.core.model.state import IssueState, RepositoryMark
from app.core.text.escape import ellipsized


def _mark(change: Change, given: Directive) -> RepositoryMark:
    position, note = given.position, given.reading.note or given.reading.prose
    if given.source is None:
        # It is placed after all that its own issue knows, and the marks may come from others.
        known = (mark.position for mark in (change.marks.pause, change.marks.resume) if mark)
        position = max([position, *(Position(each.at, each.id + 1) for each in known)])
    return RepositoryMark(
        position=position,
        by=given.author.login,
        source=given.source,
        text=ellipsized(note, LONGEST_QUOTE),
        number=given.source.thread.number if given.source else change.context.number,
        surface=given.surface,
    )


def _is_from_elsewhere(change: Change, given: Directive) -> bool:
    """Its issue has been transferred since, and "all" did not mean this repository."""
    return given.source is not None and given.source.thread.repository_id != change.context.repository.id


def pause_all(change: Change, given: Directive) -> Verdict:
    if _is_from_elsewhere(change, given):
        return refused(messages.moved_since("pause"))
    marks, mark = change.marks, _mark(change, given)
    if marks.pause is None or mark.position > marks.pause.position:
        change.marks = marks = replace(marks, pause=mark, listed_on=change.context.number)
    elif mark.position == marks.pause.position and mark.text:
        # It has acted without its words, while its comment waited for GitHub.
        change.marks = marks = replace(marks, pause=replace(marks.pause, text=mark.text))
    if marks.resume and not mark.outlasts(marks.resume):
        return overtaken(messages.overtaken("/resume all", marks.resume.by))
    if marks.standing is None:
        lifted_by = (marks.pause and marks.pause.lifted_by) or (marks.resume or mark).by
        return overtaken(messages.overtaken("/resume all", lifted_by))
    return accepted(messages.paused_all(change.context.repository.name))


def resume_all(change: Change, given: Directive) -> Verdict:
    """Away from the thread there is no order to go by, so only a pause that the person was shown is lifted."""
    if _is_from_elsewhere(change, given):
        return refused(messages.moved_since("resume"))
    marks, name, named = change.marks, change.context.repository.name, given.reading.request
    standing = marks.standing
    if named or given.surface != "github":
        if standing is None:
            return refused(messages.not_paused(name))
        if stop_id(standing) not in (named, *given.displayed):
            return refused(messages.nothing_to_resume(None))
        change.marks = replace(marks, pause=replace(standing, lifted_by=given.author.login))
    elif marks.resume is None or given.position > marks.resume.position:
        # Kept even if nothing is paused, since the pause that it answers may still be on its way.
        change.marks = replace(marks, resume=replace(_mark(change, given), text=""))
    if newer := change.marks.standing:
        return overtaken(messages.overtaken("/pause all", newer.by))
    has_note = bool(given.reading.note)
    return accepted(messages.resumed_all(name, has_note=has_note) if standing else messages.not_paused(name))


def names_the_pause(change: Change, given: Directive) -> bool:
    standing = change.marks.standing
    return standing is not None and given.reading.request == stop_id(standing)


def is_undecided(state: IssueState) -> bool:
    """Whether a `/pause all` waits here for GitHub's word, and so holds the whole repository."""
    readings = (reading for given in state.undecided for reading in (given.reading, *given.later))
    return any(each.verb == "pause" and is_for_all(each) for each in readings)
