"""Who may steer."""

from collections.abc import Sequence

from app.core import messages
from app.core.directives.registry import DECLARED
from app.core.model.change import Context, Verdict, refused
from app.core.model.inputs import Author, Directive, Reading
from app.core.model.policy import Policy


def is_listed(author: Author, policy: Policy) -> bool:
    """A login belongs to the account first seen with it, so taking a released name gains nothing."""
    return author.login in policy.authorized_users and author.known_id in (None, author.id)


def gets_told_how_to_be_listed(readings: Sequence[Reading], *, private: bool, edited: bool) -> bool:
    return private and not edited and any(not reading.miss for reading in readings)


def refusal(given: Directive, context: Context) -> Verdict | None:
    """Why a listed person's directive may not act."""
    author, policy = given.author, context.policy
    if not context.enabled:
        return refused(messages.SWITCHED_OFF)
    if not DECLARED[given.reading.verb].only_stops:
        if author.via_app and author.via_app not in policy.trusted_apps:
            return refused(messages.through_another_app(author.via_app))
        if 0 < policy.directives_per_minute < author.this_minute:
            return refused(messages.too_fast(policy.directives_per_minute))
    if not given.private and author.can_write is False:
        return refused(messages.NEEDS_WRITE_PERMISSION)
    return None
