"""Rendering and forms."""

from pathlib import Path
from urllib.parse import urlencode, urlsplit

from aiohttp import web
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sandbox.world import World

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)


def render(template: str, **values: object) -> web.Response:
    return web.Response(text=TEMPLATES.get_template(template).render(values), content_type="text/html")


async def fields(request: web.Request) -> dict[str, str]:
    given = await request.json() if request.content_type == "application/json" else await request.post()
    return {name: str(value) for name, value in {**request.query, **given}.items()}


def redirect(url: str, **query: str | int | None) -> web.Response:
    parts = urlsplit(url)
    added = urlencode({name: value for name, value in query.items() if value})
    location = parts._replace(query="&".join(filter(None, [parts.query, added]))).geturl()
    return web.Response(status=302, headers={"Location": location})


def people(w: World) -> list[str]:
    return [each.login for each in w.accounts.values() if each.type == "User"] or ["octocat"]
