"""Two refusals that need not be the end of a call."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from app.github.errors import Refused

if TYPE_CHECKING:
    from app.github.client import GitHub

T = TypeVar("T")


async def unless_missing(call: Awaitable[T]) -> T | None:
    """None in place of a 404."""
    try:
        return await call
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return None


def lacks_permission(refusal: Refused) -> bool:
    return "not accessible by integration" in str(refusal) or "not all refs are readable" in str(refusal)


async def with_current_permissions(
    github: "GitHub", installation: int, call: Callable[[], Awaitable[T]]
) -> T:
    """A token keeps the permissions that it was made with, so one that lacks some is replaced, once."""
    try:
        return await call()
    except Refused as refusal:
        if not lacks_permission(refusal):
            raise
    github.forget_token(installation)
    return await call()
