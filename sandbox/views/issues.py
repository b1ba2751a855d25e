"""Issues, pull requests and what people write on them."""

import zlib
from urllib.parse import quote

from sandbox.model import Account, Comment, Issue, Json, Reaction, Repo
from sandbox.views.accounts import app_called, iso, links, repo, user
from sandbox.world import World

REACTIONS = ("+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes")
NODE_PREFIXES = {"comment": "IC", "review": "PRR", "diff": "PRRC"}
# Long enough to bring an issue_comment payload to the size of a typical real one.
DESCRIPTION = (
    "Requests that time out should be tried again, with back-off, and counted in the metrics.\n" * 34
)


def _api(w: World, it: Issue) -> str:
    return f"{w.api_url}/repos/{it.repo.full_name}"


def _page(w: World, it: Issue) -> str:
    return f"{w.url}/{it.repo.full_name}/{'pull' if it.head_sha else 'issues'}/{it.number}"


def _association(where: Repo, who: Account) -> str:
    if who is where.owner:
        return "OWNER"
    return "NONE" if where.roles.get(who.id, "none") == "none" else "COLLABORATOR"


def _rollup(url: str, reactions: list[Reaction]) -> Json:
    counts = dict.fromkeys(REACTIONS, 0) | {each.content: 1 for each in reactions}
    return {"url": f"{url}/reactions", "total_count": len(reactions), **counts}


def label(w: World, it: Issue, name: str) -> Json:
    id = zlib.crc32(name.encode())
    return {
        "id": id,
        "node_id": f"LA_kwDO{id}",
        "url": f"{_api(w, it)}/labels/{quote(name, safe='')}",
        "name": name,
        "color": "ededed",
        "default": False,
        **dict.fromkeys(["description", "archived_at", "archived_by"]),
    }


def _thread(w: World, it: Issue) -> Json:
    return {
        "id": it.id,
        "node_id": f"I_kwDO{it.id}",
        "html_url": _page(w, it),
        "number": it.number,
        "title": it.title,
        "user": user(w, it.author),
        "labels": [label(w, it, name) for name in it.labels],
        "state": "closed" if it.closed_at else "open",
        "locked": it.locked,
        "active_lock_reason": None,
        "assignee": None,
        "assignees": [],
        "milestone": None,
        "comments": sum(each.kind == "comment" for each in it.comments),
        "comments_url": f"{_api(w, it)}/issues/{it.number}/comments",
        "created_at": iso(it.created_at),
        "updated_at": iso(it.updated_at),
        "closed_at": iso(it.closed_at),
        "author_association": _association(it.repo, it.author),
        "body": DESCRIPTION if it.body is None else it.body or None,
    }


def _pull_links(w: World, it: Issue) -> Json:
    return {
        "url": f"{_api(w, it)}/pulls/{it.number}",
        "html_url": _page(w, it),
        "diff_url": f"{_page(w, it)}.diff",
        "patch_url": f"{_page(w, it)}.patch",
        "merged_at": iso(it.closed_at) if it.merged else None,
    }


def issue(w: World, it: Issue) -> Json:
    url = f"{_api(w, it)}/issues/{it.number}"
    return {
        "url": url,
        "repository_url": _api(w, it),
        **links(url, "labels{/name} events timeline"),
        **_thread(w, it),
        "reactions": _rollup(url, []),
        "performed_via_github_app": None,
        "state_reason": "completed" if it.closed_at else None,
        **({"draft": False, "pull_request": _pull_links(w, it)} if it.head_sha else {}),
    }


def pull_request(w: World, it: Issue) -> Json:
    api, own = _api(w, it), _pull_links(w, it)
    related = {
        "issue": f"{api}/issues/{it.number}",
        "comments": f"{api}/issues/{it.number}/comments",
        "commits": f"{own['url']}/commits",
        "review_comments": f"{own['url']}/comments",
        "review_comment": f"{api}/pulls/comments{{/number}}",
        "statuses": f"{api}/statuses/{it.head_sha}",
    }

    def branch(ref: str, sha: str | None) -> Json:
        names = {"label": f"{it.repo.owner.login}:{ref}", "ref": ref, "sha": sha}
        return {**names, "user": user(w, it.repo.owner), "repo": repo(w, it.repo)}

    hrefs = {**related, "self": own["url"], "html": own["html_url"]}
    return {
        **_thread(w, it),
        **own,
        **{f"{name}_url": url for name, url in related.items()},
        "_links": {name: {"href": url} for name, url in hrefs.items()},
        "head": branch(it.branch or f"change-{it.number}", it.head_sha),
        "base": branch(it.repo.default_branch, "b" * 40),
        "requested_reviewers": [user(w, each) for each in it.reviewers],
        "requested_teams": [],
        **dict.fromkeys(["merge_commit_sha", "auto_merge", "mergeable", "merged_by"]),
        **dict.fromkeys(["commits", "additions", "deletions", "changed_files"], 1),
        "review_comments": sum(each.kind == "diff" for each in it.comments),
        "draft": False,
        "merged": it.merged,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def node_id(it: Comment) -> str:
    return f"{NODE_PREFIXES[it.kind]}_kwDO{it.id}"


def _written(w: World, it: Comment, anchor: str) -> Json:
    return {
        "id": it.id,
        "node_id": node_id(it),
        "html_url": f"{_page(w, it.issue)}#{anchor}{it.id}",
        "user": user(w, it.author),
        "body": it.body,
        "author_association": _association(it.issue.repo, it.author),
    }


def comment(w: World, it: Comment) -> Json:
    api = _api(w, it.issue)
    url = f"{api}/issues/comments/{it.id}"
    return {
        "url": url,
        "issue_url": f"{api}/issues/{it.issue.number}",
        **_written(w, it, "issuecomment-"),
        "created_at": iso(it.created_at),
        "updated_at": iso(it.updated_at),
        "reactions": _rollup(url, it.reactions),
        "performed_via_github_app": app_called(w, it.via_app) if it.via_app else None,
    }


def review_id(it: Comment) -> int:
    if it.review:
        return it.review.id
    return it.id + 1_500_000_000 if it.kind == "diff" else it.id


def review(w: World, it: Comment) -> Json:
    written, pull = _written(w, it, "pullrequestreview-"), _pull_links(w, it.issue)["url"]
    return {
        **written,
        "body": it.body or None,
        "commit_id": it.commit,
        "submitted_at": iso(it.created_at),
        "state": it.state,
        "pull_request_url": pull,
        "_links": {"html": {"href": written["html_url"]}, "pull_request": {"href": pull}},
    }


def diff_comment(w: World, it: Comment) -> Json:
    written, pull = _written(w, it, "discussion_r"), _pull_links(w, it.issue)["url"]
    url = f"{_api(w, it.issue)}/pulls/comments/{it.id}"
    hrefs = {"self": url, "html": written["html_url"], "pull_request": pull}
    return {
        "url": url,
        **written,
        "pull_request_review_id": review_id(it),
        "diff_hunk": "@@ -1 +1 @@\n-retries = 0\n+retries = 3",
        "path": "settings.py",
        **dict.fromkeys(["commit_id", "original_commit_id"], it.commit),
        **dict.fromkeys(["position", "original_position", "line", "original_line"], 1),
        **dict.fromkeys(["start_line", "original_start_line", "start_side"]),
        "side": "RIGHT",
        "created_at": iso(it.created_at),
        "updated_at": iso(it.updated_at),
        "pull_request_url": pull,
        "_links": {name: {"href": href} for name, href in hrefs.items()},
        "reactions": _rollup(url, it.reactions),
    }


def reaction(w: World, it: Reaction) -> Json:
    return {
        "id": it.id,
        "node_id": f"REA_kwDO{it.id}",
        "user": user(w, w.app.bot),
        "content": it.content,
        "created_at": iso(it.arrived_at + w.clock_offset),
    }
