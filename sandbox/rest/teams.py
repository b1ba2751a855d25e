"""An organisation's teams, and the App's installation on it."""

from sandbox.model import Account, Installation, Refusal
from sandbox.rest.routing import Call, Reply, Routes, not_found
from sandbox.views import accounts

route = Routes()


def _organisation(call: Call) -> Account:
    found = call.w.accounts.get(call.part("org").lower())
    if found is None or found.type != "Organization":
        raise not_found()
    return found


@route("GET", "/orgs/{org}/installation", "app")
def get_organisation_installation(call: Call) -> Reply:
    if installation := call.w.installation_on(_organisation(call)):
        return 200, accounts.installation(call.w, installation)
    raise not_found()


@route("GET", "/orgs/{org}/teams/{slug}/members", "installation")
def list_team_members(call: Call) -> Reply:
    """With those of its child teams, and without anyone who is only invited."""
    assert call.token
    w, organisation, holder = call.w, _organisation(call), call.token.holder
    is_its_own = isinstance(holder, Installation) and holder.account is organisation
    if not is_its_own or "members" not in call.token.permissions:
        raise Refusal(403, "Resource not accessible by integration")
    if (team := w.teams.get((organisation.id, call.part("slug").lower()))) is None:
        raise not_found()
    members = {member for each in w.teams.values() if each.is_within(team) for member in each.members}
    return 200, [accounts.user(w, each) for each in call.page(sorted(members, key=lambda each: each.id))]
