"""The GraphQL queries that Steersman makes: when comments and issues were last edited, and by whom."""

import re
import time

from sandbox.model import Account, Comment, Issue, Json
from sandbox.rest import access
from sandbox.rest.routing import Call, Reply, Route
from sandbox.views import issues
from sandbox.views.accounts import iso

_QUERY = "query($ids:[ID!]!){nodes(ids:$ids){...onComment{lastEditedAteditor{__typenamelogin}}}}"
_OF_AN_ISSUE = (
    "query($owner:String!,$name:String!,$number:Int!){repository(owner:$owner,name:$name){"
    "issue(number:$number){comments(last:100){nodes{idbodylastEditedAteditor{__typenamelogin}}}}}}"
)
_RENAMED = (
    "timelineItems(last:1,itemTypes:[RENAMED_TITLE_EVENT]){nodes{__typename"
    "...onRenamedTitleEvent{createdAtactor{__typenamelogin}}}}"
)
_OF_ITS_TEXT = (
    "query($owner:String!,$name:String!,$number:Int!){repository(owner:$owner,name:$name){"
    "issueOrPullRequest(number:$number){__typename...onComment{lastEditedAteditor{__typenamelogin}}"
    "...onIssue{" + _RENAMED + "}...onPullRequest{" + _RENAMED + "}}}}"
)
_MOST_IDS = 100


def _find(call: Call, node_id: str) -> Comment | None:
    digits = re.search(r"\d+$", node_id)
    it = call.w.comments.get(int(digits[0])) if digits else None
    if it is None or it.deleted or it.issue.deleted or issues.node_id(it) != node_id:
        return None
    if it.arrived_at > time.time() - call.w.graphql_lag:
        return None
    return it if access.reaches(call, it.issue.repo) or not it.issue.repo.private else None


def _actor(it: Account | None) -> Json | None:
    return {"__typename": it.type, "login": it.login.removesuffix("[bot]")} if it else None


def _node(it: Comment) -> Json:
    return {"lastEditedAt": iso(it.edited_at), "editor": _actor(it.editor)}


def _comments(call: Call, issue: Issue) -> Json:
    shown = [each for each in issue.comments if _find(call, issues.node_id(each))][-_MOST_IDS:]
    nodes = [{"id": issues.node_id(each), "body": each.body} | _node(each) for each in shown]
    return {"comments": {"nodes": nodes}}


def _text(issue: Issue) -> Json:
    edited_at, editor = issue.edits.get("body", (None, None))
    renamed_at, renamer = issue.edits.get("title", (None, None))
    rename = {"__typename": "RenamedTitleEvent", "createdAt": iso(renamed_at), "actor": _actor(renamer)}
    return {
        "__typename": "PullRequest" if issue.head_sha else "Issue",
        "lastEditedAt": iso(edited_at),
        "editor": _actor(editor),
        "timelineItems": {"nodes": [rename] if renamer else []},
    }


def _of_an_issue(call: Call, variables: Json, field: str) -> Json:
    repo = call.w.repo_names.get(f"{variables.get('owner')}/{variables.get('name')}".lower())
    missing = {"errors": [{"type": "NOT_FOUND", "message": "Could not resolve to an issue."}]}
    if repo is None or repo.deleted or (repo.private and not access.reaches(call, repo)):
        return {"data": {"repository": None}} | missing
    issue = repo.issues.get(variables.get("number", 0))
    if issue is None or issue.deleted or issue.moved_to or (issue.head_sha and field == "issue"):
        return {"data": {"repository": {field: None}}} | missing
    return {"data": {"repository": {field: _comments(call, issue) if field == "issue" else _text(issue)}}}


def _answer(call: Call) -> Reply:
    """As on GitHub, errors come with status 200."""
    query, variables = "".join(call.text("query").split()), call.fields.get("variables", {})
    if field := {_OF_AN_ISSUE: "issue", _OF_ITS_TEXT: "issueOrPullRequest"}.get(query):
        return 200, _of_an_issue(call, variables, field)
    if query != _QUERY or not isinstance(ids := variables.get("ids"), list):
        return 200, {"errors": [{"message": "The sandbox does not know this query."}]}
    if len(ids) > _MOST_IDS:
        return 200, {"errors": [{"type": "ARGUMENT_LIMIT", "message": "More than 100 node ids were given."}]}
    found = [_find(call, str(each)) for each in ids]
    errors = [
        {
            "type": "NOT_FOUND",
            "path": ["nodes", index],
            "message": f"Could not resolve to a node: {ids[index]}",
        }
        for index, each in enumerate(found)
        if each is None
    ]
    data = {"data": {"nodes": [each and _node(each) for each in found]}}
    return 200, data | ({"errors": errors} if errors else {})


ROUTE = Route("POST", "/graphql", "token", _answer)
