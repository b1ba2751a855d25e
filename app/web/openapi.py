"""The OpenAPI description, generated from the declared calls and their models."""

import inspect
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from flask import Blueprint, Response, json
from pydantic import BaseModel, Field, TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from app.web.calls import ENDPOINTS, Endpoint
from app.web.problems import CONTENT_TYPE

routes = Blueprint("openapi", __name__)

Json = dict[str, Any]

_VARIABLE = re.compile(r"<(?:\w+:)?(\w+)>")
_PATH_PARAMETERS: dict[str, Json] = {
    "owner": {"type": "string", "examples": ["acme"]},
    "repo": {"type": "string", "examples": ["api"]},
    "number": {"type": "integer", "minimum": 1, "maximum": 2**31 - 1, "examples": [42]},
    "id": {"type": "string", "examples": ["q-7k2m"]},
}
_PROBLEMS = {
    400: "The body is not JSON.",
    401: "The token is missing or unknown.",
    403: "The token does not cover this repository or call.",
    404: "The App is not installed on the repository, or the question is unknown.",
    408: "The body did not arrive in time. Try again.",
    409: "The call does not fit the run as it is now.",
    413: "The body is over 1 MB.",
    422: "A field is wrong or unknown.",
    503: "The store or GitHub cannot be reached. Try again; never carry on without an answer.",
}
_PROBLEM_BODY = create_model(
    "Problem",
    status=int,
    title=str,
    code=(str, Field(description="Stable, for programs.")),
    detail=(str, Field(description="Names the fix, for people.")),
)


class _Schemas(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        # An answer always has every field, those with defaults too, unless one says when it is left out.
        is_always_there = self.mode == "serialization" and not field.get("serialization_exclude_if")
        return is_always_there or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        # Code generators would make a type of each title.
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).lstrip("_")


@routes.get("/v1/openapi.json")
def serve() -> Response:
    return Response(_encoded(), content_type="application/json")


@cache
def _encoded() -> str:
    return json.dumps(describe(), sort_keys=False)


def describe() -> Json:
    types: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
        ("problem", "serialization", TypeAdapter(_PROBLEM_BODY))
    ]
    for endpoint in ENDPOINTS:
        types.append((endpoint.handler.__name__, "serialization", TypeAdapter(endpoint.returns)))
        if endpoint.method != "GET":
            types.append((endpoint.handler.__name__, "validation", TypeAdapter(endpoint.takes)))
    schemas, shared = TypeAdapter.json_schemas(
        types, ref_template="#/components/schemas/{model}", schema_generator=_Schemas
    )
    paths: dict[str, Json] = {}
    for endpoint in ENDPOINTS:
        name = endpoint.handler.__name__
        paths.setdefault(_VARIABLE.sub(r"{\1}", endpoint.path), {})[endpoint.method.lower()] = _operation(
            endpoint, schemas.get((name, "validation")), schemas[name, "serialization"]
        )
    problem = {CONTENT_TYPE: {"schema": schemas["problem", "serialization"]}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Steersman",
            "version": version("steersman-server"),
            "description": "The orchestrator's API. Every call is safe to repeat. "
            "Times are ISO 8601 and durations are seconds.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "responses": {
                f"Problem{status}": {"description": meaning, "content": problem}
                for status, meaning in _PROBLEMS.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, body: Json | None, answer: Json) -> Json:
    in_path = _VARIABLE.findall(endpoint.path)
    statuses = [401, 403, 422, 503]
    statuses += [404] if in_path else []
    statuses += [400, 408, 409, 413] if body else []
    operation = {
        "operationId": endpoint.handler.__name__,
        "summary": inspect.getdoc(endpoint.handler),
        "description": f"A step's token {'may' if endpoint.for_steps else 'may not'} make this call.",
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": _PATH_PARAMETERS[name]}
            for name in in_path
        ]
        + ([] if body else _query(endpoint.takes)),
        "responses": {
            "200": {"description": "The answer.", "content": {"application/json": {"schema": answer}}},
            **{
                str(status): {"$ref": f"#/components/responses/Problem{status}"}
                for status in sorted(statuses)
            },
        },
    }
    if body:
        required = any(field.is_required() for field in endpoint.takes.model_fields.values())
        operation["requestBody"] = {"required": required, "content": {"application/json": {"schema": body}}}
    return operation


def _query(model: type[BaseModel]) -> list[Json]:
    described = model.model_json_schema(schema_generator=_Schemas)
    return [
        {
            "name": name,
            "in": "query",
            "required": name in described.get("required", ()),
            # A query has no null: the parameter is left out instead.
            "schema": next(each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"),
        }
        for name, schema in described["properties"].items()
    ]
