"""What a route is given and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from aiohttp import web

from sandbox.model import Json, Refusal, Token
from sandbox.world import World

REPO = "/repos/{owner}/{repo}"
T = TypeVar("T")
Caller = Literal["app", "installation", "user", "token", "anyone"]


@dataclass(slots=True)
class Call:
    w: World
    request: web.Request
    body: Any
    token: Token | None
    headers: dict[str, str] = field(default_factory=dict)  # of the answer

    def part(self, name: str) -> str:
        return self.request.match_info[name]

    def number(self, name: str) -> int:
        return int(self.part(name))

    @property
    def fields(self) -> Json:
        return self.body if isinstance(self.body, dict) else {}

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        if not isinstance(value, str) or not value.strip():
            raise Refusal(422, f"Validation Failed: {name} must be a string that is not blank")
        return value

    def count(self, name: str, default: int) -> int:
        value = self.request.query.get(name, "")
        return int(value) if value.isdecimal() and int(value) else default

    @property
    def per_page(self) -> int:
        return min(self.count("per_page", 30), 100)

    def link(self, rel: str, **query: str | int) -> str:
        return f'<{self.w.url}{self.request.rel_url.update_query(query)}>; rel="{rel}"'

    def page(self, rows: Sequence[T]) -> Sequence[T]:
        page, size = self.count("page", 1), self.per_page
        last = -(-len(rows) // size)
        if page < last:
            self.headers["Link"] = f"{self.link('next', page=page + 1)}, {self.link('last', page=last)}"
        return rows[(page - 1) * size : page * size]


Reply = tuple[int, Any]
Handler = Callable[[Call], Reply]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    caller: Caller
    handler: Handler


class Routes(list[Route]):
    def __call__(self, method: str, path: str, caller: Caller) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.append(Route(method, path, caller, handler))
            return handler

        return add


def not_found() -> Refusal:
    return Refusal(404, "Not Found")
