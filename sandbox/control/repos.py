"""Accounts, repositories and installations."""

from typing import Literal

from sandbox import hooks
from sandbox.model import Delivery, Installation, Refusal, Repo, Role
from sandbox.records import Deliver, Event, Repository
from sandbox.views import accounts
from sandbox.world import World


async def add_user(w: World, login: str, type: Literal["User", "Bot", "Organization"] = "User") -> int:
    """Returns the account's id. Any other call also makes the accounts that it mentions."""
    return w.account(login, type).id


async def rename_user(w: World, login: str, to: str) -> int:
    """The account keeps its id, and whoever next uses the old login gets a new one."""
    if to.lower() in w.accounts:
        raise Refusal(422, f"The login {to} is taken.")
    account = w.accounts[to.lower()] = w.account(login)
    del w.accounts[login.lower()]
    account.login = to
    w.repo_names |= {repo.full_name.lower(): repo for repo in w.repos.values() if repo.owner is account}
    return account.id


async def set_members(w: World, org: str, logins: list[str]) -> None:
    """Until this is called, everyone is a member."""
    w.account(org, "Organization").members = {w.account(login) for login in logins}


def _claim(w: World, full_name: str, repo: Repo) -> None:
    holder = w.repo_names.get(full_name.lower())
    if holder and holder is not repo and not holder.deleted and holder.full_name.lower() == full_name.lower():
        raise Refusal(422, f"{full_name} exists already.")
    w.repo_names[full_name.lower()] = repo


async def add_repo(
    w: World,
    repo: str,
    *,
    private: bool = True,
    installed: bool = True,
    collaborators: dict[str, Role] | None = None,
) -> Repository:
    """Makes `owner/name`. An owner's repositories share one installation. Nothing is delivered."""
    owner, _, name = repo.partition("/")
    if not owner or not name or "/" in name:
        raise Refusal(422, f"Write a repository as owner/name, not {repo!r}.")
    it = Repo(w.next_id("repo"), w.account(owner, "Organization"), name, private)
    _claim(w, repo, it)
    it.roles = {w.account(login).id: role for login, role in (collaborators or {}).items()}
    it.installation = w.install_on(it.owner) if installed else None
    w.repos[it.id] = it
    return await repository(w, repo)


async def repository(w: World, repo: str) -> Repository:
    it = w.repo(repo)
    return Repository(it.id, it.full_name, it.installation.id if it.installation else None)


async def set_role(w: World, repo: str, login: str, role: Role) -> None:
    w.repo(repo).roles[w.account(login).id] = role


async def set_workflows(w: World, repo: str, states: dict[str, str], *, branch: str = "main") -> None:
    """From now on the repository has only these workflow files, and only this branch, which is its default."""
    it = w.repo(repo)
    it.workflows, it.default_branch = states, branch


async def _tell(w: World, action: str, it: Repo, deliver: Deliver, **parts: object) -> Event:
    delivery = hooks.about_repo(w, "repository", action, it, w.account("octocat"), parts)
    return await hooks.announce(w, it.id, delivery, deliver)


async def rename_repo(w: World, repo: str, name: str, *, deliver: Deliver = "now") -> Event:
    """`name` is the new name, without the owner."""
    it = w.repo(repo)
    if "/" in name:
        raise Refusal(422, "Give the new name without its owner, or use transfer_repo.")
    _claim(w, f"{it.owner.login}/{name}", it)
    before, it.name = it.name, name
    return await _tell(w, "renamed", it, deliver, changes={"repository": {"name": {"from": before}}})


async def transfer_repo(
    w: World, repo: str, owner: str, *, installed: bool = True, deliver: Deliver = "now"
) -> Event:
    """Only the new owner's installation is told, if there is one."""
    it = w.repo(repo)
    _claim(w, f"{owner}/{it.name}", it)
    before, it.owner = it.owner, w.account(owner, "Organization")
    it.installation = w.install_on(it.owner) if installed else None
    kind, view = (
        ("organization", accounts.organization) if before.type == "Organization" else ("user", accounts.user)
    )
    return await _tell(w, "transferred", it, deliver, changes={"owner": {"from": {kind: view(w, before)}}})


async def archive_repo(w: World, repo: str, archived: bool = True, *, deliver: Deliver = "now") -> Event:
    it = w.repo(repo)
    it.archived = archived
    return await _tell(w, "archived" if archived else "unarchived", it, deliver)


async def make_public(w: World, repo: str, public: bool = True, *, deliver: Deliver = "now") -> Event:
    it = w.repo(repo)
    it.private = not public
    return await _tell(w, "publicized" if public else "privatized", it, deliver)


async def delete_repo(w: World, repo: str, *, deliver: Deliver = "now") -> Event:
    it = w.repo(repo)
    it.deleted = True
    return await _tell(w, "deleted", it, deliver)


def _installation(w: World, owner: str) -> Installation:
    if installation := w.installation_on(w.account(owner, "Organization")):
        return installation
    raise Refusal(404, f"The App is not installed on {owner}. Name the account, such as acme.")


def _whole(w: World, action: str, it: Installation) -> Delivery:
    repos = [accounts.repo_summary(w, each) for each in w.repos_of(it)]
    return hooks.about_installation(w, "installation", action, it, repositories=repos)


def _selection(w: World, action: str, it: Installation, *repos: Repo) -> Delivery:
    parts: dict[str, object] = {"repositories_added": [], "repositories_removed": [], "requester": None}
    named = [accounts.repo_summary(w, each) for each in repos]
    parts |= {f"repositories_{action}": named, "repository_selection": "selected"}
    return hooks.about_installation(w, "installation_repositories", action, it, **parts)


async def install(w: World, repo: str, *, deliver: Deliver = "now") -> Event:
    """Adds a repository to its owner's installation, which is created if need be."""
    it = w.repo(repo)
    known = w.installation_on(it.owner)
    it.installation = installation = w.install_on(it.owner)
    delivery = _selection(w, "added", installation, it) if known else _whole(w, "created", installation)
    return await hooks.announce(w, installation.id, delivery, deliver)


async def uninstall(w: World, repo: str, *, deliver: Deliver = "now") -> Event:
    """Takes one repository out of its installation."""
    it = w.repo(repo)
    installation, it.installation = _installation(w, it.owner.login), None
    return await hooks.announce(w, installation.id, _selection(w, "removed", installation, it), deliver)


async def select_repos(w: World, owner: str, keep: list[str], *, deliver: Deliver = "now") -> Event:
    """Goes from all repositories to these. GitHub's delivery then names none of those that were dropped."""
    it, kept = _installation(w, owner), [w.repo(name) for name in keep]
    for repo in w.repos_of(it):
        if repo not in kept:
            repo.installation = None
    return await hooks.announce(w, it.id, _selection(w, "removed", it), deliver)


async def suspend(w: World, owner: str, *, deliver: Deliver = "now") -> Event:
    it = _installation(w, owner)
    it.suspended_at = w.now()
    return await hooks.announce(w, it.id, _whole(w, "suspend", it), deliver)


async def unsuspend(w: World, owner: str, *, deliver: Deliver = "now") -> Event:
    it = _installation(w, owner)
    it.suspended_at = None
    return await hooks.announce(w, it.id, _whole(w, "unsuspend", it), deliver)


async def remove_installation(w: World, owner: str, *, deliver: Deliver = "now") -> Event:
    it = _installation(w, owner)
    delivery = _whole(w, "deleted", it)
    for repo in w.repos_of(it):
        repo.installation = None
    del w.installations[it.id]
    return await hooks.announce(w, it.id, delivery, deliver)
