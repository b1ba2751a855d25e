"""Finds what a path names, or refuses or redirects as GitHub would."""

import re

from sandbox.control.pulls import follow_branch
from sandbox.model import Account, Comment, CommentKind, Issue, Refusal, Repo
from sandbox.rest.routing import Call, not_found


def _forbidden() -> Refusal:
    return Refusal(403, "Resource not accessible by integration")


def _moved(call: Call, repo: Repo, number: int | None = None) -> Refusal:
    rest = re.sub(r"^/api/v3/(repos/[^/]+|repositories)/[^/]+", "", call.request.raw_path)
    if number:
        rest = re.sub(r"^/issues/\d+", f"/issues/{number}", rest)
    location = {"Location": f"{call.w.api_url}/repositories/{repo.id}{rest}"}
    if call.request.method == "GET":
        return Refusal(301, "Moved Permanently", location)
    return Refusal(307, "Temporary Redirect", location)


def reaches(call: Call, repo: Repo) -> bool:
    if call.token is None:  # the App's JWT
        return repo.installation is not None
    holder = call.token.holder
    if isinstance(holder, Account):
        return repo.installation is not None and repo.role_of(holder) != "none"
    return repo.installation is holder


def repo(call: Call) -> Repo:
    parts = call.request.match_info
    name = f"{parts['owner']}/{parts['repo']}".lower() if "owner" in parts else None
    found = call.w.repo_names.get(name) if name else call.w.repos.get(call.number("repo_id"))
    if found is None or found.deleted or (found.private and not reaches(call, found)):
        raise not_found()
    if name and name != found.full_name.lower():
        raise _moved(call, found)
    return found


def need(call: Call, where: Repo, permission: str) -> None:
    """Reading needs the permission on a private repository; anything else needs it at `write`."""
    assert call.token
    level = call.token.permissions.get(permission) if reaches(call, where) else None
    if call.request.method == "GET":
        if level is None and (where.private or permission == "metadata"):
            raise _forbidden()
    elif level != "write":
        raise _forbidden()
    elif where.archived:
        raise Refusal(403, "Repository was archived so is read-only.")


def _permitted(call: Call, it: Issue) -> Issue:
    need(call, it.repo, "pull_requests" if it.head_sha else "issues")
    return it


def issue(call: Call) -> Issue:
    found = repo(call).issues.get(call.number("number"))
    if found and found.moved_to:
        while found.moved_to:
            found = found.moved_to
        if reaches(call, found.repo) or not found.repo.private:
            raise _moved(call, found.repo, found.number)
        found = None
    if found is None:
        raise not_found()
    if found.deleted:
        raise Refusal(410, "This issue was deleted")
    return _permitted(call, found)


def pull(call: Call) -> Issue:
    if (found := issue(call)).head_sha is None:
        raise not_found()
    follow_branch(call.w, found)
    return found


def comment(call: Call, kind: CommentKind = "comment") -> Comment:
    where, found = repo(call), call.w.comments.get(call.number("comment_id"))
    if (
        not found
        or found.kind != kind
        or found.deleted
        or found.issue.deleted
        or found.issue.repo is not where
    ):
        raise not_found()
    _permitted(call, found.issue)
    return found


def unlocked(it: Issue) -> Issue:
    if it.locked:
        raise Refusal(403, "Unable to write because the issue is locked.")
    return it
