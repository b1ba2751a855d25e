"""Templates. Every value is escaped, and has its hidden characters spelled out."""

import json
import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache

from flask import Response, request
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from werkzeug.http import generate_etag

from app.core import messages
from app.core.present import prose
from app.core.text.escape import printable
from app.core.text.gist import gist
from app.core.text.units import duration, money

_CODE_SPAN = re.compile(r"(?<!`)(`++)(.+?)(?<!`)\1(?!`)")


def from_script() -> bool:
    """The page's own script is asking, so the page stays where it is."""
    return "Steersman-Script" in request.headers


def with_code(reply: str) -> Markup:
    """A verdict's reply, whose only Markdown is code spans."""
    parts = _CODE_SPAN.split(printable(reply))
    spans = zip(parts[2::3], parts[3::3], strict=True)
    coded = (Markup("<code>{}</code>{}").format(code.strip(), after) for code, after in spans)
    return Markup().join([parts[0], *coded])


def moment(seconds: float, style: str = "relative") -> Markup:
    """In UTC; the script rewrites it for the reader's clock."""
    at = datetime.fromtimestamp(seconds, UTC)
    text = f"{at:%H:%M} UTC" if style == "clock" else f"{at.day} {at:%b %H:%M} UTC"
    return Markup(f'<time datetime="{at:%Y-%m-%dT%H:%M:%SZ}" data-style="{style}">{text}</time>')


# An open page asks again every few seconds, for the same texts.
@lru_cache(maxsize=128)
def _markdown(text: str) -> Markup:
    return Markup(prose.to_html(text))


@lru_cache(maxsize=32)
def _changes(old: str, new: str) -> tuple[str, Markup]:
    return prose.changes_in_words(old, new), Markup(prose.changes_to_html(old, new))


def standing_in_words(word: str) -> str:
    return word.replace("_", " ").capitalize()


def pill(word: str) -> Markup:
    """Where the run stands, at the head of its page."""
    return Markup('<span id="standing" class="pill {}">{}</span>').format(word, standing_in_words(word))


def plain(value: object, indent: int | None = None) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "f")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def in_words(answer: object) -> str:
    return plain(answer) if isinstance(answer, float) else messages.answer_in_words(answer)


def _as_shown(value: object) -> object:
    return printable(value) if type(value) is str else value


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("app.web.inbox"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        with_code=with_code,
        moment=moment,
        duration=duration,
        plain=plain,
        money=money,
        in_words=in_words,
        gist=gist,
        markdown=_markdown,
        standing=standing_in_words,
        pill=pill,
    )
    templates.globals.update(
        SURFACES=messages.SURFACES, changes=_changes, endings={}, viewer=None, message=None, refusal=None
    )
    return templates


def page(template: str, status: int = 200, *, plain_values: bool = False, **values: object) -> Response:
    """With `plain_values`, each value's `repr` says all of it. A poll that finds them unchanged then draws nothing."""
    response, is_poll = Response(status=status, mimetype="text/html"), status == 200 and from_script()
    if is_poll and plain_values:
        response.set_etag(generate_etag(ascii((template, values)).encode()))
        if response.make_conditional(request).status_code == 304:
            return response
    response.set_data(_templates().get_template(template).render(values))
    if is_poll:
        response.add_etag()
        response.make_conditional(request)
    return response
