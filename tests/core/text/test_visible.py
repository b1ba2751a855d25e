import random
import re
from html import unescape

import cmarkgfm
import pytest

from app.core.text.visible import at_a_glance, visible

TAGGED = "".join(chr(0xE0000 + ord(letter)) for letter in "SECRET")
HIDING = [
    "<!-- SECRET -->",
    "a <!-- SECRET --> b",
    "<!--\n\nSECRET\n\n-->",
    "<div><!-- a -- > SECRET --></div>",
    "<div>\n<!--\n\nSECRET\n\n<div>--></div>",
    "![SECRET](https://example.com/a.png)",
    '<img alt="SECRET" src="a.png">',
    '<p title="a > SECRET">b</p>',
    '[a](https://example.com "SECRET")',
    "[](https://example.com/SECRET)",
    "[a](<SECRET words>)",
    "[SECRET]: https://example.com",
    "[//]: # (SECRET words)",
    "[^unused]: SECRET words",
    "[^unused]: </div> SECRET",
    '<!-- <sup class="footnote-reference"><a href="#x" -->\n\n[^x]: SECRET',
    "a[^twice]\n\n[^twice]: b\n\n[^twice]: SECRET",
    '<pre lang="mermaid">graph TD\n%% SECRET</pre>',
    "$<!-- SECRET -->$",
    "$<!-- a$ SECRET -->",
    "$![SECRET](a.png)$",
    "$![a$ SECRET](a.png)",
    '$[a](b "SECRET")$',
    '$a<b title="<1 SECRET">$',
    "| a |\n|---|\n| b | SECRET |",
    "```python SECRET\nb\n```",
    "```mermaid\ngraph TD\n%% SECRET\n```",
    "$\\phantom{SECRET}$",
    "<SECRET words>",
    "<?SECRET?>",
    "<![CDATA[ SECRET ]]>",
    "<svg><text>SECRET</text></svg>",
    "<video>SECRET</video>",
    """<a title='href="https://example.com/SECRET"'>a</a>""",
    '<a data-href="https://example.com/SECRET" href="https://example.com">a</a>',
    "a<sub><sup><sub>SECRET</sub></sup></sub>",
]
PLAIN = [
    "Orders come back twice.",
    "- one\n- two",
    "```\nx = 1\n```",
    "> quoted",
    "# Heading",
    "`<b>` &amp; *so*",
]


@pytest.mark.parametrize("hiding", HIDING)
def test_what_github_hides_is_left_out_and_the_rest_stays(hiding):
    seen = visible(text := f"before\n\n{hiding}\n\nafter")

    assert "secret" not in "".join((seen, *at_a_glance(text))).lower()
    assert seen.startswith("before")
    assert seen.endswith("after")


@pytest.mark.parametrize("text", [f"a{TAGGED}b", "a\u200b\u202eb", "a&#x200b;&#xE0053;b", f"`a{TAGGED}b`"])
def test_invisible_characters_are_not_even_spelled_out(text):
    assert visible(text).strip("`") == "ab"


@pytest.mark.parametrize(
    "text",
    [
        "Orders come back twice.\nSince Monday, for $5 or $10.",
        "## Steps\n\n1. Call `GET /orders?a=1&b=<id>`\n2. See **two**\n   - nested\n\nDone",
        "```python\ndef f():\n\n    return '<!-- kept -->'\n```",
        "- [ ] open\n- [x] done",
        "> quoted\n> twice\n\nreply 👩‍👩‍👧 می‌خواهم",
        "The <script> tag breaks the page",
        "https://example.com/a_b",
        "It fails for $a<b$",
    ],
)
def test_an_ordinary_issue_comes_through_as_it_was_typed(text):
    assert visible(text) == visible(text.replace("\n", "\r\n")) == text


def test_links_tables_and_folded_logs_stay_useful():
    text = "[docs](https://example.com/d)\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n"
    text += "<details><summary>Log</summary>\n\nboom\n</details>"

    assert visible(text) == "docs (https://example.com/d)\n\n| a | b |\n| 1 | 2 |\n\nLog\n\nboom"


def test_folded_sections_and_addresses_are_kept_apart_from_what_is_in_view():
    text = "See [docs](https://example.com/d 'SECRET') or https://example.com/e\n\n<details>\n<summary>Log</summary>"
    text += "\n\n```\nboom\n```\n| a |\n|-|\n\n</details>\n\n<details open><summary>Steps</summary>Run it</details>"

    assert at_a_glance(text) == (
        "See docs [link 1] or https://example.com/e\n\nLog\n\n[folded section 1]\n\nSteps\n\nRun it",
        "[link 1] https://example.com/d\n\n[folded section 1]\n\n```\nboom\n```\n\n| a |",
    )


@pytest.mark.parametrize(
    "text",
    [
        "<details>FOLDED",
        "<DETAILS title='open'>\n\nFOLDED",
        "<details open name=a>b</details><details open name=a>FOLDED</details>",
        "<details><summary>a</summary><summary>FOLDED</summary></details>",
        "<details><div><summary>FOLDED</summary></div></details>",
        "<details><summary><details>FOLDED</details></summary></details>",
        "<details><details open>a</details>FOLDED</details>",
        "<details open><details>FOLDED</details></details>",
        "<details><table><tr><td></details>FOLDED",
        "<details>\n\n| a |\n|-|\n| </details> |\n\nFOLDED",
        "<details>\n\n`</details>` <!-- </details> --> FOLDED",
        "<pre><details>FOLDED</details></pre>",
        "[a](https://example.com/#FOLDED)",
        "<a href=https://example.com/FOLDED>https://example.com</a>",
    ],
)
def test_nothing_that_needs_a_click_passes_for_being_in_view(text):
    in_view, tucked_away = at_a_glance(f"before\n\n{text}")

    assert ("FOLDED" in in_view, "FOLDED" in tucked_away) == (False, True)


def test_a_footnote_that_is_used_stays_and_so_does_a_dollar_sign_in_a_link():
    seen = visible("[`$HOME`](https://example.com/$a)[^Note]\n\n[^note]: Since Monday.")

    assert seen.startswith("`$HOME` (https://example.com/$a)")
    assert seen.endswith("Since Monday.")


def test_in_any_mixture_a_word_is_kept_only_if_githubs_own_parser_shows_it():
    chance = random.Random(15)
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    for _ in range(500):
        text = "".join(chance.choice(HIDING + PLAIN) + chance.choice(["\n", "\n\n", " "]) for _ in range(5))
        html = cmarkgfm.github_flavored_markdown_to_html(text, options)
        shown = unescape(re.sub(r"""(?s)<!--.*?-->|<(?:[^>"]|"[^"]*")*>""", "", html))

        assert visible(text).count("SECRET") <= shown.count("SECRET"), text


def test_too_much_formatting_is_cut_and_says_so():
    assert visible("*a* " * 16_000).endswith("too much formatting to be read.]")


@pytest.mark.parametrize(
    "markdown",
    [
        "<svg><svg></svg>SECRET</svg>after",
        "<svg><b></b></i>SECRET</svg>after",
        "</svg>after",
        "```MERMAID\nSECRET\n```\nafter",
        f"[after](https://example.com/{'SECRET' * 50})",
    ],
)
def test_what_is_hidden_ends_where_its_own_element_does(markdown):
    assert ("SECRET" in visible(markdown), "after" in visible(markdown)) == (False, True)


@pytest.mark.parametrize(
    "markdown",
    [
        "3. one\n4. two\n   - inner\n   - other\n5. three\n\nafter",
        "before\n\n> quoted\n\nafter",
        "before\n\n`````py\n````\n`\n`````\n\nbetween\n\n```\nplain\n```\n\nafter",
        "| a | b |\n| c | d |",
    ],
)
def test_simple_markdown_comes_back_as_it_was(markdown):
    assert visible(markdown) == markdown


@pytest.mark.parametrize(
    ("markdown", "seen"),
    [
        ("- one\n\n- two", "- one\n\n- two"),
        ("one<br>two<hr>three", "one\ntwo\n\nthree"),
        ("![alt](a.png)", "[image]"),
        ("<https://example.com>", "https://example.com"),
        ("<a HREF='https://example.com'>here</a>", "here (https://example.com)"),
        ("<pre>never closed", "```\nnever closed\n```"),
        ("<div>one<pre>two</pre>three</div>", "one\n\n```\ntwo\n```\n\nthree"),
        ("<sub><sub>small</sub></sub>", "small"),
        ("<span>50%</span>", "50%"),
        ("| a | b |\n|---|---|\n| c | d |", "| a | b |\n| c | d |"),
    ],
)
def test_other_markup_is_written_as_what_it_shows(markdown, seen):
    assert visible(markdown) == seen


@pytest.mark.parametrize(
    "markdown",
    [
        "<details>words<summary>FOLDED</summary></details>after",
        "<details><b></b><summary>FOLDED</summary></details>after",
        "<details><summary>a</summary><summary>FOLDED</summary></details>after",
        "<details><p>FOLDED</details>after",
        "<details><summary>a</details><details>FOLDED</details>after",
        "<details>first</details><details><table></details>FOLDED</table></details>after",
        "<details><object></object>FOLDED</details>after",
    ],
)
def test_only_a_summary_that_opens_its_fold_is_in_view(markdown):
    in_view, tucked_away = at_a_glance(markdown)
    assert ("FOLDED" in in_view, "after" in in_view) == (False, True)
    assert "FOLDED" in tucked_away.split("[folded section")[-1]
