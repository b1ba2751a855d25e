"""Who may steer."""

from collections.abc import Sequence
from typing import Literal

from app.core import messages
from app.core.directives.registry import DECLARED
from app.core.model.change import Context, Verdict, refused
from app.core.model.inputs import Author, Directive, Reading, Repository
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
    return "doubted" if possible_teams(author, policy, teams, context.repository) else "unlisted"


def possible_teams(author: Author, policy: Policy, teams: Teams, repository: Repository) -> list[str]:
    """The listed teams that they were last seen in. In a private repository, also those that were never read."""
    return [
        team
        for team in teams_in(policy.authorized_users)
        if author.known_id in (None, author.id)
        and (teams.has(team, author.login, author.id) or (repository.private and teams[team].members is None))
    ]


def may_stop(author: Author, policy: Policy, teams: Teams, repository: Repository) -> bool:
    return is_listed(author, policy, teams) or bool(possible_teams(author, policy, teams, repository))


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
