"""Signing a user in to the App."""

import base64
import hashlib
import secrets
from urllib.parse import urlencode

from aiohttp import web

from sandbox import hooks
from sandbox.model import Json, Refusal, Token
from sandbox.pages.common import fields, people, redirect, render
from sandbox.rest import auth
from sandbox.world import World

TOKEN_LIFE = 8 * 3600


def _callback(w: World, form: dict[str, str]) -> str:
    if form.get("client_id") != w.app.client_id:
        raise Refusal(404, "No App has this client_id.")
    if "code_challenge" in form and form.get("code_challenge_method") != "S256":
        raise Refusal(400, "code_challenge_method must be S256.")
    known = w.app.callback_urls
    url = form.get("redirect_uri") or next(iter(known), "")
    # Until callback URLs are set, any on this machine will do, because tests choose their ports late.
    if not (url in known if known else hooks.is_loopback(url)):
        raise Refusal(400, "The redirect_uri is not associated with this application.")
    return url


async def offer(w: World, request: web.Request) -> web.Response:
    _callback(w, await fields(request))
    return render("authorize.html", app=w.app, people=people(w))


async def authorize(w: World, request: web.Request) -> web.Response:
    form, code = await fields(request), secrets.token_hex(10)
    url = _callback(w, form)
    if not form.get("user"):
        return redirect(url, error="access_denied", state=form.get("state"))
    user = w.account(form["user"])
    if not w.app.admits(user):
        raise Refusal(404, f"{w.app.name} is private to {w.app.owner.login}, so {user.login} cannot sign in.")
    w.sign_in_codes[code] = (w.now() + 600, user, {**form, "redirect_uri": url})
    return redirect(url, code=code, state=form.get("state"))


def _challenge(verifier: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()


def _grant(w: World, form: dict[str, str]) -> Json:
    if (form.get("client_id"), form.get("client_secret")) != (w.app.client_id, w.app.client_secret):
        return {"error": "incorrect_client_credentials"}
    issued = w.sign_in_codes.pop(form.get("code", ""), None)
    if issued is None or issued[0] < w.now():
        return {"error": "bad_verification_code"}
    _, user, asked = issued
    if form.get("redirect_uri", asked["redirect_uri"]) != asked["redirect_uri"]:
        return {"error": "redirect_uri_mismatch"}
    if "code_challenge" in asked and _challenge(form.get("code_verifier", "")) != asked["code_challenge"]:
        return {"error": "bad_verification_code"}
    token = auth.mint(w, Token(user, w.now() + TOKEN_LIFE, w.app.permissions))
    return {"access_token": token, "expires_in": TOKEN_LIFE, "scope": "", "token_type": "bearer"}


async def exchange(w: World, request: web.Request) -> web.Response:
    """As on GitHub, an error is a 200 too, and the answer is a form unless JSON is asked for."""
    answer = _grant(w, await fields(request))
    if "json" in request.headers.get("Accept", ""):
        return web.json_response(answer)
    return web.Response(text=urlencode(answer), content_type="application/x-www-form-urlencoded")
