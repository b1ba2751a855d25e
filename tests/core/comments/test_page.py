import pytest

from app.core.comments import page
from app.core.comments.page import BLOT, lay_out
from app.core.comments.parse import read_comment
from app.core.directives.dispatch import VERBS


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("one *two* three", ["one two three"]),
        ("one\n\n---\n<b>two</b>", ["one", BLOT, "two"]),
        ("one <b>two</b><BR>three", ["one two", "three"]),
        ('![one](a.png) two <img src="a.png">', [f"{BLOT} two {BLOT}"]),
        ("one\n\ntwo <s>three</s> four", ["one", f"two {BLOT} four"]),
        ("one <code>two <s>three</s> four</code> five", [f"one {BLOT} five"]),
        ("<div>one<pre>two</pre>three</div>", ["one", BLOT, "three"]),
        ("| a | b |\n|---|---|\n| c | d |\ne", ["| a | b | ", "| c | d | ", "e"]),
        ("<div>\n \none\n</div>", ["one"]),
        ("<div><!-- one\n\ntwo\n\n<p>three</p>\n\n<p>--> four</p>", [" four"]),
    ],
)
def test_the_lines_are_those_that_a_reader_sees(text, lines):
    assert [line.shown for line in lay_out(text).lines] == lines


@pytest.mark.parametrize("text", ["[one\ntwo](https://example.com)", "a[^n]\n\n[^n]: two"])
def test_a_line_in_a_link_or_a_footnote_is_wrapped(text):
    assert [line.wrapped for line in lay_out(f"{text}\n\nthree").lines[-2:]] == [True, False]


def test_only_the_outermost_quotations_and_code_are_marked():
    laid_out = lay_out(
        "> > one\n\n<blockquote>\n\n> two\n\n</blockquote>\n\n<pre>three</pre>\n\n> <pre>four</pre>\n\n~~five~~"
    )
    quotations, code = (
        [laid_out.text[a:b].strip() for a, b in spans] for spans in (laid_out.quotations, laid_out.code)
    )
    assert quotations == ["> > one", "<blockquote>\n\n> two\n\n</blockquote>", "> <pre>four</pre>"]
    assert code == ["<pre>three</pre>"]


def test_a_comment_that_spans_blocks_hides_no_more_than_itself():
    assert lay_out("a<!-- b -->\n\n<div><!-- one\n\n<p>--> two</p>").text == "a\n\n<div> two</p>"


@pytest.mark.parametrize(
    ("above", "unsure"),
    [
        ("> one\n<center>\n\n", True),
        ("- one\n<center>\n\n", True),
        ("> one\n\n<center>\n\n", False),
        ("> one\n<div>\n\n", False),
        ("> one\n\ntwo\n<center>\n\n", False),
        ("| a |\n|---|\n| b |\n<center>\n\n", True),
        ("> one\n<b>two</b>\n\n", True),
        ("> one <b>two</b>\n\n", False),
        ("> one\n\ntwo\n<b>three</b>\n\n", False),
        ("one <s>two\n\nthree</s>\n\n", True),
        ("# one <s>two\n# three</s>\n\n", True),
        ("one <s>two</s>\n\n", False),
        ("`[^a-z` one\n\n", False),
        ("`code` [^a-z one\n\n", True),
    ],
)
def test_lines_are_unsure_only_below_markup_that_github_may_read_differently(above, unsure):
    assert lay_out(f"{above}/approve").lines[-1].unsure is unsure


@pytest.mark.parametrize(
    ("first", "last", "misses"),
    [
        ("/pause", "/abort", [None, "too_long"]),
        ("/pause", "<!--", [None, "too_long"]),
        ("/pause", "/etc", [None]),
        ("Hello", "<!--", []),
        ("Hello", "/etc /abort", ["too_long"]),
    ],
)
def test_what_is_left_unread_matters_only_if_it_may_hold_or_hide_something(monkeypatch, first, last, misses):
    monkeypatch.setattr(page, "_MOST_EVENTS", 20)
    body = "\n\n".join([first, *"abcdefghij", last])
    assert [each.miss for each in read_comment(body, VERBS)] == misses
