"""Reads across issues: the queue and the feed."""

import time
from collections.abc import Callable, Iterable

from app.core import messages
from app.core.model import holds
from app.core.model.inputs import Repository
from app.core.present import api_models, cards, gates_ahead
from app.service.steering import Steering
from app.store.listings import Listings
from app.store.snapshots import Server, Snapshot

_FEED_PAGE = 200

Visible = Callable[[Repository], bool]


def read_queue(
    steering: Steering, listings: Listings, visible: Visible, login: str | None = None
) -> api_models.Queue:
    server, page = listings.page("queue")
    shown = (
        each for _, each in page if steering.settings.shows(each.repository) and visible(each.repository)
    )
    return queue_of(steering, server, shown, login)


def queue_of(
    steering: Steering, server: Server, shown: Iterable[Snapshot], login: str | None
) -> api_models.Queue:
    web_url = steering.settings.github_web_url
    found = [
        (item, api_models.queue_item(item, state, context, web_url))
        for state, context in ((each.state(), steering.context(each)) for each in shown)
        for item in (*cards(state, context), *gates_ahead(state, context))
        if login is None or login in item.people
    ]
    now = time.time()
    found.sort(key=lambda pair: pair[0].urgency.rank(now))
    items = [view for item, view in found if item.kind != "gate_ahead"]
    summary = messages.queue_summary(sum(item.needs_a_person for item, _ in found), now)
    if server.hold:
        summary += f" {holds.explain(server.hold)}"
    return api_models.Queue(summary=summary, items=items, ahead=[view for _, view in found[len(items) :]])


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
