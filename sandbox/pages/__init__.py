"""The few web pages of GitHub that a person passes through."""

from aiohttp import web

from sandbox.world import World


def mount(w: World, router: web.UrlDispatcher) -> None:
    pass
