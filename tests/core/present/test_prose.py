"""cmarkgfm, GitHub's own parser, judges what a comment becomes."""

import re
import unicodedata
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import pytest
from cmarkgfm import github_flavored_markdown_to_html
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.comments.parse import read_comment
from app.core.directives.dispatch import VERBS
from app.core.present import prose
from app.core.text.escape import cut
from app.core.text.gist import gist

PLAN = (Path(__file__).parents[2] / "cases/plan.md").read_text()
ROOM = 10**6
SECRET = "zebra"
MARKS = [
    "`",
    "``",
    "```",
    "~~~",
    "*",
    "**",
    "_",
    "__",
    "~",
    "~~",
    "\\",
    "|",
    "[",
    "]",
    "(",
    ")",
    "!",
    "<",
    ">",
]
MARKS += [
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    " ",
    "    ",
    "\t",
    "- ",
    "* ",
    "1. ",
    "7) ",
    "> ",
    "# ",
    "---",
    "===",
]
MARKS += [
    "- [x] ",
    "|a|b|\n|-|:-:|\n",
    ":-:",
    ":",
    '"',
    ".",
    "&",
    "&amp;",
    "&#10;",
    "&#32;",
    "$",
    "\n  ",
    "\n> ",
]
WORDS = [
    SECRET,
    SECRET,
    "x",
    "é",
    "重要",
    "，",
    "1",
    "@",
    "#",
    "@maya",
    "&#64;sam",
    "\\@kim",
    "#12",
    "GH-",
    "GH-7",
]
WORDS += [
    "a/b#3",
    "www.",
    "http:",
    "//",
    "https://a.example/x_y",
    "https://github.com/a/b/issues/1",
    "a@b.example",
]
WORDS += ["/approve", "/abort", "&#47;abort", ":shipit:", "[!NOTE]", "$\\phantom{x}$", "[^1]", "deadbeef1"]
TRICKS = [
    f"<!-- {SECRET} -->",
    "<!--",
    "-->",
    "<!-- steersman:a -->",
    "<details>",
    "</blockquote>",
    "<img src=x>",
]
TRICKS += [f"![{SECRET}](https://a.example/i.png)", f"[x](https://a.example '{SECRET}')", f"[r]: /{SECRET}\n"]
TRICKS += ["[r]", f"](https://a.example/{SECRET})", "](javascript:x)", "```mermaid\n", f"```py {SECRET}\n"]
TRICKS += [
    "<https://a.example>",
    "\u202e",
    "&#x202e;",
    "\u200b",
    "\u200d",
    "\U000e0041",
    "\0",
    "\ud800",
    "> " * 20,
]
texts = st.lists(st.sampled_from(MARKS + WORDS + TRICKS), max_size=25).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=400)

TAGS = {
    "p",
    "br",
    "h3",
    "h4",
    "h5",
    "h6",
    "ul",
    "ol",
    "li",
    "blockquote",
    "pre",
    "code",
    "strong",
    "em",
    "del",
}
TAGS |= {"hr", "a", "table", "thead", "tbody", "tr", "th", "td"}
LIVE_ON_GITHUB = re.compile(r"@\w|#\d|GH-\d|https?://|www\.\w|:shipit:|\[!NOTE|\$\\|deadbeef1", re.ASCII)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.path, self.tags, self.attributes, self.links, self.nodes = [], [], [], [], []
        self.feed(html)
        self.close()
        assert not self.path

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "a":
            self.links.append([dict(attributes)["href"], ""])
        if tag not in ("br", "hr"):
            self.path.append(tag)

    def handle_endtag(self, tag):
        assert tag in ("br", "hr") or self.path.pop() == tag

    def handle_comment(self, data):
        raise AssertionError("a hidden comment")

    def handle_data(self, data):
        self.nodes.append((data, tuple(self.path)))
        if "a" in self.path:
            self.links[-1][1] += data

    @property
    def text(self):
        return "".join(data for data, _ in self.nodes)

    @property
    def live(self):
        return [data for data, path in self.nodes if not {"code", "pre", "a"}.intersection(path)]


def on_github(markdown):
    return Page(
        github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)
    )


def comments(text, room):
    for shown in (prose.to_github(text, room), prose.changes_to_github(text[::2], text, room)):
        assert len(shown.text) <= room
        yield f"ours\n\n{shown.text}\n\nours"


def squeezed(text):
    return "".join(unquote(text).replace("(text)", "").replace("‐", "-").split())


@seeded
@given(texts, st.sampled_from([ROOM, ROOM, 60]))
def test_on_github_the_agents_text_does_nothing_and_stays_apart(text, room):
    for comment in comments(text, room):
        page = on_github(comment)
        assert set(page.tags) <= TAGS
        assert {name for name, _ in page.attributes} <= {"href", "lang", "start", "align"}
        assert ("lang", "mermaid") not in page.attributes
        assert not any(LIVE_ON_GITHUB.search(data) for data in page.live)
        for href, label in page.links:
            assert href == label and href.startswith("http") and "/issues/" not in href
        apart = {"blockquote", "pre"}
        assert [data for data, path in page.nodes if data.strip() and not apart & set(path)] == [
            "ours",
            "ours",
        ]
        assert "<!-- steersman" not in comment


@seeded
@given(texts)
def test_no_line_acts_whether_it_is_copied_from_the_page_or_from_the_source(text):
    for comment in comments(text, ROOM):
        for line in [*comment.split("\n"), *on_github(comment).text.split("\n")]:
            assert all(reading.miss for reading in read_comment(line, VERBS))


@pytest.mark.parametrize("verb", sorted(VERBS))
def test_every_directive_is_marked_as_text(verb):
    assert prose.to_github(f"/{verb} now", ROOM).text == f"> (text) /{verb} now"


@seeded
@given(texts)
def test_no_surface_hides_a_word_or_lets_a_hidden_character_through(text):
    pages = [
        on_github(prose.to_github(text, ROOM).text),
        Page(prose.to_html(text)),
        Page(prose.to_telegram(text, ROOM).text),
    ]
    for page in pages:
        assert squeezed(page.text).count(SECRET) >= text.count(SECRET)
        assert not {c for c in page.text if unicodedata.category(c) in ("Cc", "Cf", "Cs")} - set("\n\t\u200d")


@seeded
@given(texts)
def test_github_and_the_inbox_show_the_same_characters(text):
    assert squeezed(on_github(prose.to_github(text, ROOM).text).text) == squeezed(
        Page(prose.to_html(text)).text
    )


@seeded
@given(texts)
def test_the_inbox_gets_only_known_tags_and_honest_links(text):
    page = Page(prose.to_html(text) + prose.changes_to_html(text[::2], text))
    assert set(page.tags) <= TAGS | {"div", "ins", "span"}
    assert {name for name, _ in page.attributes} <= {"href", "rel", "start", "class"}
    assert all(href == label and href.startswith("http") for href, label in page.links)


@seeded
@given(texts, st.sampled_from([1, 1, 40]), st.sampled_from([4000, 80]))
def test_on_telegram_nothing_can_be_tapped_and_the_message_fits(text, times, room):
    page = Page(prose.to_telegram(text * times, room).text)
    assert set(page.tags) <= {"blockquote", "b", "i", "s", "code", "pre"}
    assert len(page.tags) <= 71 and page.tags.count("blockquote") <= 1
    assert len(page.text.encode("utf-16-le")) <= 2 * room
    assert all(path[0] == "blockquote" for _, path in page.nodes)
    live = "".join(" " if {"code", "pre"} & set(path) else data for data, path in page.nodes)
    assert not re.search(r"(?<!\w)/a|@\w|://|\w\.example", live, re.ASCII)


def test_a_plan_keeps_its_form():
    shown = prose.to_github(PLAN, ROOM)
    assert shown.lines_left_out == 0
    for page in (on_github(shown.text), Page(prose.to_html(PLAN))):
        counts = {
            tag: page.tags.count(tag)
            for tag in ("h3", "h4", "table", "td", "pre", "li", "strong", "em", "del")
        }
        assert counts == {
            "h3": 1,
            "h4": 5,
            "table": 1,
            "td": 9,
            "pre": 2,
            "li": 8,
            "strong": 3,
            "em": 1,
            "del": 1,
        }
        assert [href for href, _ in page.links] == ["https://use-the-index-luke.com/no-offset"]
    assert "(`#42`).\n" in shown.text and "about $2 of the $10 budget" in shown.text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("snake_case, 10:30:15, R&D! a > b", "snake_case, 10:30:15, R&D! a > b"),
        ("- /health returns 200", "- /health returns 200"),
        ("Run `a | b`", "Run `a | b`"),
        ("\\<!-- steersman:a -->", "\\<\\!-- steersman:a -->"),
        ("a <!-- b -->/approve", "(text) a `<!-- b -->`/approve"),
        ("_<b>/approve", "(text) \\_`<b>`/approve"),
        ("List<String>", "List`<String>`"),
        ("![plot](https://a.example/p.png)", "`![plot](https://a.example/p.png)`"),
        ("[the bug](https://github.com/a/b/issues/1)", "the bug (`https://github.com/a/b/issues/1`)"),
        ("**重要**です", "**重要**です"),
        ("a\n\n[x]: /drop-the-table", "a\n>\n> ```text\n> [x]: /drop-the-table\n> ```"),
        ("|a|\n|-|\n|1|and more|", "```text\n> |a|\n> |-|\n> |1|and more|\n> ```"),
    ],
)
def test_what_is_written_for_github(written, shown):
    assert prose.to_github(written, ROOM).text == f"> {shown}"


@pytest.mark.parametrize("draw", [prose.to_github, prose.to_telegram])
def test_an_excerpt_fills_its_room_and_counts_what_is_missing(draw):
    shown = draw("\n".join(f"Line number {n}" for n in range(1000)), 4000)
    assert 3600 < len(shown.text) < 4100
    assert shown.lines_left_out == 1000 - shown.text.count("Line number")
    assert draw("x" * 9000, 4000).lines_left_out == 1


@pytest.mark.parametrize("piece", ["Line @{}\n\n", "- Line @{}\n\n", "- Line @{}\n- a\n\n* b\n\n___\n\n"])
@pytest.mark.parametrize("lacking", [1, 700, 2500])
def test_a_comment_is_cut_only_if_the_whole_does_not_fit_and_then_shows_its_start(piece, lacking):
    text = "".join(map(piece.format, range(400)))
    whole = prose.to_github(text, ROOM)
    assert prose.to_github(text, len(whole.text)) == whole
    assert on_github(whole.text).tags.count("ul") == Page(prose.to_html(text)).tags.count("ul")

    shown = prose.to_github(text, room := len(whole.text) - lacking)
    start = shown.text.removesuffix("…").rstrip(">\n ")
    assert 0.94 * room < len(shown.text) <= room and whole.text.startswith(start)
    assert shown.lines_left_out == sum(line != ">" for line in whole.text[len(start) :].split("\n")[1:])


@pytest.mark.parametrize("piece", ["- a\n", "a\n\n", ">", "*a* ", "|a" * 40 + "\n" + "|-" * 40 + "\n"])
def test_past_the_limits_of_nesting_and_size_the_text_is_shown_as_it_was_written(piece):
    text = piece * (59_000 // len(piece)) + SECRET
    page = Page(prose.to_html(text))
    assert page.text.count("a") == text.count("a") and page.nodes[-1][1][-2:] == ("pre", "code")


def test_a_table_on_telegram_is_labelled_lines():
    html = prose.telegram_html("|File|Risk|\n|-|-|\n|api|**low**|")
    assert html.replace("\u00a0", " ") == "▪ File: api\n    Risk: <b>low</b>"


def test_changes_show_with_a_line_of_context():
    new = PLAN.replace("3. Remove the de-duplication in `orders/export.py`.\n", "").replace(
        "DROP TABLE", "TRUNCATE"
    )
    assert prose.changes_in_words(PLAN, new) == "1 line added, 2 lines removed"
    assert prose.changes_to_github(PLAN, new, ROOM).text.endswith(
        "  ## Files\n\n  -- No longer read by anything.\n- DROP TABLE order_pages;\n+ TRUNCATE order_pages;\n  ```\n````"
    )
    assert "<del>DROP TABLE order_pages;</del><ins>TRUNCATE order_pages;</ins>" in prose.changes_to_html(
        PLAN, new
    )
    assert prose.changes_to_html(PLAN, PLAN) == ""


def test_the_gist_has_no_marks_and_shows_that_there_is_more():
    assert gist(PLAN) == "Stop orders from coming back twice…"
    assert gist("Use **which** `db`?") == "Use which db?"
    assert gist("## Plan\n\n1. Add an index.\n2. Test it.") == "Plan: Add an index…"
    assert gist("# Summary:\nIt works.") == "Summary: It works."
    assert gist("x" * 200, 10) == "x" * 9 + "…"


@seeded
@given(texts, st.integers(60, 200))
def test_a_cut_text_fits_says_so_and_is_not_cut_again(text, limit):
    shown = cut(text, limit)
    assert len(shown) <= limit and cut(shown, limit) == shown
    assert shown == cut(text, ROOM) or shown.endswith(f"longer than {limit} characters.]")


@pytest.mark.parametrize(
    "text",
    ["rm -rf src/*/old/*/tmp", "2*3*4", "key=***, other=***.", "edit __init__.py", "call __exit__()"],
)
def test_stars_and_underscores_inside_a_word_are_shown(text):
    assert prose.to_html(f"**Do** {text}") == f'<div class="prose"><p><strong>Do</strong> {text}</p></div>'


def test_a_word_that_becomes_code_keeps_its_own_bracket():
    assert (
        prose.to_github("Use ${HOME}, $(pwd) (or $PWD).", ROOM).text
        == "> Use `${HOME}`, `$(pwd)` (or `$PWD`)."
    )


def test_a_numbered_list_keeps_its_numbers_and_a_task_its_state_on_every_surface():
    text = "7. [x] seven\n8. [ ] eight"
    assert prose.to_github(text, ROOM).text == "> 7. ☑ seven\n> 8. ☐ eight"
    assert prose.telegram_html(text) == "7. ☑ seven\n8. ☐ eight"
    assert '<ol start="7">' in prose.to_html(text)


def test_struck_words_never_look_as_if_they_stood():
    assert "<strong>" not in prose.to_html("~~do **not** push~~")
    assert prose.telegram_html("# ~~old~~ new") == "<s>old</s><b> new</b>"
    assert prose.telegram_html("~~`rm`~~") == "<code>~~rm~~</code>"
    assert prose.telegram_html("~~old~~ **new**", most_tags=1) == "<s>old</s> new"
    assert prose.telegram_html("~~old~~ new", most_tags=0) == "<pre>~~old~~ new</pre>"


def test_code_keeps_its_language_and_a_bar_in_a_table():
    assert "```py\n" in prose.to_github("```py\nx\n```", ROOM).text
    assert "| `a\\|b` |" in prose.to_github("|h|\n|-|\n|`a\\|b`|", ROOM).text


def test_on_telegram_changes_show_whole_or_not_at_all_and_a_title_cannot_be_tapped():
    assert "new" in prose.changes_to_telegram("old", "new", 100)
    assert (
        prose.changes_to_telegram("old", "new\n" * 100, 100) == prose.changes_to_telegram("a", "a", 100) == ""
    )
    assert [prose.telegram_words(each) for each in ("a < b", "/abort")] == ["a &lt; b", "<code>/abort</code>"]


def test_html_is_shown_as_it_was_written_and_code_outlasts_telegrams_limit_on_tags():
    assert (
        prose.to_html("a ![x](y) <b>")
        == '<div class="prose"><p>a <code>![x](y)</code> <code>&lt;b&gt;</code></p></div>'
    )
    assert prose.telegram_html("```\nrm -rf x\n```", most_tags=0) == "<pre>rm -rf x</pre>"


def test_the_inbox_marks_what_changed():
    assert prose.changes_to_html("a", "b") == '<div class="diff"><del>a</del><ins>b</ins></div>'
