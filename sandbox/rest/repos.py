"""A repository, and what the App writes in it."""

import time

from sandbox import hooks
from sandbox.model import Comment, Issue, Reaction, Refusal, Repo
from sandbox.records import Dispatch
from sandbox.rest import access
from sandbox.rest.routing import REPO, Call, Reply, Routes, not_found
from sandbox.views import accounts, issues

route = Routes()
LEGACY_PERMISSION = {"maintain": "write", "triage": "read"}


def _react(call: Call, comment: Comment) -> Reply:
    w, content = call.w, call.text("content")
    access.unlocked(comment.issue)
    if content not in issues.REACTIONS:
        raise Refusal(422, f"Validation Failed: content must be one of {', '.join(issues.REACTIONS)}")
    for reaction in comment.reactions:
        if reaction.content == content:
            return 200, issues.reaction(w, reaction)
    comment.reactions.append(Reaction(w.next_id("reaction"), content, time.time()))
    w.reaction_counts[content] += 1
    return 201, issues.reaction(w, comment.reactions[-1])


@route("POST", REPO + "/issues/comments/{comment_id}/reactions", "installation")
def react_to_comment(call: Call) -> Reply:
    return _react(call, access.comment(call))


@route("POST", REPO + "/pulls/comments/{comment_id}/reactions", "installation")
def react_to_diff_comment(call: Call) -> Reply:
    return _react(call, access.comment(call, "diff"))


@route("POST", REPO + "/issues/{number}/comments", "installation")
def create_comment(call: Call) -> Reply:
    w, issue = call.w, access.unlocked(access.issue(call))
    comment = w.add_comment(issue, w.app.bot, call.text("body"), via_app=w.app.slug)
    if w.echo:
        hooks.echo(w, hooks.about_comment(w, "created", comment, w.app.bot))
    return 201, issues.comment(w, comment)


@route("PATCH", REPO + "/issues/comments/{comment_id}", "installation")
def edit_comment(call: Call) -> Reply:
    w, comment = call.w, access.comment(call)
    access.unlocked(comment.issue)
    changes = w.edit_comment(comment, call.text("body"), w.app.bot)
    if w.echo:
        hooks.echo(w, hooks.about_comment(w, "edited", comment, w.app.bot, changes=changes))
    return 200, issues.comment(w, comment)


def _relabelled(call: Call, action: str, issue: Issue, name: str) -> None:
    w = call.w
    if w.echo:
        hooks.echo(w, hooks.about_issue(w, action, issue, w.app.bot, label=issues.label(w, issue, name)))


@route("POST", REPO + "/issues/{number}/labels", "installation")
def add_labels(call: Call) -> Reply:
    issue = access.issue(call)
    names = call.body if isinstance(call.body, list) else call.fields.get("labels")
    if not names or not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise Refusal(422, "Validation Failed: labels must be a list of names")
    for name in names:
        if name not in issue.labels:
            issue.labels.append(name)
            _relabelled(call, "labeled", issue, name)
    return 200, [issues.label(call.w, issue, name) for name in issue.labels]


@route("DELETE", REPO + "/issues/{number}/labels/{name}", "installation")
def remove_label(call: Call) -> Reply:
    issue = access.issue(call)
    if call.part("name") not in issue.labels:
        raise Refusal(404, "Label does not exist")
    issue.labels.remove(call.part("name"))
    _relabelled(call, "unlabeled", issue, call.part("name"))
    return 200, [issues.label(call.w, issue, name) for name in issue.labels]


@route("GET", REPO, "token")
def get_repo(call: Call) -> Reply:
    return 200, {**accounts.repo(call.w, access.repo(call)), "network_count": 0, "subscribers_count": 0}


@route("GET", REPO + "/installation", "app")
def get_repo_installation(call: Call) -> Reply:
    if installation := access.repo(call).installation:
        return 200, accounts.installation(call.w, installation)
    raise not_found()


@route("GET", REPO + "/collaborators/{login}/permission", "token")
def get_permission(call: Call) -> Reply:
    repo, user = access.repo(call), call.w.accounts.get(call.part("login").lower())
    access.need(call, repo, "metadata")
    if user is None:
        raise Refusal(404, f"{call.part('login')} is not a user")
    role = repo.role_of(user)
    name = {"role_name": "" if role == "none" else role}
    return 200, {
        "permission": LEGACY_PERMISSION.get(role, role),
        **name,
        "user": accounts.user(call.w, user) | name,
    }


def _workflow_state(call: Call, repo: Repo) -> str:
    access.need(call, repo, "actions")
    if state := "active" if repo.workflows is None else repo.workflows.get(call.part("workflow")):
        return state
    raise not_found()


@route("GET", REPO + "/actions/workflows/{workflow}", "installation")
def get_workflow(call: Call) -> Reply:
    repo = access.repo(call)
    return 200, accounts.workflow(call.w, repo, call.part("workflow"), _workflow_state(call, repo))


@route("GET", REPO + "/git/ref/{ref}", "installation")
def get_ref(call: Call) -> Reply:
    repo, ref = access.repo(call), call.part("ref")
    access.need(call, repo, "contents")
    if ref != f"heads/{repo.default_branch}":
        raise not_found()
    git, sha = f"{call.w.api_url}/repos/{repo.full_name}/git", "0" * 40
    commit = {"type": "commit", "sha": sha, "url": f"{git}/commits/{sha}"}
    return 200, {
        "ref": f"refs/{ref}",
        "node_id": f"REF_{repo.id}",
        "url": f"{git}/refs/{ref}",
        "object": commit,
    }


@route("POST", REPO + "/actions/workflows/{workflow}/dispatches", "installation")
def dispatch_workflow(call: Call) -> Reply:
    repo = access.repo(call)
    if _workflow_state(call, repo) != "active":
        raise Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    if repo.workflows is not None and call.text("ref") != repo.default_branch:
        raise Refusal(422, f"No ref found for: {call.text('ref')}")
    inputs = call.fields.get("inputs", {})
    if not isinstance(inputs, dict):
        raise Refusal(422, "Validation Failed: inputs must be an object")
    call.w.dispatches.append(Dispatch(repo.full_name, call.part("workflow"), call.text("ref"), inputs))
    return 204, None
