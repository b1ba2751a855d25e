"""Teams, each written as `acme/backend`."""

from sandbox import hooks
from sandbox.model import Account, Delivery, Json, Refusal, Team
from sandbox.records import Deliver, Event
from sandbox.views import accounts
from sandbox.world import World


def _key(w: World, team: str) -> tuple[int, str]:
    organisation, _, slug = team.partition("/")
    if not organisation or not slug:
        raise Refusal(422, f"Write a team as organisation/slug, not {team!r}.")
    return w.account(organisation, "Organization").id, slug.lower()


def _team(w: World, team: str) -> Team:
    if found := w.teams.get(_key(w, team)):
        return found
    raise Refusal(404, f"There is no team {team}.")


def _delivery(w: World, event: str, action: str, it: Team, **parts: object) -> Delivery | None:
    """None if the App would not be told."""
    installation = w.installation_on(it.organisation)
    if not installation or "members" not in installation.permissions or event not in w.app.events:
        return None
    payload: Json = {
        "action": action,
        **parts,
        "team": {"id": it.id, "name": it.slug, "slug": it.slug},
        "organization": accounts.organization(w, it.organisation),
        "sender": accounts.user(w, w.account("octocat")),
        "installation": {"id": installation.id, "node_id": f"MDIz{installation.id}"},
    }
    return hooks.create(w, event, payload)


async def _tell(w: World, action: str, it: Team, member: Account, deliver: Deliver) -> Event:
    delivery = _delivery(w, "membership", action, it, scope="team", member=accounts.user(w, member))
    return await hooks.announce(w, it.id, delivery, deliver)


async def allow_teams(w: World) -> None:
    """Gives the App, and each installation, Members: read and the events that come with it."""
    w.app.permissions = w.app.permissions | {"members": "read"}
    w.app.events = sorted({*w.app.events, "membership", "team"})
    for installation in w.installations.values():
        installation.permissions = installation.permissions | {"members": "read"}


async def add_team(
    w: World, team: str, members: list[str], *, invited: list[str] | None = None, parent: str | None = None
) -> int:
    """Nothing is delivered. The invited have yet to join the organisation."""
    key = _key(w, team)
    it = w.teams[key] = Team(w.next_id("team"), w.account(team.partition("/")[0]), key[1])
    it.members, it.invited = set(map(w.account, members)), set(map(w.account, invited or ()))
    it.parent = _team(w, parent) if parent else None
    return it.id


async def join_team(w: World, team: str, login: str, *, deliver: Deliver = "now") -> Event:
    it, member = _team(w, team), w.account(login)
    it.invited.discard(member)
    it.members.add(member)
    return await _tell(w, "added", it, member, deliver)


async def leave_team(w: World, team: str, login: str, *, deliver: Deliver = "now") -> Event:
    it, member = _team(w, team), w.account(login)
    it.members.discard(member)
    return await _tell(w, "removed", it, member, deliver)


async def delete_team(w: World, team: str, *, deliver: Deliver = "now") -> Event:
    """Its child teams go with it."""
    it = _team(w, team)
    w.teams = {key: each for key, each in w.teams.items() if not each.is_within(it)}
    return await hooks.announce(w, it.id, _delivery(w, "team", "deleted", it), deliver)
