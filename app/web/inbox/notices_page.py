"""Who can be reached, and linking one's own Telegram account."""

from flask import Response

from app.notify import links
from app.web.inbox.routing import routes, see_other
from app.web.inbox.viewer import Viewer


def _show(viewer: Viewer, offer: links.LinkCode | None = None) -> Response:
    from app.notify.reach import describe_reach

    steering = viewer.steering
    return viewer.page(
        "notices.html",
        reach=describe_reach(steering),
        has_telegram=steering.settings.telegram_token is not None,
        linked=links.is_linked(steering, viewer.login),
        offer=offer,
    )


@routes.get("/notices")
def notices() -> Response:
    return _show(Viewer())


@routes.post("/notices")
def link() -> Response:
    viewer = Viewer()
    viewer.confirm()
    return _show(viewer, links.link_code(viewer.steering, viewer.login, viewer.author.id))


@routes.post("/notices/unlink")
def unlink() -> Response:
    viewer = Viewer()
    links.unlink(viewer.steering, viewer.login)
    viewer.leave_message("Telegram is unlinked.")
    return see_other("/notices")
