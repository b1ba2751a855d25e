"""The requests in which a person has typed. Their page says which, and is told how any of them has ended."""

import re
from collections.abc import Iterable

from flask import request

from app.core import messages
from app.core.model.inputs import IssueKey
from app.core.present import cards_of_the_issue
from app.core.present.events import what_became_of
from app.core.text.escape import inline
from app.store.snapshots import Snapshot
from app.web.inbox.cards import Panel, key_of
from app.web.inbox.viewer import Viewer

_KEY = re.compile(
    r"(?P<id>[a-z0-9-]{1,20})\.(?P<kind>[a-z_]{1,20})\.(?P<repository>\d{1,18})\.(?P<number>\d{1,10})"
)
_MOST_DRAFTS = 50
_EVENTS_READ = 200


def keys() -> list[str]:
    return request.headers.get("Steersman-Drafts", "").split()[:_MOST_DRAFTS]


def endings(viewer: Viewer, shown: Iterable[Panel]) -> dict[str, str]:
    """For each draft whose form is not among those shown."""
    found = {}
    for key in sorted(set(keys()) - {panel.key for panel in shown if not panel.not_here}):
        named = _KEY.fullmatch(key)
        snapshot = named and viewer.steering.find(IssueKey(int(named["repository"]), int(named["number"])))
        if snapshot and viewer.visible([snapshot.repository]) and (how := ending(viewer, snapshot, key)):
            found[key] = how
    return found


def ending(viewer: Viewer, snapshot: Snapshot, key: str) -> str | None:
    """Who settled the request of that key, and how. None while it waits on this person, or if it names none."""
    state, context = snapshot.state(), viewer.steering.context(snapshot)
    waiting = (
        key_of(card, context) for card in cards_of_the_issue(state, context) if card.waits_on(viewer.login)
    )
    if not (named := _KEY.fullmatch(key)) or key in waiting:
        return None
    events = viewer.steering.events(snapshot.key, max(0, state.events - _EVENTS_READ), _EVENTS_READ)
    how = what_became_of(named["id"], named["kind"], state, events)
    for question in state.run.questions if state.run else ():
        if question.id == named["id"] and question.answer:
            return f"{how} The answer is {inline(messages.answer_in_words(question.answer.value))}."
    return how
