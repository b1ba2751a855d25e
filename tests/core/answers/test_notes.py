import re

import pytest

from app.core.answers.notes import read_response
from app.core.answers.types import Shape, WrongAnswer, check_shape, check_value

BOOLEAN, NUMBER = Shape(type="boolean"), Shape(type="number")
OPTIONS = ("Postgres (Recommended)", "sqlite", "No, neither")
CHOICE, MULTI = (Shape(type=kind, options=OPTIONS) for kind in ("choice", "multi"))
OPEN_CHOICE, OPEN_MULTI = (Shape(type=kind, options=OPTIONS, other=True) for kind in ("choice", "multi"))


@pytest.mark.parametrize(
    ("shape", "text", "value", "note"),
    [
        *(
            (BOOLEAN, f"no{gap}we have clients", False, "we have clients")
            for gap in (", ", ": ", " - ", " — ", "\n")
        ),
        (BOOLEAN, "Yes.\n\nSure, go on", True, "Sure, go on"),
        (BOOLEAN, "👍🏽", True, ""),
        (BOOLEAN, "ｎｏ", False, ""),
        (NUMBER, "１２．５，大约", 12.5, "大约"),
        (CHOICE, "２", "sqlite", ""),
        (CHOICE, "2. SQLite, it is small", "sqlite", "it is small"),
        (OPEN_CHOICE, "1) Postgres (Recommended)", OPTIONS[0], ""),
        (NUMBER, "1,5, as before", 1.5, "as before"),
        (CHOICE, "postgres", OPTIONS[0], ""),
        (CHOICE, "2: it is small", "sqlite", "it is small"),
        (CHOICE, "no, neither, use files", "No, neither", "use files"),
        (MULTI, "1, 2, since both run here", list(OPTIONS[:2]), "since both run here"),
        (Shape(), "no, really\n\nthanks", "no, really\n\nthanks", ""),
        (OPEN_CHOICE, "sqlite, it is small", "sqlite", "it is small"),
        (OPEN_CHOICE, "sqlite for tests only", "sqlite for tests only", ""),
        (OPEN_CHOICE, "duckdb, then sqlite", "duckdb, then sqlite", ""),
        (OPEN_CHOICE, "4 replicas of each", "4 replicas of each", ""),
        (Shape(type="choice", options=("10 jobs", "20 jobs"), other=True), "5", "5", ""),
        (OPEN_MULTI, "2, duckdb", ["sqlite", "duckdb"], ""),
        (OPEN_MULTI, "not postgres, sqlite", ["not postgres, sqlite"], ""),
    ],
)
def test_a_value_is_told_from_its_note(shape, text, value, note):
    assert read_response(shape, text) == (value, note)
    assert check_value(shape, value) == value


@pytest.mark.parametrize(
    ("shape", "text"),
    [
        *(
            (BOOLEAN, text)
            for text in ("no problem", "no problem, go ahead", "no, yes", "yes\nno wait", "no,we do")
        ),
        *((NUMBER, text) for text in ("1，5", "10, 20", "10 - 20", "2\n500", "5, -3", "5 or so")),
        *(
            (CHOICE, text)
            for text in ("1. sqlite", "2, 1", "sqlite, postgres later", "sqlite, or postgres", "duckdb")
        ),
        *((MULTI, text) for text in ("1, sqlit", "1\nsqlit", "1, duckdb")),
        (Shape(), "<value>"),
        (OPEN_CHOICE, "<1-3>"),
        *((OPEN_CHOICE, text) for text in ("4", "0", "option 7", "4: it is small")),
        *((OPEN_MULTI, text) for text in ("4", "1, 4")),
        (Shape(type="choice", options=("2", "4"), other=True), "2"),
    ],
)
def test_what_could_be_meant_otherwise_is_refused(shape, text):
    with pytest.raises(WrongAnswer):
        read_response(shape, text)


@pytest.mark.parametrize(
    ("text", "meanings"), [("10.000", [10000, 10]), ("1,234, roughly", [1234, 1.234]), ("2.500", [2500, 2.5])]
)
def test_an_ambiguous_number_is_told_a_way_to_type_each_meaning(text, meanings):
    with pytest.raises(WrongAnswer) as refusal:
        read_response(NUMBER, text)
    _, *ways = re.findall("`(.*?)`", str(refusal.value))
    assert [read_response(NUMBER, way).value for way in ways] == meanings


def test_only_a_question_with_options_takes_other_words():
    with pytest.raises(ValueError, match='remove "other"'):
        check_shape(Shape(type="boolean", other=True))


@pytest.mark.parametrize(
    ("shape", "text", "value", "note"),
    [
        (BOOLEAN, "yes, <note>", True, ""),
        (BOOLEAN, "yes, mind the index", True, "mind the index"),
        (CHOICE, "1, sqlitefs is no use", OPTIONS[0], "sqlitefs is no use"),
        (CHOICE, "2, sqlite is small", "sqlite", "sqlite is small"),
        (MULTI, "2, Thanks", ["sqlite"], "Thanks"),
        (MULTI, "2: smaller", ["sqlite"], "smaller"),
        (MULTI, "1, 2: sqlite for the tests", list(OPTIONS[:2]), "sqlite for the tests"),
    ],
)
def test_a_note_that_is_no_second_value_is_taken(shape, text, value, note):
    assert read_response(shape, text) == (value, note)


@pytest.mark.parametrize(("shape", "text"), [(CHOICE, "1\n- sqlite too"), (OPEN_CHOICE, ""), (Shape(), " ")])
def test_a_second_value_in_a_list_and_an_empty_answer_are_refused(shape, text):
    with pytest.raises(WrongAnswer):
        read_response(shape, text)
