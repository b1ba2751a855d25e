import pytest

from app.core.comments.grammar import with_parts
from app.core.comments.parse import read_comment
from app.core.directives.dispatch import VERBS
from app.core.model.inputs import Reading
from app.core.model.pipeline import Declaration

DECLARATION = Declaration(phases=("plan", "code-review", "docs", "lint", "deploy"))


def parts(body):
    return with_parts(read_comment(body, VERBS)[0], DECLARATION, ("plan", "deploy"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        *(
            (f"/approve{rest}", {})
            for rest in (".", "!", ", thanks", " 👍🏽", " :+1:", " - LGTM. Thank you!")
        ),
        ("/approve `A–3XP9` Plan, looks good", {"request": "a-3xp9", "phases": ("plan",)}),
        ("/approve\na-3xp9", {"request": "a-3xp9"}),
        ("/approve plan : no rush: really\nbye", {"phases": ("plan",), "note": "no rush: really\nbye"}),
        ("/approve thanks\n\ndeploy later", {"note": "deploy later"}),
        ("/cancel:wrong repository", {"note": "wrong repository"}),
        ("/reject plan: too vague", {"phases": ("plan",), "note": "too vague"}),
        ("/reject plan misses the cache", {"phases": ("plan",), "note": "plan misses the cache"}),
        ("/reject docs are missing", {"note": "docs are missing"}),
        ("/reject: deploy is missing", {"note": "deploy is missing"}),
        ("/reject a-3xp9 deploy is missing", {"request": "a-3xp9", "note": "deploy is missing"}),
        *(
            (f"/redo plan{gap}wrong table", {"phases": ("plan",), "note": "wrong table"})
            for gap in (" ", ", ", ":", " - ", "—", ". ", "\n\n")
        ),
        ("/redo plan\n- one\n- two", {"phases": ("plan",), "note": "- one\n- two"}),
        ("/redo docs and plan the rest", {"phases": ("docs",), "note": "and plan the rest"}),
        ("/redo docs and plan", {"phases": ("plan",)}),
        ("/redo docs and plan, both are wrong", {"phases": ("plan",), "note": "both are wrong"}),
        ("/redo docs and plan because of v1", {"phases": ("plan",), "note": "because of v1"}),
        ("/redo docs, plan. Both are wrong", {"phases": ("plan",), "note": "Both are wrong"}),
        ("/redo docs, plan is fine", {"phases": ("docs",), "note": "plan is fine"}),
        *(
            (f"/skip docs{gap}lint", {"phases": ("docs", "lint")})
            for gap in (" ", ",", ", and ", " & ", " / ", " | ", "\n", "\n- ")
        ),
        ("/skip `docs`, `lint`: done by hand", {"phases": ("docs", "lint"), "note": "done by hand"}),
        ("/skip docs, we wrote them", {"phases": ("docs",), "note": "we wrote them"}),
        ("/skip docs. Lint is enough", {"phases": ("docs",), "note": "Lint is enough"}),
        ("/skip docs and lint this time", {"phases": ("docs", "lint"), "note": "this time"}),
        ("/skip docs, please", {"phases": ("docs",), "note": "please"}),
        ("/skip docs, lnit", {"phases": ("docs", "lnit")}),
        ("/answer a-record", {"text": "a-record"}),
        ("/steer + more", {"adds": True, "note": "more"}),
        ("/abort [note]", {}),
    ],
)
def test_a_text_is_split_into_its_parts(body, expected):
    reading = parts(body)
    assert reading == Reading(verb=reading.verb, **expected)


@pytest.mark.parametrize(
    ("body", "miss"),
    [
        *(
            (f"/approve{rest}", "extra_words")
            for rest in (" no", ", but wait", " 👎", " :-1:", ":-1:", " :(", "...", " not yet: later", " -1")
        ),
        ("/approve !plan", "extra_words"),
        ("/approve :-(", "extra_words"),
        ("/approve plan deploy", "extra_words"),
        ("/approve thanks, no", "extra_words"),
        ("/approve LGTM if CI passes", "extra_words"),
        ("/cancel that", "extra_words"),
        ("/skip docs lint is enough", "phase_or_note"),
        ("/skip docs and lint the changes", "phase_or_note"),
        *(
            (body, "placeholder")
            for body in ("/steer <text>", "/redo plan [note]", "/reject a-3xp9 <your reason>")
        ),
        ("/resume e-3xp9 <decision>", "placeholder"),
    ],
)
def test_an_unclear_text_is_a_near_miss(body, miss):
    assert parts(body).miss == miss


@pytest.mark.parametrize("dash", "-‑–—−")
def test_any_dash_matches_in_a_phases_name(dash):
    assert DECLARATION.find(parts(f"/redo code{dash}review").phases[0]) == "code-review"


def test_parts_that_a_form_gave_are_left_alone():
    given = Reading(verb="approve", request="a-3xp9", note="not yet? <note>")
    assert with_parts(given, DECLARATION, ()) == given


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/approve a-3xp9 a-3xp9", {"request": "a-3xp9"}),
        ("/approve a-3xp9: a-2222", {"request": "a-3xp9", "note": "a-2222"}),
        ("/approve: a-2222 was wrong", {"note": "a-2222 was wrong"}),
        ("/abort: all the tests fail", {"note": "all the tests fail"}),
        ("/abort all", {"scope": "unclear", "note": "all"}),
        ("/pause e-3xp9 looks wrong", {"note": "e-3xp9 looks wrong"}),
        ("/pause everything is slow", {"note": "everything is slow"}),
        ("/steer: all of it", {"note": "all of it"}),
        ("/reject plan and docs are wrong", {"phases": ("plan",), "note": "plan and docs are wrong"}),
        ("/redo ,", {}),
        ("/skip docs lint deploy", {"phases": ("docs", "lint", "deploy")}),
        ("/skip docs and zzz", {"phases": ("docs", "zzz")}),
        ("/skip docs, zzz", {"phases": ("docs", "zzz")}),
        ("/skip docs lnit", {"phases": ("docs", "lnit")}),
        ("/skip docs today", {"phases": ("docs",), "note": "today"}),
        ("/skip docs, sorry, no time", {"phases": ("docs",), "note": "sorry, no time"}),
        ("/skip docs and move on", {"phases": ("docs",), "note": "and move on"}),
        ("/skip docs, 👍", {"phases": ("docs",), "note": "👍"}),
        ("/skip docs\nlnit", {"phases": ("docs",), "note": "lnit"}),
    ],
)
def test_a_word_is_an_id_a_phase_or_a_scope_only_where_it_stands_as_one(body, expected):
    reading = parts(body)
    assert reading == Reading(verb=reading.verb, **expected)


@pytest.mark.parametrize("body", ["/approve a-3xp9 a-2222", "/approve " + "thanks " * 50])
def test_an_approval_with_two_ids_or_no_end_is_unclear(body):
    assert parts(body).miss == "extra_words"


@pytest.mark.parametrize(
    ("text", "words"), [("q-7k2m yes", "yes"), ("yes", "yes"), ("q-2222 yes", "q-2222 yes")]
)
def test_the_request_that_a_chat_knows_is_not_replaced_by_a_typed_one(text, words):
    reading = with_parts(Reading(verb="answer", request="q-7k2m", text=text), DECLARATION, ())
    assert (reading.request, reading.text) == ("q-7k2m", words)
