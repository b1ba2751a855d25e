"""Creating an App from a manifest, and installing it."""

import secrets
from urllib.parse import urlsplit

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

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
    public: bool = False
    hook_attributes: Hook | None = None
    redirect_url: str | None = None
    callback_urls: list[str] = Field(default=[], max_length=10)
    default_events: list[str] = []
    default_permissions: dict[str, str] = {}


def _manifest(form: dict[str, str]) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(form.get("manifest", ""))
    except ValidationError as error:
        raise Refusal(422, f"Invalid GitHub App configuration: {error}") from None
    # GitHub refuses 127.0.0.1 too, but the sandbox can deliver nowhere else.
    if manifest.hook_attributes and urlsplit(manifest.hook_attributes.url).hostname == "localhost":
        raise Refusal(422, "The hook's URL cannot be reached over the public internet (localhost).")
    return manifest


async def offer(w: World, request: web.Request) -> web.Response:
    form = await fields(request)
    org = request.match_info.get("org", "")
    return render("create.html", manifest=_manifest(form), form=form, org=org, people=people(w))


async def create(w: World, request: web.Request) -> web.Response:
    form = await fields(request)
    manifest, code = _manifest(form), secrets.token_hex(20)
    org, login = form.get("org"), form.get("login")
    owner = w.account(org, "Organization") if org and not login else w.account(login or people(w)[0])
    app = w.new_app(manifest.name, owner, new_private_key())
    app.permissions = {"metadata": "read", **manifest.default_permissions}
    app.events, app.public = manifest.default_events, manifest.public
    app.callback_urls = manifest.callback_urls
    if manifest.hook_attributes and manifest.hook_attributes.active:
        app.hook_urls = [manifest.hook_attributes.url]
    w.manifest_codes[code] = (w.now() + 3600, app)
    return redirect(manifest.redirect_url or "/", code=code, state=form.get("state"))


def _check_slug(w: World, request: web.Request) -> None:
    if request.match_info["slug"] != w.app.slug:
        raise Refusal(404, f"The sandbox's App is {w.app.slug}.")


async def offer_install(w: World, request: web.Request) -> web.Response:
    _check_slug(w, request)
    offered = [each for each in w.repos.values() if not each.deleted and w.app.installs_on(each.owner)]
    return render("install.html", app=w.app, repos=offered)


async def install(w: World, request: web.Request) -> web.Response:
    _check_slug(w, request)
    chosen = (await request.post()).getall("repo", [])
    if not all(w.app.installs_on(w.repo(str(name)).owner) for name in chosen):
        raise Refusal(403, f"{w.app.name} is private, so it can be installed only on {w.app.owner.login}.")
    for name in chosen:
        await repos.install(w, str(name))
    return redirect(request.path)
