"""JSON Schemas that an agent supplies, kept to those that cannot stall a worker."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.exceptions import ValidationError, best_match
from pydantic import JsonValue
from referencing import Registry

Schema = dict[str, Any]

MAX_DEPTH = 16
MAX_VALUES = 1000
# Checking costs at most (parts of the schema) x (values in the answer), so both are bounded.
MAX_PARTS = 200
MAX_CHECKS = 20_000
MAX_BYTES = 32_000

_ONE = ("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else")
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAPS = ("properties", "dependentSchemas")
_REFUSED = {
    "pattern": "use enum, minLength or maxLength",
    "patternProperties": "name the properties, or use additionalProperties",
    "unevaluatedProperties": "use additionalProperties",
    "unevaluatedItems": "use items",
    "dependencies": "use dependentRequired or dependentSchemas",
    "$dynamicRef": "use $ref",
    "$recursiveRef": "use $ref",
}


def size(value: object, max_depth: int = MAX_DEPTH, max_values: int = MAX_VALUES) -> int:
    """How many values a JSON value holds. Raises ValueError past the limits."""
    level, count = [value], 0
    for _ in range(max_depth + 1):
        count += len(level)
        if count > max_values:
            raise ValueError(f"holds more than {max_values:,} values")
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return count
    raise ValueError(f"is nested more than {max_depth} levels deep")


def check_schema(schema: Schema) -> None:
    try:
        size(schema, max_depth=2 * MAX_DEPTH)
    except ValueError as error:
        raise ValueError(f"The schema {error}: simplify it.") from None
    try:
        length = len(json.dumps(schema, allow_nan=False, ensure_ascii=False).encode())
    except ValueError:
        raise ValueError("The schema holds NaN, infinity or a broken character: remove it.") from None
    if length > MAX_BYTES:
        raise ValueError(f"The schema is longer than {MAX_BYTES:,} bytes: shorten it.")
    _check_syntax(schema)
    if _count_parts(schema) > MAX_PARTS:
        raise ValueError(
            f"The schema has more than {MAX_PARTS} parts, counting each use of a $ref: simplify it."
        )
    kind = schema.get("type", "object")
    if "object" not in ([kind] if isinstance(kind, str) else kind):
        raise ValueError('The schema must describe an object: set its "type" to "object".')


def violation(schema: Schema, value: JsonValue) -> ValidationError | None:
    """How the value breaks a checked schema. Raises ValueError if it is too large to check."""
    values = size(value)
    if values * sum(_cost(part, values) for part in _parts(schema, schema, ())) > MAX_CHECKS:
        raise ValueError("is too large to check")
    # An empty registry can fetch nothing.
    validator = Draft202012Validator(_one_dialect(schema), registry=Registry())
    error: ValidationError | None = best_match(islice(validator.iter_errors(value), 20))
    return error


def sample(root: Schema, part: Schema | bool | None = None) -> JsonValue:
    """A small value in the schema's shape, though an intricate schema may not accept it."""
    part = root if part is None else part
    if isinstance(part, bool):
        return "text"
    if "const" in part or part.get("enum"):
        given: JsonValue = part["const"] if "const" in part else part["enum"][0]
        return given
    if "$ref" in part:
        return sample(root, _target(root, part["$ref"]))
    branches = part.get("anyOf") or part.get("oneOf") or part.get("allOf")
    if branches and "properties" not in part:
        return sample(root, branches[0])
    kind = part.get("type", "object" if part is root or "properties" in part else "string")
    match kind if isinstance(kind, str) else kind[0]:
        case "object":
            properties = part.get("properties", {})
            return {
                name: sample(root, properties.get(name, True)) for name in part.get("required") or properties
            }
        case "array":
            leading = [sample(root, item) for item in part.get("prefixItems", [])]
            wanted = int(min(part.get("minItems", 1), part.get("maxItems", 3), 3)) - len(leading)
            item = sample(root, part.get("items", True))
            return leading + [item] * (min(wanted, 1) if isinstance(item, list | dict) else wanted)
        case "integer" | "number":
            try:
                return _sample_number(part)
            except OverflowError:  # a bound too large for a float
                return 1
        case "string":
            return "text".ljust(int(min(part.get("minLength", 0), 200)), "x")[
                : int(part.get("maxLength", 200))
            ]
        case "boolean":
            return True
    return None


def _sample_number(part: Schema) -> JsonValue:
    bounds = [
        part[key] for key in ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum") if key in part
    ]
    tries = [
        1,
        part.get("multipleOf", 0),
        *bounds,
        *(bound + step for bound in bounds for step in (1, -1, 0.5)),
    ]
    limits = {key: part[key] for key in part if key.lower().endswith(("type", "imum", "multipleof"))}
    return next(filter(Draft202012Validator(limits).is_valid, [*tries, 0.5]), 1)


def _cost(part: object, values: int) -> float:
    """Roughly the work that one part does on one value, where a plain type check is 1."""
    if not isinstance(part, dict):
        return 1
    listed = [part[key] for key in ("enum", "const", "required", "dependentRequired") if key in part]
    comparisons = size(listed, max_depth=2 * MAX_DEPTH) + (values if part.get("uniqueItems") else 0)
    return 1 + comparisons / 4


def _one_dialect(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if key != "$schema"}


def _check_syntax(schema: Schema) -> None:
    try:
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(formats=()))
    except SchemaError as error:
        raise ValueError(
            f"The schema is not valid JSON Schema 2020-12: "
            f"correct {error.json_path[:100]} ({error.message[:200]})."
        ) from None


def _count_parts(schema: Schema) -> int:
    return sum(1 for _ in islice(_parts(schema, schema, ()), MAX_PARTS + 1))


def _parts(root: Schema, part: object, above: tuple[int, ...]) -> Iterator[object]:
    """Every subschema that checking could reach, once for each way to reach it."""
    yield part
    if not isinstance(part, dict):
        return
    if id(part) in above:
        raise ValueError("The schema refers to itself: write out the levels that you need.")
    if len(above) > MAX_DEPTH:
        raise ValueError(f"The schema is nested more than {MAX_DEPTH} levels deep: flatten it.")
    for keyword in _REFUSED.keys() & part.keys():
        raise ValueError(f"The schema may not use {keyword}: {_REFUSED[keyword]}.")
    if part.get("format") == "regex":
        raise ValueError('The schema may not use the format "regex": remove it.')
    if above and ("$id" in part or "$schema" in part):
        raise ValueError("The schema may have $id and $schema only at its top: remove the others.")
    children = [part[keyword] for keyword in _ONE if keyword in part]
    children += [child for keyword in _LISTS for child in part.get(keyword, ())]
    children += [child for keyword in _MAPS for child in part.get(keyword, {}).values()]
    if "$ref" in part:
        children.append(_target(root, part["$ref"]))
    for child in children:
        yield from _parts(root, child, (*above, id(part)))


def _target(root: Schema, reference: str) -> Schema | bool:
    if reference == "#":
        return root
    match unquote(reference).split("/"):
        case ["#", "$defs" | "definitions" as section, escaped] if reference.startswith("#/"):
            name = escaped.replace("~1", "/").replace("~0", "~")
            target: Schema | bool | None = root.get(section, {}).get(name)
            if target is not None:
                return target
    raise ValueError(
        f"The schema's reference {reference[:100]!r} is remote or unknown: "
        'put it under "$defs" and use "#/$defs/NAME".'
    )
