"""Opening, finding and changing pull requests."""

from sandbox import branches, hooks
from sandbox.control.pulls import follow_branch
from sandbox.model import Issue, Refusal
from sandbox.rest import access
from sandbox.rest.routing import REPO, Call, Reply, Routes
from sandbox.views import issues
from sandbox.world import check_body

route = Routes()


def _invalid(**reason: str) -> Refusal:
    return Refusal(422, "Validation Failed", errors=[{"resource": "PullRequest", "code": "custom", **reason}])


@route("GET", REPO + "/pulls", "token")
def list_pull_requests(call: Call) -> Reply:
    repo, query = access.repo(call), call.request.query
    access.need(call, repo, "pull_requests")
    rows = [
        each
        for each in reversed(repo.issues.values())
        if each.head_sha
        and query.get("state", "open") in ("all", "closed" if each.closed_at else "open")
        and query.get("head") in (None, f"{repo.owner.login}:{each.branch}")
    ]
    for each in rows:
        follow_branch(call.w, each)
    return 200, [issues.pull_request(call.w, each) for each in call.page(rows)]


@route("POST", REPO + "/pulls", "installation")
def open_pull_request(call: Call) -> Reply:
    w, repo = call.w, access.repo(call)
    access.need(call, repo, "pull_requests")
    branch, base, title, body = (
        call.text("head"),
        call.text("base"),
        call.text("title"),
        call.fields.get("body"),
    )
    check_body(body or "")
    if repo.private and call.token and "contents" not in call.token.permissions:
        raise _invalid(message="not all refs are readable")
    if base != repo.default_branch:
        raise _invalid(field="base", code="invalid")
    if (head := branches.head(repo, branch)) is None:
        raise _invalid(field="head", code="invalid")
    if any(each.branch == branch and not each.closed_at for each in repo.issues.values()):
        raise _invalid(message=f"A pull request already exists for {repo.owner.login}:{branch}.")
    if not branches.is_ahead(repo, branch, base):
        raise _invalid(message=f"No commits between {base} and {branch}")
    repo.last_number += 1
    it = Issue(w.next_id("issue"), repo, repo.last_number, title, w.app.bot, w.now(), w.now(), head)
    it.body, it.branch, repo.issues[it.number] = body, branch, it
    w.changed()
    return 201, issues.pull_request(w, it)


@route("PATCH", REPO + "/pulls/{number}", "installation")
def update_pull_request(call: Call) -> Reply:
    w, it = call.w, access.pull(call)
    check_body(call.fields.get("body") or "")
    changes = {name: {"from": getattr(it, name) or ""} for name in ("title", "body") if name in call.fields}
    it.title, it.body = call.fields.get("title", it.title), call.fields.get("body", it.body)
    if w.echo:
        w.spawn(
            hooks.announce(w, it.id, hooks.about_issue(w, "edited", it, w.app.bot, changes=changes), "now")
        )
    return 200, issues.pull_request(w, it)


@route("POST", REPO + "/pulls/{number}/requested_reviewers", "installation")
def request_reviewers(call: Call) -> Reply:
    it, asked = access.pull(call), [call.w.account(login) for login in call.fields.get("reviewers", ())]
    if any(
        each is it.author or (each is not it.repo.owner and each.id not in it.repo.roles) for each in asked
    ):
        raise Refusal(422, "Reviews may only be requested from collaborators, and not from the author.")
    it.reviewers = list(dict.fromkeys([*it.reviewers, *asked]))
    return 201, issues.pull_request(call.w, it)
