"""Signing in with GitHub, and out."""

import base64
import hashlib
import hmac
import secrets
import time
from urllib.parse import parse_qsl, urlencode

from flask import Response, request

from app.core import messages
from app.core.model.inputs import Author
from app.core.model.teams import teams_in
from app.core.text.escape import inline
from app.github.errors import GitHubError, Refused
from app.store.errors import StoreError
from app.web.backend import backend
from app.web.inbox import as_user
from app.web.inbox.routing import (
    TIME_TO_SIGN_IN,
    Trouble,
    explain,
    home,
    own_path,
    read_cookie,
    routes,
    see_other,
    set_cookie,
)
from app.web.inbox.viewer import check_form, current_session

LONGEST_SESSION = 8 * 3600


def _callback() -> str:
    return f"{home()}/auth/callback"


def _not_signed_in(why: str, status: int = 400) -> Trouble:
    return Trouble(status, "You are not signed in", why, sign_in=True)


@routes.get("/auth/sign-in")
def begin() -> Response:
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    settings, challenge = backend().settings, hashlib.sha256(verifier.encode()).digest()
    query = {
        "client_id": settings.client_id,
        "redirect_uri": _callback(),
        "state": state,
        "code_challenge": base64.urlsafe_b64encode(challenge).rstrip(b"="),
        "code_challenge_method": "S256",
    }
    response = see_other(f"{settings.github_web_url}/login/oauth/authorize?{urlencode(query)}")
    # Kept by the browser, so that a stranger's visit stores nothing here.
    attempt = {"state": state, "verifier": verifier, "next": own_path(request.args.get("next", "/"))}
    set_cookie(response, "sign-in", urlencode(attempt), TIME_TO_SIGN_IN)
    return response


@routes.get("/auth/callback")
def finish() -> Response:
    settings, store = backend().settings, backend().store
    attempt = dict(parse_qsl(read_cookie("sign-in")))
    state, code = attempt.get("state", ""), request.args.get("code")
    if not state or not hmac.compare_digest(state.encode(), request.args.get("state", "").encode()):
        raise _not_signed_in("That sign-in began in another browser, or over ten minutes ago. Try again.")
    if not code:
        raise _not_signed_in(f"GitHub said {inline(request.args.get('error', 'nothing'))}.")
    try:
        token, lasts = as_user.redeem(_callback(), code, attempt.get("verifier", ""))
        login, user_id = as_user.identity(token)
    except Refused as refusal:
        raise _not_signed_in(
            f"GitHub said {inline(str(refusal))}. If that happens again, check `STEERSMAN_CLIENT_ID`, "
            f"`STEERSMAN_CLIENT_SECRET`, and that the App has the callback URL {inline(_callback())}."
        ) from None
    except GitHubError:
        raise _not_signed_in("GitHub does not answer. Try again shortly.", 503) from None
    author = Author(login=login, id=user_id)
    steering, teams = backend().steering, teams_in(settings.everyone_listed)
    if login not in steering.everyone():
        backend().read_teams(teams)
    if login in steering.everyone():
        # Ties the login to this account. A minute long past keeps it from counting as a directive.
        author = store.intake.vouch(author, minute=0)
    if author.known_id != user_id:
        raise _not_signed_in(
            messages.not_listed(author, store.directory.rosters.for_list(teams).troubles(teams, time.time())),
            403,
        )

    cookie, seconds = secrets.token_urlsafe(32), min(lasts or LONGEST_SESSION, LONGEST_SESSION)
    store.sessions.end(read_cookie("session"))
    store.sessions.begin(cookie, login, user_id, token, seconds)
    response = see_other(own_path(attempt.get("next", "/")))
    set_cookie(response, "session", cookie, seconds)
    set_cookie(response, "sign-in", "", 0)
    return response


@routes.post("/auth/sign-out")
def sign_out() -> Response:
    try:
        if (session := current_session()) is None:
            return see_other("/")
        check_form(session)
        backend().store.sessions.end(session.cookie)
        response = see_other("/")
    except StoreError:
        # The form's token cannot be checked now, but another site's form comes without the cookie.
        detail = (
            "This browser has forgotten your session. The store does not answer, "
            "so the session could not be ended there, and lapses within eight hours."
        )
        response = explain(Trouble(503, "You are signed out here", detail, sign_in=True))
    set_cookie(response, "session", "", 0)
    return response
