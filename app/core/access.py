"""Who may steer."""

from app.core import wording
from app.core.directives import DECLARED
from app.core.inputs import Author, Directive
from app.core.reading import Reading
from app.core.rules import Rules
from app.core.turn import Context, Verdict, refused


def is_listed(author: Author, rules: Rules) -> bool:
    """A login belongs to the account first seen with it, so taking a released name gains nothing."""
    return author.login in rules.authorized_users and author.known_id in (None, author.id)


def is_worth_reading(login: str, listed: frozenset[str], *, private: bool) -> bool:
    """On a public repository a stranger must cost nothing."""
    return private or login in listed


def gets_told_how_to_be_listed(reading: Reading, *, private: bool, edited: bool) -> bool:
    return private and not reading.miss and not edited


def is_addressed_to_us(reading: Reading, rules: Rules, slug: str | None) -> bool:
    if reading.mention is None:
        return not rules.require_mention
    return slug is None or reading.mention == slug


def refusal(given: Directive, context: Context) -> Verdict | None:
    """Why a listed person's directive may not act."""
    author, rules = given.author, context.rules
    if not context.enabled:
        return refused(wording.SWITCHED_OFF)
    if not DECLARED[given.reading.verb].only_stops:
        if author.via_app and author.via_app not in rules.trusted_apps:
            return refused(wording.through_another_app(author.via_app))
        if 0 < rules.directives_per_minute < author.this_minute:
            return refused(wording.too_fast(rules.directives_per_minute))
    if not given.private and author.can_write is False:
        return refused(wording.NEEDS_WRITE_PERMISSION)
    return None
