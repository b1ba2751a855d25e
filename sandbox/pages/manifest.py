"""Creating an App from a manifest, and installing it."""

import secrets

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from sandbox import hooks
from sandbox.control import repos
from sandbox.model import Refusal
from sandbox.pages.common import fields, people, redirect, render
from sandbox.world import World, new_private_key


class Hook(BaseModel):
    url: str
    active: bool = True


class Manifest(BaseModel):
    url: str
    name: str = Field(default="Steersman", min_length=1, max_length=34)
    hook_attributes: Hook | None = None
    redirect_url: str | None = None
    callback_urls: list[str] = Field(default=[], max_length=10)
    setup_url: str | None = None
    default_events: list[str] = []
    default_permissions: dict[str, str] = {}


def _manifest(form: dict[str, str]) -> Manifest:
    try:
        return Manifest.model_validate_json(form.get("manifest", ""))
    except ValidationError as error:
        raise Refusal(422, f"Invalid GitHub App configuration: {error}") from None


async def offer(w: World, request: web.Request) -> web.Response:
    form = await fields(request)
    org = request.match_info.get("org", "")
    return render("create.html", manifest=_manifest(form), form=form, org=org, people=people(w))


async def create(w: World, request: web.Request) -> web.Response:
    form = await fields(request)
    manifest, code = _manifest(form), secrets.token_hex(20)
    org, login = form.get("org"), form.get("login") or people(w)[0]
    owner = w.account(org, "Organization") if org else w.account(login)
    app = w.new_app(manifest.name, owner, new_private_key())
    app.permissions = {"metadata": "read", **manifest.default_permissions}
    app.events = manifest.default_events
    app.callback_urls, app.setup_url = manifest.callback_urls, manifest.setup_url
    if manifest.hook_attributes and manifest.hook_attributes.active:
        app.hook_urls = [manifest.hook_attributes.url]
    w.manifest_codes[code] = (w.now() + 3600, app)
    return redirect(manifest.redirect_url or "/", code=code, state=form.get("state"))


def _check_slug(w: World, request: web.Request) -> None:
    if request.match_info["slug"] != w.app.slug:
        raise Refusal(404, f"The sandbox's App is {w.app.slug}.")


async def offer_install(w: World, request: web.Request) -> web.Response:
    _check_slug(w, request)
    return render("install.html", app=w.app, repos=[each for each in w.repos.values() if not each.deleted])


async def install(w: World, request: web.Request) -> web.Response:
    _check_slug(w, request)
    chosen = (await request.post()).getall("repo", [])
    events = [await repos.install(w, str(name)) for name in chosen]
    if events and w.app.setup_url and hooks.is_loopback(w.app.setup_url):
        return redirect(w.app.setup_url, installation_id=events[0].id, setup_action="install")
    return redirect(request.path)
