"""When a directive or a start label waits for GitHub to say who is in a team.

Teams are read in the background, so it rarely does: only if that reading is behind, or before its author is turned
away, since they may have joined a moment ago. Until that is known, they hold up nothing.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from app.core.directives import access
from app.core.directives.sequence import is_stop
from app.core.model.change import Change
from app.core.model.effects import ReadTeams
from app.core.model.inputs import Author, Directive, Reading
from app.core.model.state import IssueState
from app.core.model.teams import teams_in
from app.core.requests.questions import pending_questions
from app.core.requests.queue import open_requests

_DECISIONS = ("approve", "reject", "answer")
# Past these, a stranger is turned away with no further read: their directives in a minute, and those waiting on an issue.
_READS_A_MINUTE, _MOST_FROM_STRANGERS = 3, 10


def teams_of_run(state: IssueState) -> frozenset[str]:
    """Those that its own gates and open questions name."""
    if (run := state.run) is None:
        return frozenset()
    return run.declaration.teams.union(*(teams_in(each.respondents or ()) for each in pending_questions(run)))


def for_the_allowlist(change: Change, author: Author) -> frozenset[str]:
    """The teams to read before this person is judged."""
    teams = teams_in(change.context.policy.authorized_users)
    if not teams or author.teams == "read" or access.standing(author, change.context) == "listed":
        return frozenset()
    return teams


def for_a_comment(change: Change, given: Directive, readings: Sequence[Reading]) -> frozenset[str]:
    author, context = given.author, change.context
    if author.teams == "read" or given.edited:
        return frozenset()
    wanted, standing = for_the_allowlist(change, author), access.standing(author, context)
    if standing == "unlisted":
        is_answered = access.gets_told_how_to_be_listed(readings, private=given.private, edited=False)
        is_flood = (
            author.this_minute > _READS_A_MINUTE or len(change.state.from_strangers) >= _MOST_FROM_STRANGERS
        )
        return wanted if is_answered and not is_flood else frozenset()
    # A stop does not wait for a GitHub that is known to fail.
    if standing == "doubted" and any(map(is_stop, readings)):
        theirs = access.possible_teams(author, context.policy, context.teams, context.repository)
        if any(context.teams.failures(theirs).values()):
            return frozenset()
    if any(each.verb in _DECISIONS and not each.miss for each in readings):
        named = {team for request in open_requests(change.state) for team in request.teams(context)}
        # Those of the allowlist too, since earlier votes count only if their givers are still listed.
        wanted |= {*context.teams.doubted(named | teams_in(context.policy.authorized_users), context.now)}
        wanted |= {team for team in named if not context.teams.has(team, author.login, author.id)}
    return wanted


def ask(change: Change, author: Author, teams: frozenset[str], comment_id: int | None) -> Author:
    effect = ReadTeams(teams=tuple(sorted(teams)), comment_id=comment_id)
    if author.teams is None and effect not in change.effects:
        change.effects.append(effect)
    return replace(author, teams="reading")
