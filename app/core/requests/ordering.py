"""Nobody clears what they have not seen."""

from app.core.model.change import Change
from app.core.model.inputs import Directive
from app.core.model.state import Request

# GitHub's clock is known only to the second, and only as of the last catch-up.
_CLOCK_SLACK = 3


def _written_after_opening(change: Change, request: Request, given: Directive) -> bool:
    return given.position.at >= change.context.on_github(request.opened_at) - _CLOCK_SLACK


def could_have_seen(change: Change, request: Request, given: Directive, named: str | None) -> bool:
    """An id shows that its author saw the request somewhere. Without one, only our earlier comment can."""
    below_our_comment = request.position is not None and request.position < given.position
    if named:
        return named == request.id and (below_our_comment or _written_after_opening(change, request, given))
    return given.surface == "github" and below_our_comment


def may_yet_be_seen(change: Change, request: Request, given: Directive) -> bool:
    """Our comment may be up without its position being stored yet, so a bare directive has to wait for that."""
    return (
        given.surface == "github"
        and request.position is None
        and _written_after_opening(change, request, given)
    )


def quotes_another(request: Request, given: Directive) -> bool:
    """A reply to an earlier request, as by mail hours later, must not settle the one that is open now."""
    reading = given.reading
    return bool(reading.quotes) and not reading.request and request.id not in reading.quotes
