"""The App, its installations and their tokens, and what a signed-in user can see of them."""

from sandbox.model import Account, Installation, Refusal, Repo, Token
from sandbox.rest import auth
from sandbox.rest.routing import Call, Reply, Routes, not_found
from sandbox.views import accounts as view

route = Routes()


def _installation(call: Call) -> Installation:
    if installation := call.w.installations.get(call.number("installation_id")):
        return installation
    raise not_found()


def _listing(call: Call, repos: list[Repo], user: Account | None = None) -> Reply:
    w = call.w
    rows = [view.repo_for_user(w, each, user) if user else view.repo(w, each) for each in call.page(repos)]
    return 200, {"total_count": len(repos), "repository_selection": "selected", "repositories": rows}


@route("GET", "/app", "app")
def get_app(call: Call) -> Reply:
    return 200, {**view.app(call.w, call.w.app), "installations_count": len(call.w.installations)}


@route("GET", "/apps/{slug}", "anyone")
def get_app_by_slug(call: Call) -> Reply:
    app = call.w.app
    if call.part("slug") != app.slug or not (app.public or call.token):
        raise not_found()
    return 200, view.app(call.w, app)


@route("GET", "/orgs/{org}/members", "installation")
def list_members(call: Call) -> Reply:
    """Without the permission only public members show, and here nobody's membership is public."""
    assert call.token and isinstance(call.token.holder, Installation)
    org = call.w.accounts.get(call.part("org").lower())
    if org is None or org.type != "Organization":
        raise not_found()
    may_see = call.token.holder.account is org and "members" in call.token.permissions
    members = [
        each for each in call.w.accounts.values() if may_see and each.type == "User" and org.includes(each)
    ]
    return 200, [view.user(call.w, each) for each in call.page(members)]


@route("GET", "/app/hook/config", "app")
def get_hook_config(call: Call) -> Reply:
    url = next(iter(call.w.app.hook_urls), "")
    return 200, {"url": url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}


@route("GET", "/app/installations", "app")
def list_installations(call: Call) -> Reply:
    return 200, [view.installation(call.w, each) for each in call.page(list(call.w.installations.values()))]


@route("GET", "/app/installations/{installation_id}", "app")
def get_installation(call: Call) -> Reply:
    return 200, view.installation(call.w, _installation(call))


@route("POST", "/app/installations/{installation_id}/access_tokens", "app")
def create_token(call: Call) -> Reply:
    w, installation = call.w, _installation(call)
    if installation.suspended_at:
        raise Refusal(403, "This installation has been suspended")
    token = Token(installation, int(w.now()) + 3600, {"metadata": "read", **installation.permissions})
    return 201, {
        "token": auth.mint(w, token),
        "expires_at": view.iso(token.expires_at),
        "permissions": token.permissions,
        "repository_selection": "selected",
    }


@route("GET", "/installation/repositories", "installation")
def list_repositories(call: Call) -> Reply:
    assert call.token and isinstance(call.token.holder, Installation)
    return _listing(call, call.w.repos_of(call.token.holder))


@route("POST", "/app-manifests/{code}/conversions", "anyone")
def convert_manifest(call: Call) -> Reply:
    w = call.w
    expires_at, app = w.manifest_codes.pop(call.part("code"), (0, w.app))
    if expires_at < w.now():
        raise not_found()
    # The sandbox holds one App, and a new one is installed nowhere.
    w.app = app
    w.installations.clear()
    w.tokens.clear()
    w.attempts.clear()
    for repo in w.repos.values():
        repo.installation = None
    secrets = {"client_secret": app.client_secret, "webhook_secret": app.webhook_secret, "pem": app.pem}
    return 201, view.app(w, app) | secrets


def _user(call: Call) -> Account:
    assert call.token and isinstance(call.token.holder, Account)
    return call.token.holder


def _granted(call: Call, installation: Installation) -> list[Repo]:
    """These lists go by explicit access: being able to read a public repository is not enough."""
    user = _user(call)
    return [
        repo
        for repo in call.w.repos_of(installation)
        if repo.owner is user or repo.roles.get(user.id, "none") != "none"
    ]


@route("GET", "/user", "user")
def get_user(call: Call) -> Reply:
    return 200, view.profile(call.w, _user(call))


@route("GET", "/user/installations", "user")
def list_user_installations(call: Call) -> Reply:
    visible = [each for each in call.w.installations.values() if _granted(call, each)]
    rows = [view.installation(call.w, each) for each in call.page(visible)]
    return 200, {"total_count": len(visible), "installations": rows}


@route("GET", "/user/installations/{installation_id}/repositories", "user")
def list_user_repositories(call: Call) -> Reply:
    if repos := _granted(call, _installation(call)):
        return _listing(call, repos, _user(call))
    raise not_found()
