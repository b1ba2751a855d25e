"""Waiting on you."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from flask import Response, current_app, request

from app.core import messages
from app.core.model.change import Context
from app.core.model.inputs import Repository
from app.core.model.state import IssueState
from app.core.present import URGENCY, Card, cards, gates_ahead
from app.store.listings import Listed, Listing
from app.web.inbox.cards import Panel, panel
from app.web.inbox.notices_page import describe_reach
from app.web.inbox.routing import routes
from app.web.inbox.viewer import Viewer

PAGE = 25
_ASIDES_SHOWN = 10
_AHEAD = URGENCY["gate_ahead"]


class _Place(NamedTuple):
    """All that ordering and counting need of an item."""

    urgency: int
    since: float
    issue: str
    id: str
    people: frozenset[str]


_Known = dict[str, tuple[str, Repository, list[_Place]]]


def _items(state: IssueState, context: Context) -> list[Card]:
    return [*cards(state, context), *gates_ahead(state, context)]


def _places(viewer: Viewer, listing: Listing) -> list[_Place]:
    """In the queue's order. An issue's places are derived again only when its version has moved."""
    steering, visible = viewer.steering, viewer.visible(listing.repositories)
    before: _Known = current_app.extensions.get("inbox.places", {})
    known: _Known = {}
    changed: list[Listed] = []
    for listed in listing.issues:
        entry = before.get(listed.issue)
        if entry and entry[0] == listed.version and entry[1] is listed.repository:
            known[listed.issue] = entry
        elif listed.repository.id in visible:
            changed.append(listed)
    for issue, snapshot in viewer.listings.load(listed.issue for listed in changed).items():
        items = _items(snapshot.state(), steering.context(snapshot))
        places = [_Place(*item.rank, issue, item.id, item.people) for item in items]
        known[issue] = (str(snapshot.version), snapshot.repository, places)
    current_app.extensions["inbox.places"] = known
    return sorted(
        place for _, repository, places in known.values() if repository.id in visible for place in places
    )


def _panels(viewer: Viewer, places: list[_Place]) -> Iterator[Panel]:
    """What is shown is always read afresh."""
    snapshots = viewer.listings.load(place.issue for place in places)
    for place in places:
        if snapshot := snapshots.get(place.issue):
            state, context = snapshot.state(), viewer.steering.context(snapshot)
            items = (item for item in _items(state, context) if item.id == place.id)
            yield from (panel(item, state, context, viewer.login) for item in items)


@routes.get("/")
def waiting_on_you() -> Response:
    viewer = Viewer()
    listing = viewer.listings.newest("queue")
    yours: list[_Place] = []
    others: list[_Place] = []
    ahead: list[_Place] = []
    for place in _places(viewer, listing):
        (ahead if place.urgency == _AHEAD else yours if viewer.login in place.people else others).append(
            place
        )
    pages = max(1, -(-len(yours) // PAGE))
    number = min(max(1, request.args.get("page", 1, type=int)), pages)
    return viewer.page(
        "queue.html",
        server=listing.server,
        count=len(yours),
        summary=messages.items_waiting(len(yours)),
        as_of=messages.clock(time.time()),
        panels=list(_panels(viewer, yours[(number - 1) * PAGE : number * PAGE])),
        asides=[
            (title, len(places), list(_panels(viewer, places[:_ASIDES_SHOWN])))
            for title, places in (("Waiting on others", others), ("Gates ahead", ahead))
            if places
        ],
        reach=describe_reach(),
        number=number,
        pages=pages,
    )
