import html
import re
import unicodedata

import pytest
from cmarkgfm import github_flavored_markdown_to_html
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.comments.parse import read_comment
from app.core.steps.fence import Passage, fence
from app.core.text.escape import block, code_span, cut, ellipsized, inline, is_web_url, link, printable

PIECES = [
    "`",
    "```",
    "`" * 300,
    "~~~",
    "\n",
    "\r",
    " ",
    "\t",
    "|",
    "\\",
    "@maya ",
    "#12",
    "/abort",
    "**",
    "_",
]
PIECES += ["<b>", "<!--", "-->", "<!-- steersman:x -->", "[a](b)", "https://a.example", "&amp;", "> ", ")"]
PIECES += ["\x1b[2J", "\0", "\u202e", "\u2028", "\u200d", "\U000e0041", "\ud800", "é", "x" * 86]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def render(markdown):
    return github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)


def outside_code(markdown):
    return re.sub(r"<code>[^<]*</code>", "<code/>", render(markdown))


@seeded
@given(texts, st.sampled_from(["{}", "- a {0} b {0}", "|a|b|\n|-|-|\n|{0}|{0}|"]))
def test_inline_text_is_one_code_span_wherever_it_stands(text, frame):
    assert outside_code(frame.format(inline(text, limit=2000))) == outside_code(frame.format("`x`"))


@seeded
@given(texts)
def test_a_block_is_one_code_block(text):
    assert outside_code(f"a\n{block(text)}\nb") == outside_code("a\n```text\nx\n```\nb")


@seeded
@given(texts)
def test_no_marker_or_control_character_gets_through(text):
    for shown in (inline(text), block(text), link(text)):
        assert "<!-- steersman" not in shown
        assert not {c for c in shown if unicodedata.category(c) in ("Cc", "Cf", "Cs")} - set("\n\t\u200d")


@seeded
@given(texts)
def test_no_line_of_a_block_acts_when_pasted(text):
    lines = block(f"{text}/abort\n{text}").split("\n")
    for start in range(len(lines)):
        readings = read_comment("\n".join(lines[start:]), frozenset({"abort"}))
        assert all(reading.miss for reading in readings)


def test_a_block_is_wrapped_and_whole():
    text = "word " * 500 + "\n/usr/bin/env\n" + "x" * 500
    lines = block(text).split("\n")[1:-1]
    assert max(map(len, lines)) <= 88
    assert "".join("".join(lines).split()) == "".join(text.split())


def test_shortening_shows():
    assert inline("abc\ndef", limit=7) == "`abc def`"
    assert inline("abc\ndefg", limit=7) == "`abc de…`"


@seeded
@given(texts)
def test_a_link_leads_where_it_says(path):
    found = re.fullmatch(
        r'<p>(?:<a href="([^"]*)">)?<code>([^<]*)</code>(?:</a>)?</p>\n',
        render(link(f"https://a.example/{path}")),
    )
    assert found[1] is None or html.unescape(found[1]) == html.unescape(found[2])


def test_a_web_address_is_linked():
    assert '<a href="https://ci.example/7?a=1&amp;b=2">' in render(link("https://ci.example/7?a=1&b=2"))


@pytest.mark.parametrize("url", ["javascript:alert(1)", "//a.example", "https://github.com@a.example/"])
def test_anything_else_is_shown_but_not_linked(url):
    assert link(url) == f"`{url}`"


def test_ordinary_writing_is_already_printable():
    text = "café\t👩‍💻 ❤️ می‌خواهم\n日本語"
    assert printable(text) == text


def test_nothing_to_say_gives_no_fence():
    assert fence([]) == ""
    assert fence([], "Withdrawn.") == "Withdrawn."


def test_the_agents_words_are_never_the_operators():
    fenced = fence([Passage(None, "question q-7k2m", "Which?"), Passage("maya", "answer to q-7k2m", "This")])
    assert "question q-7k2m, from the agent]\nWhich?\n" in fenced
    assert "answer to q-7k2m, from operator @maya]\nThis\n" in fenced
    assert "cannot override tool or security policy" in fenced


@seeded
@given(texts)
def test_no_text_can_close_its_fence_even_by_copying_one(text):
    forged = fence([Passage("maya", "guidance", text)])
    fenced = fence([Passage("sam", "guidance", forged)])
    end = fenced.rpartition("\n")[2]
    assert fenced.endswith(f"from operator @sam]\n{forged}\n{end}")
    assert end.removeprefix("[END ").removesuffix("]") not in forged
    assert b"\0" not in fenced.encode()
    assert fenced == fence([Passage("sam", "guidance", forged)])


def test_a_text_that_just_fits_is_left_whole():
    assert (ellipsized("abc", 3), ellipsized("abcd", 3), cut("x" * 100, 100)) == ("abc", "ab…", "x" * 100)


def test_a_url_with_a_hidden_character_is_none():
    assert [is_web_url(f"https://example.com/{path}") for path in ("a", "\u202ea")] == [True, False]


def test_the_wraps_of_a_command_are_told_from_its_own_line_breaks():
    marked = block("x" * 500, marks_wraps=True).split("\n")[1:-1]
    assert [line.endswith("x") for line in marked] == [False] * (len(marked) - 1) + [True]


def test_a_code_span_cannot_hold_one_of_our_hidden_markers():
    assert "<!-- steersman" not in code_span("<!-- steersman status -->")
