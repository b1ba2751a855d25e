"""Who can be reached, and linking one's own Telegram account."""

from flask import Response

from app.notify.links import LinkCode, Links
from app.notify.reach import Reach
from app.web.backend import backend
from app.web.inbox.routing import routes, see_other
from app.web.inbox.viewer import Viewer


def describe_reach() -> str:
    store = backend().store
    return Reach(backend().settings, store.chats, store.notices).describe()


def _links() -> Links:
    store = backend().store
    return Links(store.chats, store.notices)


def _show(viewer: Viewer, offer: LinkCode | None = None) -> Response:
    return viewer.page(
        "notices.html",
        reach=describe_reach(),
        has_telegram=viewer.steering.settings.telegram_token is not None,
        linked=_links().is_linked(viewer.login),
        offer=offer,
    )


@routes.get("/notices")
def notices() -> Response:
    return _show(Viewer())


@routes.post("/notices")
def link() -> Response:
    viewer = Viewer()
    viewer.confirm()
    return _show(viewer, _links().new_code(viewer.login, viewer.author.id))


@routes.post("/notices/unlink")
def unlink() -> Response:
    viewer = Viewer()
    _links().unlink(viewer.login)
    viewer.leave_message("Telegram is unlinked.")
    return see_other("/notices")
