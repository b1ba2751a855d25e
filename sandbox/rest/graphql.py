"""The one GraphQL query that Steersman makes: when comments were last edited, and by whom."""

import re
import time

from sandbox.model import Comment, Json
from sandbox.rest import access
from sandbox.rest.routing import Call, Reply, Route
from sandbox.views import issues
from sandbox.views.accounts import iso

_QUERY = "query($ids:[ID!]!){nodes(ids:$ids){...onComment{lastEditedAteditor{__typenamelogin}}}}"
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


def _answer(call: Call) -> Reply:
    """As on GitHub, errors come with status 200."""
    ids = call.fields.get("variables", {}).get("ids")
    if "".join(call.text("query").split()) != _QUERY or not isinstance(ids, list):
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
