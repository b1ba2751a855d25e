"""Accounts, Apps, installations and repositories."""

import time
from functools import lru_cache
from urllib.parse import quote

from sandbox.model import Account, App, Installation, Json, Repo
from sandbox.world import World

LONG_AGO = "2024-01-01T00:00:00Z"
USER_LINKS = "followers following{/other_user} gists{/gist_id} starred{/owner}{/repo} subscriptions repos"
USER_LINKS += " organizations=orgs events{/privacy} received_events"
REPO_LINKS = """
    forks keys{/key_id} collaborators{/collaborator} teams hooks issue_events=issues/events{/number} events
    assignees{/user} branches{/branch} tags blobs=git/blobs{/sha} git_tags=git/tags{/sha} languages
    git_refs=git/refs{/sha} trees=git/trees{/sha} statuses=statuses/{sha} stargazers contributors
    subscribers subscription commits{/sha} git_commits=git/commits{/sha} comments{/number}
    contents=contents/{+path} issue_comment=issues/comments{/number} compare=compare/{base}...{head} merges
    downloads issues{/number} archive={archive_format}{/ref} pulls{/number} milestones{/number}
    labels{/name} releases{/id} deployments notifications{?since,all,participating}
"""


@lru_cache(maxsize=1024)
def _iso(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def iso(at: float | None) -> str | None:
    return None if at is None else _iso(int(at))


def links(base: str, table: str) -> Json:
    """Each word of the table is `name=path`, or a path that is its own name."""
    words = (word.rpartition("=") for word in table.split())
    return {f"{name or path.partition('{')[0]}_url": f"{base}/{path}" for name, _, path in words}


def user(w: World, account: Account) -> Json:
    return _user(w.url, account.id, account.login, account.type)


@lru_cache(maxsize=4096)
def _user(web: str, id: int, login: str, type: str) -> Json:
    url = f"{web}/api/v3/users/{quote(login)}"
    return {
        "login": login,
        "id": id,
        "node_id": f"U_kgDO{id}",
        "avatar_url": f"{web}/avatars/u/{id}?v=4",
        "gravatar_id": "",
        "url": url,
        "html_url": f"{web}/{quote(login)}",
        **links(url, USER_LINKS),
        "type": type,
        "user_view_type": "public",
        "site_admin": False,
    }


def profile(w: World, account: Account) -> Json:
    return {
        **user(w, account),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        **dict.fromkeys(["created_at", "updated_at"], LONG_AGO),
    }


def organization(w: World, account: Account) -> Json:
    url = f"{w.api_url}/orgs/{account.login}"
    return {
        **{key: user(w, account)[key] for key in ("login", "id", "node_id", "avatar_url")},
        "url": url,
        **links(url, "repos events hooks issues members{/member} public_members{/member}"),
        "description": None,
    }


def app(w: World, it: App) -> Json:
    return {
        "id": it.id,
        "client_id": it.client_id,
        "slug": it.slug,
        "node_id": f"A_kwDO{it.id}",
        "owner": user(w, it.owner),
        "name": it.name,
        "description": "",
        "external_url": w.url,
        "html_url": f"{w.url}/apps/{it.slug}",
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
        "permissions": it.permissions,
        "events": it.events,
    }


def app_called(w: World, slug: str) -> Json:
    if slug == w.app.slug:
        return app(w, w.app)
    other = w.account(f"{slug}[bot]").id + 100_000
    names = {"slug": slug, "name": slug, "html_url": f"{w.url}/apps/{slug}", "client_id": f"Iv23li{other}"}
    return {**app(w, w.app), **names, "id": other, "node_id": f"A_kwDO{other}"}


def installation(w: World, it: Installation) -> Json:
    return {
        "id": it.id,
        "client_id": w.app.client_id,
        "account": user(w, it.account),
        "repository_selection": "selected",
        "access_tokens_url": f"{w.api_url}/app/installations/{it.id}/access_tokens",
        "repositories_url": f"{w.api_url}/installation/repositories",
        "html_url": f"{w.url}/settings/installations/{it.id}",
        "app_id": w.app.id,
        "app_slug": w.app.slug,
        "target_id": it.account.id,
        "target_type": it.account.type,
        "permissions": it.permissions,
        "events": w.app.events,
        "created_at": iso(it.created_at),
        "updated_at": iso(it.suspended_at or it.created_at),
        "single_file_name": None,
        "suspended_by": user(w, it.account) if it.suspended_at else None,
        "suspended_at": iso(it.suspended_at),
    }


def repo_summary(w: World, it: Repo) -> Json:
    return {key: repo(w, it)[key] for key in ("id", "node_id", "name", "full_name", "private")}


def repo(w: World, it: Repo) -> Json:
    owner = (it.owner.id, it.owner.login, it.owner.type)
    return _repo(w.url, it.id, owner, it.name, it.private, it.archived, it.default_branch)


def repo_for_user(w: World, it: Repo, viewer: Account) -> Json:
    rights = ("pull", "triage", "push", "maintain", "admin")
    held = ("none", "read", "triage", "write", "maintain", "admin").index(it.role_of(viewer))
    return repo(w, it) | {"permissions": {right: place < held for place, right in enumerate(rights)}}


def workflow(w: World, it: Repo, name: str, state: str) -> Json:
    page = f"{w.url}/{it.full_name}"
    return {
        "id": it.id,
        "node_id": f"W_kwDO{it.id}",
        "name": name,
        "path": f".github/workflows/{name}",
        "state": state,
        **dict.fromkeys(["created_at", "updated_at"], LONG_AGO),
        "url": f"{w.url}/api/v3/repos/{it.full_name}/actions/workflows/{name}",
        "html_url": f"{page}/blob/{it.default_branch}/.github/workflows/{name}",
        "badge_url": f"{page}/workflows/{name}/badge.svg",
    }


@lru_cache(maxsize=1024)
def _repo(
    web: str, id: int, owner: tuple[int, str, str], name: str, private: bool, archived: bool, branch: str
) -> Json:
    full_name = f"{owner[1]}/{name}"
    url, host = f"{web}/api/v3/repos/{full_name}", web.removeprefix("http://")
    counts = "size stargazers_count watchers_count forks_count open_issues_count forks open_issues watchers"
    return {
        "id": id,
        "node_id": f"R_kgDO{id}",
        "name": name,
        "full_name": full_name,
        "private": private,
        "owner": _user(web, *owner),
        "html_url": f"{web}/{full_name}",
        "url": url,
        **links(url, REPO_LINKS),
        **dict.fromkeys(["created_at", "updated_at", "pushed_at"], LONG_AGO),
        "git_url": f"git://{host}/{full_name}.git",
        "ssh_url": f"git@{host}:{full_name}.git",
        "clone_url": f"{web}/{full_name}.git",
        "svn_url": f"{web}/{full_name}",
        **dict.fromkeys(["description", "homepage", "language", "mirror_url", "license"]),
        **dict.fromkeys(counts.split(), 0),
        **dict.fromkeys(["has_issues", "has_projects", "has_downloads", "has_wiki", "allow_forking"], True),
        **dict.fromkeys(["fork", "has_pages", "has_discussions", "disabled", "is_template"], False),
        "web_commit_signoff_required": False,
        "archived": archived,
        "topics": [],
        "visibility": "private" if private else "public",
        "default_branch": branch,
    }
