"""Who may steer."""

from collections.abc import Sequence
from typing import Literal

from app.core import messages
from app.core.directives.registry import DECLARED
from app.core.model.change import Context, Verdict, refused
from app.core.model.inputs import Author, Directive, Reading
from app.core.model.policy import Policy
from app.core.model.teams import Teams, teams_in


def is_listed(author: Author, policy: Policy, teams: Teams) -> bool:
    """A login belongs to the account first seen with it, so taking a released name gains nothing."""
    listed = policy.authorized_users
    return author.known_id in (None, author.id) and (
        author.login in listed or any(teams.has(team, author.login, author.id) for team in teams_in(listed))
    )


def standing(author: Author, context: Context) -> Literal["listed", "doubted", "unlisted"]:
    """Someone is doubted while GitHub cannot say whether they are in a listed team. They may then only stop."""
    policy, teams = context.policy, context.teams
    if is_listed(author, policy, teams):
        is_sure = author.login in policy.authorized_users or is_listed(
            author, policy, teams.confirmed(context.now)
        )
        return "listed" if is_sure else "doubted"
    # Of a team that was never read, anyone who can comment in a private repository may be a member.
    is_unread = any(teams[team].members is None for team in teams_in(policy.authorized_users))
    may_be_member = is_unread and context.repository.private and author.known_id in (None, author.id)
    return "doubted" if may_be_member else "unlisted"


def doubts(context: Context) -> dict[str, str | None]:
    return context.teams.troubles(teams_in(context.policy.authorized_users), context.now)


def gets_told_how_to_be_listed(readings: Sequence[Reading], *, private: bool, edited: bool) -> bool:
    return private and not edited and any(not reading.miss for reading in readings)


def refusal(given: Directive, context: Context) -> Verdict | None:
    """Why a listed person's directive may not act."""
    author, policy = given.author, context.policy
    if not context.enabled:
        return refused(messages.SWITCHED_OFF)
    if not DECLARED[given.reading.verb].only_stops:
        if standing(author, context) == "doubted":
            return refused(messages.only_stops(doubts(context)))
        if author.via_app and author.via_app not in policy.trusted_apps:
            return refused(messages.through_another_app(author.via_app))
        if 0 < policy.directives_per_minute < author.this_minute:
            return refused(messages.too_fast(policy.directives_per_minute))
    if not given.private and author.can_write is False:
        return refused(messages.NEEDS_WRITE_PERMISSION)
    return None
