"""Reads across issues: the queue and the feed."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from app.core import messages
from app.core.model import holds
from app.core.model.change import Context
from app.core.model.inputs import Repository
from app.core.model.state import IssueState
from app.core.present import Urgency, api_models, cards, gates_ahead
from app.service.steering import Steering
from app.store.listings import Listings
from app.store.snapshots import Server

_FEED_PAGE = 200

Visible = Callable[[Repository], bool]


class Queued(NamedTuple):
    view: api_models.QueueItem
    urgency: Urgency
    needs_a_person: bool


def queued(state: IssueState, context: Context, web_url: str) -> list[Queued]:
    return [
        Queued(api_models.queue_item(item, state, context, web_url), item.urgency, item.needs_a_person)
        for item in (*cards(state, context), *gates_ahead(state, context))
    ]


def queue_of(server: Server, queued: Iterable[Queued], login: str | None) -> api_models.Queue:
    now = time.time()
    found = [each for each in queued if login is None or login in each.view.people]
    found.sort(key=lambda each: each.urgency.rank(now))
    items = [each.view for each in found if each.urgency.kind != "gate_ahead"]
    summary = messages.queue_summary(sum(each.needs_a_person for each in found), now)
    if server.hold:
        summary += f" {holds.explain(server.hold)}"
    return api_models.Queue(summary=summary, items=items, ahead=[each.view for each in found[len(items) :]])


def read_feed(
    steering: Steering, listings: Listings, visible: Visible, after: int, pipeline: str | None
) -> api_models.Feed:
    items: list[api_models.FeedItem] = []
    while not items:
        server, page = listings.page("feed", after=after, limit=_FEED_PAGE)
        if server.hold:
            return api_models.Feed(cursor=after, items=[], detail=holds.explain(server.hold))
        if not page or server.is_new:
            break
        after = int(page[-1][0])
        for _, snapshot in page:
            context = steering.context(snapshot)
            # A run that is passed over here gets a new place when it has been read.
            if visible(snapshot.repository) and not (context.hold or context.catching_up):
                item = api_models.feed_item(snapshot.state(), context)
                if pipeline is None or item.kind == "start" or item.pipeline == pipeline:
                    items.append(item)
    return api_models.Feed(cursor=after, items=items)
