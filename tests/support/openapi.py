"""Checks exchanges and webhook payloads against GitHub's OpenAPI descriptions and GraphQL schema.

Each check returns a list of problems, which is empty when all is well.
"""

import json
import re
import subprocess
from functools import cache

from jsonschema import Draft202012Validator, FormatChecker

from tests.support import npm

# Any call can get these, and the description lists them on few.
ANYWHERE = {301, 307, 401, 403, 404, 429, 500, 502, 503, 504}
FORMATS = FormatChecker(formats=[])


@FORMATS.checks("date-time")
def _is_time(value):
    return not isinstance(value, str) or re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]{8,}(Z|[+-]\d\d:\d\d)", value)


def _to_json_schema(node):
    """OpenAPI 3.0 writes `nullable` where JSON Schema has a null type."""
    if node.get("nullable") is True:
        del node["nullable"]
        return {"if": {"type": "null"}, "else": node}
    return node


@cache
def _description(path):
    description = json.loads(path.read_text(), object_hook=_to_json_schema)
    if path == npm.rest_description():
        # It wants this account to be both a user and an enterprise, which its own example is not.
        account = description["components"]["schemas"]["installation"]["properties"]["account"]["else"]
        account["anyOf"] = account.pop("allOf")
    return description


def _follow(description, node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return description["components"][section][name]


def _against(description, schema, value, where):
    validator = Draft202012Validator(
        {**schema, "components": description["components"]}, format_checker=FORMATS
    )
    return [f"{where} {error.json_path}: {error.message[-200:]}" for error in validator.iter_errors(value)]


def _body(description, node, value, where):
    content = node.get("content", {}).get("application/json")
    if content is None:
        return [] if value is None else [f"{where}: no body is described"]
    return _against(description, content["schema"], value, where)


@cache
def _templates():
    """Paths with fewer variables come first, so /issues/comments wins over /issues/{issue_number}."""
    paths = sorted(_description(npm.rest_description())["paths"], key=lambda path: path.count("{"))
    # A Git reference is the one variable that holds slashes.
    patterns = (
        re.sub(r"\{([^}]+)\}", "([^/]+)", path.replace("git/ref/{ref}", "git/ref/(.+)")) for path in paths
    )
    return list(zip(paths, map(re.compile, patterns), strict=True))


def find_operation(method, path):
    """Returns the described path, its operation and the path's variables, or None."""
    # Redirects lead to /repositories/ID, which is the same API under a name that is not described.
    path = re.sub(r"^/repositories/\d+", "/repos/owner/repo", path)
    for template, pattern in _templates():
        operation = _description(npm.rest_description())["paths"][template].get(method.lower())
        if operation and (match := pattern.fullmatch(path)):
            names = re.findall(r"\{([^}]+)\}", template)
            return template, operation, dict(zip(names, match.groups(), strict=True))
    return None


def _parameters(description, operation, place, given):
    described = [_follow(description, each) for each in operation.get("parameters", [])]
    described = {each["name"]: each for each in described if each["in"] == place}
    found = [
        f"{place} lacks {name}" for name, it in described.items() if it.get("required") and name not in given
    ]
    for name, text in given.items():
        if name not in described:
            found.append(f"{place} parameter {name} is not described")
            continue
        schema = described[name]["schema"]
        typed = schema.get("type") in ("integer", "boolean") and re.fullmatch(r"0|[1-9]\d*|true|false", text)
        found += _against(description, schema, json.loads(text) if typed else text, f"{place} {name}")
    return found


def _request(description, operation, body):
    described = _follow(description, operation.get("requestBody", {}))
    if body in (None, {}) and not described.get("required"):
        return []
    found = _body(description, described, body, "request")
    # GitHub ignores a misspelt field, and so does its schema; we would rather hear of it.
    known = described.get("content", {}).get("application/json", {}).get("schema", {}).get("properties")
    if known and isinstance(body, dict):
        found += [f"request field {name} is not described" for name in body if name not in known]
    return found


def _response(description, operation, status, body):
    # Any GET may be conditional, and the description says so of few.
    if status == 304:
        return [] if body is None else ["a 304 has no body"]
    if described := operation["responses"].get(str(status)):
        described = _follow(description, described)
        if status < 300 or "content" in described:
            return _body(description, described, body, "response")
    elif status not in ANYWHERE:
        return [f"status {status} is not described"]
    return _against(description, {"$ref": "#/components/schemas/basic-error"}, body, "response")


def _graphql(exchange):
    checked = subprocess.run(
        ["node", npm.install(npm.CONTRACT).with_name("check-graphql.mjs")],
        input=json.dumps(
            {**exchange.request, "answer": exchange.response if exchange.status == 200 else None}
        ),
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(checked.stdout)


def problems(exchange):
    """Checks one of `Sandbox.exchanges()`: method, path, query, request body, status and response body."""
    description, name = _description(npm.rest_description()), f"{exchange.method} {exchange.path}"
    if name == "POST /graphql":
        return [f"{name}: {each}" for each in _graphql(exchange)]
    if not (match := find_operation(exchange.method, exchange.path)):
        return [f"{name}: GitHub describes no such operation"]
    _, operation, variables = match
    found = _parameters(description, operation, "path", variables)
    found += _parameters(description, operation, "query", exchange.query)
    found += _request(description, operation, exchange.request)
    found += _response(description, operation, exchange.status, exchange.response)
    return [f"{name}: {each}" for each in found]


def webhook_problems(event, payload):
    description = _description(npm.webhook_description())
    name = f"{event}-{payload.get('action')}".replace("_", "-")
    if name not in description["webhooks"]:
        return [f"GitHub describes no event {name}"]
    return _body(description, description["webhooks"][name]["post"]["requestBody"], payload, name)
