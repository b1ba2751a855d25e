"""The two GraphQL queries that Steersman makes: when comments were last edited, and by whom."""

import re
import time

from sandbox.model import Comment, Json
from sandbox.rest import access
from sandbox.rest.routing import Call, Reply, Route
from sandbox.views import issues
from sandbox.views.accounts import iso

_QUERY = "query($ids:[ID!]!){nodes(ids:$ids){...onComment{lastEditedAteditor{__typenamelogin}}}}"
_OF_AN_ISSUE = (
    "query($owner:String!,$name:String!,$number:Int!){repository(owner:$owner,name:$name){"
    "issue(number:$number){comments(last:100){nodes{idbodylastEditedAteditor{__typenamelogin}}}}}}"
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


def _node(it: Comment) -> Json:
    editor = it.editor and {"__typename": it.editor.type, "login": it.editor.login.removesuffix("[bot]")}
    return {"lastEditedAt": iso(it.edited_at), "editor": editor}


def _of_an_issue(call: Call, variables: Json) -> Json:
    repo = call.w.repo_names.get(f"{variables.get('owner')}/{variables.get('name')}".lower())
    missing = {"errors": [{"type": "NOT_FOUND", "message": "Could not resolve to an issue."}]}
    if repo is None or repo.deleted or (repo.private and not access.reaches(call, repo)):
        return {"data": {"repository": None}} | missing
    issue = repo.issues.get(variables.get("number", 0))
    if issue is None or issue.deleted or issue.moved_to or issue.head_sha:
        return {"data": {"repository": {"issue": None}}} | missing
    shown = [each for each in issue.comments if _find(call, issues.node_id(each))][-_MOST_IDS:]
    nodes = [{"id": issues.node_id(each), "body": each.body} | _node(each) for each in shown]
    return {"data": {"repository": {"issue": {"comments": {"nodes": nodes}}}}}


def _answer(call: Call) -> Reply:
    """As on GitHub, errors come with status 200."""
    query, variables = "".join(call.text("query").split()), call.fields.get("variables", {})
    if query == _OF_AN_ISSUE:
        return 200, _of_an_issue(call, variables)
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
