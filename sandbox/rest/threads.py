"""Reading issues, pull requests and what was written on them."""

from collections.abc import Iterable
from datetime import datetime

from sandbox.model import Comment, CommentKind, Issue, Refusal
from sandbox.rest import access
from sandbox.rest.routing import REPO, Call, Reply, Routes, not_found
from sandbox.views import issues
from sandbox.views.accounts import iso

route = Routes()


def _written(call: Call, kind: CommentKind, threads: Iterable[Issue]) -> list[Comment]:
    try:
        since = datetime.fromisoformat(call.request.query.get("since", "1970-01-01T00:00:00Z")).timestamp()
    except ValueError:
        raise Refusal(422, "Validation Failed: since must be an ISO 8601 time") from None
    found = (each for issue in threads if not issue.deleted for each in issue.comments)
    return [each for each in found if each.kind == kind and each.updated_at >= since]


def _in_repository(call: Call, kind: CommentKind, permission: str) -> list[Comment]:
    repo, query = access.repo(call), call.request.query
    access.need(call, repo, permission)
    rows = sorted(_written(call, kind, repo.issues.values()), key=lambda each: each.id)
    if sort := query.get("sort"):
        rows.sort(key=lambda each: each.updated_at if sort == "updated" else each.created_at)
        rows = rows[::-1] if query.get("direction") == "desc" else rows
    return rows


@route("GET", REPO + "/issues/{number}", "token")
def get_issue(call: Call) -> Reply:
    return 200, issues.issue(call.w, access.issue(call))


@route("GET", REPO + "/issues/{number}/comments", "token")
def list_comments(call: Call) -> Reply:
    rows = _written(call, "comment", [access.issue(call)])
    return 200, [issues.comment(call.w, each) for each in call.page(rows)]


@route("GET", REPO + "/issues/comments", "token")
def list_repo_comments(call: Call) -> Reply:
    rows = _in_repository(call, "comment", "issues")
    return 200, [issues.comment(call.w, each) for each in call.page(rows)]


@route("GET", REPO + "/pulls/{number}", "token")
def get_pull_request(call: Call) -> Reply:
    return 200, issues.pull_request(call.w, access.pull(call))


@route("GET", REPO + "/pulls/{number}/comments", "token")
def list_diff_comments(call: Call) -> Reply:
    rows = _written(call, "diff", [access.pull(call)])
    return 200, [issues.diff_comment(call.w, each) for each in call.page(rows)]


@route("GET", REPO + "/pulls/comments", "token")
def list_repo_diff_comments(call: Call) -> Reply:
    rows = _in_repository(call, "diff", "pull_requests")
    return 200, [issues.diff_comment(call.w, each) for each in call.page(rows)]


@route("GET", REPO + "/pulls/{number}/reviews/{review_id}", "token")
def get_review(call: Call) -> Reply:
    """Each comment on a diff has a review of its own, with no body."""
    wanted = call.request.match_info["review_id"]
    for each in access.pull(call).comments:
        if each.kind != "comment" and not each.review and str(id_ := issues.review_id(each)) == wanted:
            shown = issues.review(call.w, each) | {"id": id_, "state": each.state.upper(), "body": each.body}
            if each.state == "drafted":
                shown["submitted_at"] = iso(each.arrived_at + call.w.clock_offset)
            return 200, shown if each.kind == "review" else shown | {"state": "COMMENTED", "body": ""}
    raise not_found()


@route("GET", REPO + "/pulls/{number}/reviews", "token")
def list_reviews(call: Call) -> Reply:
    rows = [each for each in access.pull(call).comments if each.kind == "review"]
    # Webhooks give the state in lower case, and the API in upper case.
    return 200, [
        issues.review(call.w, each) | {"state": each.state.upper(), "body": each.body}
        for each in call.page(rows)
    ]
