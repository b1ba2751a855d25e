"""What a request's comment says once the request is settled."""

from collections.abc import Set

from app.core import messages
from app.core.model.change import Change
from app.core.model.effects import ShowOutcome
from app.core.model.state import IssueState
from app.core.present.events import what_became_of
from app.core.requests.card import Card
from app.core.requests.questions import question_named
from app.core.requests.queue import posted_requests
from app.core.text.escape import inline


def show_outcomes(change: Change, before: IssueState, comment_ids: Set[int]) -> None:
    for comment_id, request in posted_requests(before).items():
        if request.posting and comment_id in comment_ids:
            show_outcome(change, request.card(change.context), comment_id, request.posting.posting)


def show_outcome(change: Change, card: Card, comment_id: int, posting: int) -> None:
    """`card` is the request as it was while it was open."""
    body = card.body
    change.effects.append(
        ShowOutcome(
            comment_id=comment_id,
            id=card.id,
            posting=posting,
            outcome=_outcome(change, card),
            text=body.prose,
            reason=body.reason,
            url=body.evidence.url if body.evidence else None,
            commit=body.commit,
            subject=body.subject or card.title,
        )
    )


def _outcome(change: Change, card: Card) -> str:
    state = change.state
    decided = state.run.last_decided if state.run else None
    if decided and decided.id == card.id:
        return f"{'Rejected' if decided.rejected else 'Approved'} by {messages.people(decided.by)}."
    question = question_named(state, card.id)
    if question and (answer := question.answer):
        who = (
            f"Answered by `{answer.said.by}`"
            if answer.said
            else "Nobody answered in time, so the default was used"
        )
        return f"{who}: {inline(messages.answer_in_words(answer.value), 300)}"
    if any((event.kind, event.detail.get("id")) == ("request_tampered", card.id) for event in change.events):
        return "Withdrawn, because someone changed this comment."
    return what_became_of(card.id, card.kind, state, change.events)
