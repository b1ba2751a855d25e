"""The limits on what an agent may ask, and the examples that people are shown."""

import json

import pytest

from app.core.answers import choices, json_schema
from app.core.answers.types import Shape, WrongAnswer, check_shape, example_answer, placeholder, read_answer
from app.core.text.escape import block, printable


def holding(part):
    return Shape(type="object", schema={"properties": {"x": part}, "definitions": {"a/b~": {"const": 7}}})


def nested(levels, wrap, inner):
    return nested(levels - 1, wrap, wrap(inner)) if levels else inner


@pytest.mark.parametrize(
    ("part", "example"),
    [
        ({}, "text"),
        (True, "text"),
        ({"const": "é"}, "é"),
        ({"enum": ["a", "b"]}, "a"),
        ({"$ref": "#/definitions/a~1b~0"}, 7),
        *(
            ({key: [{"type": "boolean"}, {"const": True}][:n]}, True)
            for key, n in (("anyOf", 2), ("oneOf", 1))
        ),
        ({"allOf": [{"type": "null"}]}, None),
        ({"type": ["boolean", "null"]}, True),
        ({"type": "object"}, {}),
        ({"properties": {"a": {}, "b": {}}, "required": ["b", "c"]}, {"b": "text", "c": "text"}),
        ({"type": "array"}, ["text"]),
        ({"type": "array", "maxItems": 0}, []),
        ({"type": "array", "minItems": 3, "prefixItems": [{"const": 0}], "items": {"const": 1}}, [0, 1, 1]),
        ({"type": "string", "maxLength": 2}, "te"),
        ({"type": "number"}, 1),
        ({"type": "integer", "multipleOf": 5}, 5),
        ({"type": "integer", "maximum": -3}, -3),
        ({"type": "integer", "exclusiveMinimum": 10}, 11),
        ({"type": "integer", "exclusiveMaximum": -10}, -11),
        ({"type": "number", "exclusiveMinimum": 2, "exclusiveMaximum": 3}, 2.5),
    ],
)
def test_the_example_for_a_schema_is_small_and_accepted(part, example):
    shape = holding(part)
    check_shape(shape)
    assert example_answer(shape) == json.dumps({"x": example}, ensure_ascii=False)
    assert read_answer(shape, example_answer(shape)) == {"x": example}


@pytest.mark.parametrize(
    ("shape", "complaint"),
    [
        (holding({"format": "regex"}), "regex"),
        (holding({"$id": "https://example.com"}), "only at its top"),
        (holding({"$schema": "https://example.com"}), "only at its top"),
        (holding({"$ref": "#/$defs/missing"}), "remote or unknown"),
        (holding({"enum": list(range(json_schema.MAX_VALUES))}), "values: simplify"),
        (holding({"const": float("nan")}), "NaN"),
        (holding({"description": "x" * json_schema.MAX_BYTES}), "bytes"),
        (holding({"anyOf": [True] * json_schema.MAX_PARTS}), "parts"),
        (holding(nested(json_schema.MAX_DEPTH, lambda part: {"not": part}, {})), "flatten"),
        (Shape(type="choice", options=("a", " ")), "Option 2 is blank"),
        (Shape(type="choice", options=("x" * (choices.MAX_OPTION_LENGTH + 1),)), "too long"),
    ],
)
def test_a_shape_past_a_limit_is_refused_with_the_cause(shape, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_shape(shape)


def test_a_shape_at_the_limits_can_be_answered():
    longest = tuple(f"o{n}".ljust(choices.MAX_OPTION_LENGTH, "x") for n in range(choices.MAX_OPTIONS))
    deepest = holding(nested(json_schema.MAX_DEPTH - 1, lambda part: {"items": part}, {}))
    for shape, text, value in (
        (Shape(type="choice", options=longest), "50", longest[-1]),
        (deepest, "{}", {}),
    ):
        check_shape(shape)
        assert read_answer(shape, text) == value


@pytest.mark.parametrize(
    ("part", "items", "complaint"),
    [
        ({}, json_schema.MAX_VALUES, "values"),
        ({"uniqueItems": True}, 500, "too large to check"),
        ({"items": {"enum": list(range(500))}}, 500, "too large to check"),
    ],
)
def test_an_answer_that_would_be_costly_to_check_is_refused(part, items, complaint):
    assert read_answer(holding({}), json.dumps({"x": list(range(500))}))
    with pytest.raises(WrongAnswer, match=complaint):
        read_answer(holding(part), json.dumps({"x": list(range(items))}))


@pytest.mark.parametrize(
    ("kind", "choices", "blank", "example"),
    [
        ("choice", ("a", "b"), "<1-2>", "1"),
        ("choice", ("a",), "<option>", "1"),
        ("choice", ("2", "1"), "<option>", "option 1"),
        ("multi", ("a", "b", "c"), "<1-3, ...>", "1, 2"),
    ],
)
def test_numbers_are_offered_only_where_they_cannot_be_taken_for_an_option(kind, choices, blank, example):
    shape = Shape(type=kind, options=choices)
    assert (placeholder(shape), example_answer(shape)) == (blank, example)


@pytest.mark.parametrize(("text", "number"), [("1,234,567", 1234567), ("1,5", 1.5), ("`-3`", -3)])
def test_a_number_keeps_its_value_and_its_kind(text, number):
    assert repr(read_answer(Shape(type="number"), text)) == repr(number)


def test_hidden_characters_are_spelled_out_and_a_block_keeps_its_indentation():
    assert printable("a\u202eb\r\nc") == "a\\u202eb\nc"
    assert block("\n  one two\n\tthree\n") == "```text\n  one two\n\tthree\n```"
