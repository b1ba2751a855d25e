"""Who can be reached, and linking one's own Telegram account."""

from flask import Response

from app.notify.errors import BLOCKED
from app.notify.links import CODE_SECONDS, Links
from app.notify.reach import OTHER_BOT, Reach
from app.store.chats import ChatLink
from app.web.backend import backend
from app.web.inbox.routing import routes, see_other
from app.web.inbox.viewer import Viewer

_CODE = "link-code"
_NO_WORKER = "no server worker is running"
_IN_THE_SECOND_PERSON = {
    BLOCKED: "you have blocked the bot. Unblock it in Telegram",
    OTHER_BOT: "the server's bot has changed. Open the new one, and press Start",
}


def _reach() -> Reach:
    store = backend().store
    return Reach(backend().settings, store.chats, store.notices, store.directory.rosters)


def _links() -> Links:
    store = backend().store
    return Links(store.chats, store.notices)


def _nobody_sends() -> bool:
    return backend().settings.sends_notices and not backend().store.server.live_workers()


def describe_reach() -> str:
    return f"No notice is sent, because {_NO_WORKER}." if _nobody_sends() else _reach().describe()


def _account(link: ChatLink) -> str:
    profile = backend().store.chats.profiles().get(link.chat)
    return profile.name if profile else f"number {link.chat}"


def _obstacle(link: ChatLink) -> str | None:
    why = _NO_WORKER if _nobody_sends() else _reach().obstacle(link)
    return why and _IN_THE_SECOND_PERSON.get(why, why)


@routes.get("/notices")
def notices() -> Response:
    viewer, store = Viewer(), backend().store
    linked = store.chats.link_for(viewer.login)
    return viewer.page(
        "notices.html",
        reach=describe_reach(),
        has_telegram=backend().settings.telegram_token is not None,
        bot=store.chats.bot_name(),
        account=linked and _account(linked),
        obstacle=linked and _obstacle(linked),
        offer=_links().if_it_works(store.sessions.kept(viewer.session, _CODE).decode(), viewer.login),
    )


@routes.post("/notices")
def link() -> Response:
    viewer = Viewer()
    viewer.confirm()
    offer = _links().new_code(viewer.login, viewer.author.id)
    backend().store.sessions.keep(viewer.session, _CODE, offer.code.encode(), CODE_SECONDS)
    return see_other("/notices")


@routes.post("/notices/unlink")
def unlink() -> Response:
    viewer = Viewer()
    _links().unlink(viewer.login)
    viewer.leave_message("Telegram is unlinked.")
    return see_other("/notices")
