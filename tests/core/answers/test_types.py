import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from app.core.answers.types import (
    Shape,
    WrongAnswer,
    check_shape,
    check_value,
    example_answer,
    placeholder,
    read_answer,
)

TEXT, BOOLEAN, NUMBER, ANY_OBJECT = (Shape(type=kind) for kind in ("text", "boolean", "number", "object"))
CHOICE = Shape(type="choice", options=("Postgres", "Café", "C", "C++", "Not yet."))
SIZES = Shape(type="choice", options=("2", "4", "8"))
MULTI = Shape(type="multi", options=("api", "docs, tests", "salt and pepper", "web"))
OBJECT = Shape(
    type="object",
    schema={
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"port": {"$ref": "#/$defs/port"}, "pattern": {"type": "string", "minLength": 6}},
        "required": ["port", "pattern"],
        "$defs": {"port": {"type": "integer", "minimum": 1024}},
    },
)


@pytest.mark.parametrize(
    ("shape", "text", "value"),
    [
        (TEXT, " Two\nlines. ", "Two\nlines."),
        *((CHOICE, text, "Postgres") for text in ("1", "#1", "1.", "`postgres`", "“POSTGRES”!", "Option 1")),
        (CHOICE, "cafe\u0301", "Café"),
        (CHOICE, "c++", "C++"),
        (CHOICE, "not  yet", "Not yet."),
        (SIZES, "4", "4"),
        (SIZES, '"2"', "2"),
        (SIZES, "option 2", "4"),
        *((MULTI, text, ["api", "web"]) for text in ("4,1", "1 4", "API, and web.", "- api\n- web", "1;4;1")),
        (MULTI, "salt and pepper, docs, tests", ["docs, tests", "salt and pepper"]),
        (BOOLEAN, "Yes!", True),
        (BOOLEAN, "`no`", False),
        (NUMBER, "42.", 42),
        (NUMBER, "−2,5", -2.5),
        (NUMBER, ".5", 0.5),
        (NUMBER, "0,125", 0.125),
        (NUMBER, "1e3", 1000.0),
        (NUMBER, "1\u202f234", 1234),
        (NUMBER, "1,234,567", 1234567),
        (NUMBER, "1,234.5", 1234.5),
        (NUMBER, "1.234,5", 1234.5),
        (ANY_OBJECT, '```json\n{"a": 1}\n```', {"a": 1}),
        (ANY_OBJECT, '`{"a": "“b”"}`', {"a": "“b”"}),
        (ANY_OBJECT, "{“a”: “it’s”}", {"a": "it’s"}),
    ],
)
def test_an_answer_is_read_as_people_type_it(shape, text, value):
    answer = read_answer(shape, text)
    assert (answer, type(answer)) == (value, type(value))
    assert check_value(shape, answer) == value


@pytest.mark.parametrize(
    ("shape", "text", "says"),
    [
        (TEXT, " \u200b", "empty"),
        (CHOICE, "6", "1 to 5"),
        (CHOICE, "postgres but later", "not an option"),
        (SIZES, "2", "more than one"),
        (MULTI, "api, nope", "`nope`"),
        (MULTI, ",", "no option"),
        (Shape(type="multi", options=("a", "b", "a and b")), "a and b", "one option or several"),
        (BOOLEAN, "yes, unless it fails", "`yes` or `no`"),
        (NUMBER, "1,234", "two numbers"),
        *((NUMBER, text, "not a number") for text in ("nan", "inf", "5 or 6", "1,2,3", "5k", "9" * 5000)),
        (NUMBER, "1e999", "between"),
        (ANY_OBJECT, "[1]", "object"),
        (ANY_OBJECT, '{"a": 1} and more', "column 10"),
        (ANY_OBJECT, '{"a": 1, "a": 2}', "twice"),
        (ANY_OBJECT, '{"a": NaN}', "NaN"),
        (ANY_OBJECT, '{"a": "\\ud800"}', "broken character"),
        (ANY_OBJECT, '{"a":' * 30 + "1" + "}" * 30, "nested"),
        (ANY_OBJECT, "[" * 60_000, "nested"),
        (
            Shape(type="object", schema={"uniqueItems": True}),
            str({"a": [0] * 900}).replace("'", '"'),
            "too large",
        ),
        (OBJECT, '{"port": 80, "pattern": "abcdef"}', "port"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_wrong_answer_is_told_why(shape, text, says):
    with pytest.raises(WrongAnswer, match=says):
        read_answer(shape, text)


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        (TEXT, 1),
        (CHOICE, 1),
        (MULTI, "api"),
        (MULTI, [{}]),
        (BOOLEAN, 1),
        (NUMBER, True),
        (NUMBER, float("nan")),
    ],
)
def test_a_typed_value_is_never_coerced(shape, value):
    with pytest.raises(WrongAnswer):
        check_value(shape, value)


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 4} for n in range(6)} | {"d6": {}}


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"type": "choice"}, "needs options"),
        ({"type": "choice", "options": ["a", " A"]}, "1 and 2"),
        ({"type": "multi", "options": [str(n) for n in range(51)]}, "at most 50"),
        ({"options": ["a"]}, "takes no options"),
        ({"schema": {}}, "takes no schema"),
        *(
            ({"type": "object", "schema": schema}, says)
            for schema, says in [
                ({"type": "thing"}, "not valid"),
                ({"type": "array"}, "describe an object"),
                ({"$ref": "https://example.invalid/s"}, "remote"),
                ({"properties": {"a": {"$ref": "#"}}}, "itself"),
                ({"propertyNames": {"pattern": "(a+)+$"}}, "pattern"),
                ({"patternProperties": {"a": {}}}, "patternProperties"),
                ({"$ref": "#/$defs/d0", "$defs": DOUBLING}, "parts"),
            ]
        ),
    ],
)
def test_an_unusable_shape_is_refused_with_its_fix(fields, says):
    with pytest.raises(ValueError, match=says):
        check_shape(Shape(**fields))


@pytest.mark.parametrize("shape", [TEXT, BOOLEAN, NUMBER, ANY_OBJECT, CHOICE, SIZES, MULTI, OBJECT])
def test_the_example_is_a_valid_answer(shape):
    check_shape(shape)
    assert read_answer(shape, example_answer(shape))
    assert placeholder(shape)[0] + placeholder(shape)[-1] == "<>"


def test_a_stored_shape_loads_again():
    assert Shape.model_validate_json(OBJECT.model_dump_json()) == OBJECT


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["choice", "multi"]),
    st.lists(st.text("12a#,.`", min_size=1, max_size=3), min_size=1, max_size=4),
)
def test_the_example_chooses_the_first_option_whatever_the_options_are(kind, options):
    assume(len(set(options)) == len(options))
    shape = Shape(type=kind, options=options)
    check_shape(shape)
    answer = read_answer(shape, example_answer(shape))
    assert (answer if kind == "choice" else answer[0]) == options[0]


@pytest.mark.parametrize(
    ("kind", "value"),
    [("text", " "), ("multi", []), ("multi", "a"), ("multi", ["a", "c"])],
)
def test_a_value_from_a_form_or_a_default_is_held_to_its_type(kind, value):
    with pytest.raises(WrongAnswer):
        check_value(Shape(type=kind, options=("a", "b") if kind == "multi" else ()), value)


@pytest.mark.parametrize(
    ("options", "text", "chosen"),
    [
        (("C", "C!"), "c!", "C!"),
        (("C", "C!"), "`c!`", "C!"),
        (("a-b", "a–b"), "a-b.", "a-b"),
        (("<none>", "some"), "<none>", "<none>"),
        (("red", "green"), '"2"', "green"),
    ],
)
def test_the_closest_spelling_of_an_option_wins(options, text, chosen):
    assert read_answer(Shape(type="choice", options=options), text) == chosen


@pytest.mark.parametrize(
    ("options", "text", "chosen"),
    [
        (("salt", "salt and pepper"), "salt and pepper", ["salt and pepper"]),
        (("salt", "pepper", "salt and pepper"), '"salt and pepper"', ["salt and pepper"]),
        (("10 20", "other"), "10 20", ["10 20"]),
    ],
)
def test_an_option_that_looks_like_several_is_one_if_nothing_else_fits(options, text, chosen):
    assert read_answer(Shape(type="multi", options=options), text) == chosen


def test_numbers_are_offered_only_if_each_means_its_own_option():
    assert [placeholder(Shape(type="choice", options=each)) for each in (("a", "b"), ("a", "1"))] == [
        "<1-2>",
        "<option>",
    ]
