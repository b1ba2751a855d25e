"""When a directive or a start label waits for GitHub to say who is in a team.

Teams are read in the background, so it rarely does: only if that reading is behind, or before its author is turned
away, since they may have joined a moment ago.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from app.core.directives import access
from app.core.model.change import Change
from app.core.model.effects import ReadTeams
from app.core.model.inputs import Author, Directive, Reading
from app.core.model.state import IssueState
from app.core.model.teams import teams_in
from app.core.requests.questions import pending_questions
from app.core.requests.queue import open_requests

_DECISIONS = ("approve", "reject", "answer")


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
    wanted = for_the_allowlist(change, author)
    is_answered = access.gets_told_how_to_be_listed(readings, private=given.private, edited=False)
    if access.standing(author, context) == "unlisted":
        return wanted if is_answered else frozenset()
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
