"""The few web pages of GitHub that a person passes through."""

from functools import partial

from aiohttp import web

from sandbox.pages import issue, manifest, sign_in
from sandbox.world import World


def mount(w: World, router: web.UrlDispatcher) -> None:
    thread = "/{owner}/{repo}/{kind:issues|pull}/{number:[0-9]{1,20}}"
    for method, path, handler in (
        ("POST", "/settings/apps/new", manifest.offer),
        ("POST", "/organizations/{org}/settings/apps/new", manifest.offer),
        ("POST", "/settings/apps", manifest.create),
        ("GET", "/apps/{slug}", manifest.offer_install),
        ("GET", "/apps/{slug}/installations/new", manifest.offer_install),
        ("POST", "/apps/{slug}/installations/new", manifest.install),
        ("GET", "/login/oauth/authorize", sign_in.offer),
        ("POST", "/login/oauth/authorize", sign_in.authorize),
        ("POST", "/login/oauth/access_token", sign_in.exchange),
        ("GET", "/", issue.index),
        ("GET", thread, issue.show),
        ("POST", thread, issue.post),
    ):
        router.add_route(method, path, partial(handler, w))
