"""Waiting on you."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from flask import Response, request

from app.core import messages
from app.core.model.change import Context
from app.core.model.state import IssueState
from app.core.present import Card, Urgency, cards, gates_ahead
from app.store.listings import Listing
from app.web.derived import Derived
from app.web.inbox import drafts
from app.web.inbox.cards import Panel, key_of, panel
from app.web.inbox.notices_page import describe_reach
from app.web.inbox.routing import routes
from app.web.inbox.viewer import Viewer

PAGE = 25
_ASIDES_SHOWN = 10
_YOURS, _OTHERS = "Waiting on you", "Waiting on others"
_WAITING_ON_NOBODY = {"declared_wait": "Sleeping", "gate_ahead": "Gates ahead"}


class _Place(NamedTuple):
    """All that ordering and counting need of an item."""

    urgency: Urgency
    issue: str
    key: str
    people: frozenset[str]


def _items(state: IssueState, context: Context) -> list[Card]:
    return [*cards(state, context), *gates_ahead(state, context)]


def _places_of(state: IssueState, context: Context) -> list[_Place]:
    issue = str(context.key)
    return [
        _Place(item.urgency, issue, key_of(item, context), item.people) for item in _items(state, context)
    ]


def _groups(viewer: Viewer, listing: Listing, now: float) -> dict[str, list[_Place]]:
    """By heading, each in the queue's order."""
    visible = viewer.visible(listing.repositories)
    shown = [listed for listed in listing.issues if listed.repository.id in visible]
    places = [place for each in Derived(listing, _places_of).of(shown).values() for place in each]
    groups: dict[str, list[_Place]] = {name: [] for name in (_YOURS, _OTHERS, *_WAITING_ON_NOBODY.values())}
    for place in sorted(places, key=lambda place: (place.urgency.rank(now), place.issue, place.key)):
        whose = _YOURS if viewer.login in place.people else _OTHERS
        groups[_WAITING_ON_NOBODY.get(place.urgency.kind, whose)].append(place)
    return groups


def _panels(viewer: Viewer, places: list[_Place]) -> Iterator[Panel]:
    """What is shown is always read afresh."""
    snapshots = viewer.listings.load(place.issue for place in places)
    for place in places:
        if snapshot := snapshots.get(place.issue):
            state, context = snapshot.state(), viewer.steering.context(snapshot)
            items = (item for item in _items(state, context) if key_of(item, context) == place.key)
            yield from (panel(item, state, context, viewer.login) for item in items)


@routes.get("/")
def waiting_on_you() -> Response:
    viewer, now = Viewer(), time.time()
    listing = viewer.listings.newest("queue")
    groups = _groups(viewer, listing, now)
    yours = groups.pop(_YOURS)
    pages = max(1, -(-len(yours) // PAGE))
    number = min(max(1, request.args.get("page", 1, type=int)), pages)
    # A card in which the person is typing stays, even if it has been pushed to another page.
    drafted = drafts.keys()
    shown = [place for at, place in enumerate(yours) if at // PAGE + 1 == number or place.key in drafted]
    panels = list(_panels(viewer, shown))
    return viewer.page(
        "queue.html",
        server=listing.server,
        plain_values=True,
        count=len(yours),
        summary=messages.items_waiting(len(yours)),
        as_of=now - now % 60,
        panels=panels,
        endings=drafts.endings(viewer, panels),
        asides=[
            (title, len(places), list(_panels(viewer, places[:_ASIDES_SHOWN])))
            for title, places in groups.items()
            if places
        ],
        reach=describe_reach(),
        number=number,
        pages=pages,
    )
