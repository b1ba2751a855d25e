"""A review that requests changes is a redo, in a run that declares `on_changes_requested`."""

from msgspec.structs import replace

from app.core import messages
from app.core.directives import access
from app.core.model.change import Change, Verdict, overtaken, refused
from app.core.model.inputs import Directive, Reading, Remark, Review
from app.core.model.state import Redo, Run
from app.core.text.escape import cut

MOST_CHARACTERS = 60_000
_KEPT = 50
# After any directive that the review's text holds.
_LINE = 1000


def implied_redo(change: Change, given: Directive) -> Directive | None:
    """It is obeyed as if typed, so the same people may give it, with the same checks."""
    run, context, review = change.state.run, change.context, given.verdict
    if review is None or run is None or not access.is_listed(given.author, context.policy, context.teams):
        return None
    if review.approves:
        login = given.author.login
        run.approving_reviews[login] = max(given.position, run.approving_reviews.get(login, given.position))
        _drop_withdrawn(change, run)
        return None
    phase = run.declaration.makes_changes
    if phase is None or run.cancel or run.is_merged:
        return None
    reading = Reading(verb="redo", phases=(phase,), note=review.text, mention=context.slug)
    return replace(given, reading=reading, later=())


def as_redo(change: Change, given: Directive, review: Review, phase: str) -> Redo | Verdict | None:
    """None until GitHub has listed the review's comments, whose own deliveries may come after it."""
    run = change.run
    redo = Redo(
        position=given.position._replace(line=_LINE),
        by=given.author.login,
        source=given.source,
        phase=phase,
        verb="review",
        text=review.text,
        remarks=review.remarks or (),
        commit=review.commit,
    )
    if run.cancel:
        return refused(messages.RUN_CANCELLED)
    if _is_withdrawn(run, redo):
        return overtaken(messages.REVIEW_WITHDRAWN)
    return None if review.remarks is None else redo


def remarks_known(change: Change, review: int, remarks: list[Remark]) -> None:
    share = max(MOST_CHARACTERS // max(len(remarks), 1), 1000)
    kept = tuple(replace(each, text=cut(each.text, share)) for each in remarks)
    waiting = change.state.undecided
    for index, given in enumerate(waiting):
        if given.verdict and given.position.id == review:
            waiting[index] = replace(given, verdict=replace(given.verdict, remarks=kept))


def dismiss(change: Change, review: int) -> None:
    if run := change.state.run:
        run.dismissed_reviews = sorted({*run.dismissed_reviews, review})[-_KEPT:]
        _drop_withdrawn(change, run)


def _is_withdrawn(run: Run, redo: Redo) -> bool:
    approval = run.approving_reviews.get(redo.by)
    replaced = approval is not None and approval > redo.position
    return redo.verb == "review" and (replaced or redo.position.id in run.dismissed_reviews)


def _drop_withdrawn(change: Change, run: Run) -> None:
    for redo in [each for each in change.state.redos if _is_withdrawn(run, each)]:
        change.state.redos.remove(redo)
        change.record("review_withdrawn", redo.by, "github")
