"""Keeps forms out of the browser's history, where Back and Reload would fail, or send them again.

A form that succeeds redirects by itself. The page that refuses one is kept here, and shown after a redirect.
"""

import secrets
from contextlib import suppress
from urllib.parse import quote

from flask import Response, request
from msgspec import msgpack

from app.store.errors import StoreError
from app.web.backend import backend
from app.web.inbox.rendering import from_script
from app.web.inbox.routing import (
    OUTCOME,
    TIME_TO_SIGN_IN,
    TYPED,
    routes,
    see_other,
    set_cookie,
    this_page,
    typed_text,
)
from app.web.inbox.viewer import current_session

_KEPT_FOR = 3600
_LONGEST_COOKIE = 3800


def _left_with_the_browser(response: Response) -> bool:
    """In a cookie, so that a stranger's form stores nothing here."""
    if fits := len(typed := quote(typed_text())) <= _LONGEST_COOKIE:
        set_cookie(response, TYPED, typed, TIME_TO_SIGN_IN if typed else 0)
    return fits


@routes.after_request
def _redirect_to_the_outcome(response: Response) -> Response:
    if request.method != "POST" or from_script() or response.status_code == 303:
        return response
    with suppress(StoreError):
        id_ = secrets.token_hex(4)
        if session := current_session():
            outcome = msgpack.encode((id_, response.status_code, response.get_data()))
            backend().store.sessions.keep(session, OUTCOME, outcome, _KEPT_FOR)
        # Signed out, any page says so. Only what was typed would be lost.
        if session or (response.status_code == 401 and _left_with_the_browser(response)):
            response.status_code, response.location, response.data = (
                303,
                f"{this_page()}?{OUTCOME}={id_}",
                b"",
            )
            return response
    # Nothing can be stored, so the browser may keep it for Back. It shows only what the person typed.
    response.headers["Cache-Control"] = "private, max-age=0"
    if response.status_code == 401:
        response.status_code = 403  # browsers keep no 401
    return response


@routes.before_request
def _show_the_outcome() -> Response | None:
    if request.method != "GET" or OUTCOME not in request.args or from_script():
        return None
    if (session := current_session()) is None:
        return None
    if kept := backend().store.sessions.kept(session, OUTCOME):
        id_, status, html = msgpack.decode(kept)
        if id_ == request.args[OUTCOME]:
            return Response(html, status, mimetype="text/html")
    return see_other(this_page())
