"""What a 👍 promises, over generated comments. GitHub's own parser is the judge of what a reader sees."""

import random
import re
from collections import Counter
from html.parser import HTMLParser

from cmarkgfm import github_flavored_markdown_to_html
from cmarkgfm.cmark import Options

from tests.support.world import World, gated

LEADS = [""] * 14 + [
    "> ",
    "- ",
    "1. ",
    "# ",
    "  ",
    "    ",
    "\t",
    "@steersman ",
    "**",
    "<b>",
    "<!-- x --> ",
    "\u200b",
]
LINES = [
    *["/pause", "/abort", "/pause why", "/ABORT.", "/steer use x", "/steer see:", "/redo plan", "/status"]
    * 2,
    *["/approve", "/cancel", "/resume", "Some words.", "Type this:", "", "", "", ""] * 2,
    *[
        "```",
        "~~~",
        "<!--",
        "-->",
        "<pre>",
        "</pre>",
        "<div>",
        "</div>",
        "<details>",
        "</details>",
        "`",
        "a<br>/abort",
    ],
    *[
        "<blockquote>",
        "</blockquote>",
        "---",
        "===",
        "-- ",
        "| a |",
        "|---|",
        "a | b\n--|--",
        "a\n:-",
        "> <!--",
        "~~",
        "[",
        "](x)",
        '<img src="x">',
    ],
]
ENDINGS = [
    *["", "", "", " thanks", ", LGTM!", " 👍", " plan", ": a note", " plan: a note", "."],
    *[
        " no",
        " not yet",
        " ship",
        " cancel",
        " 👎",
        " :-1:",
        "?",
        " thanks, but no",
        " if CI passes: go",
        " <note>",
    ],
]
RULE_3 = r"(?:@steersman )?/{verb}(?: plan)?(?: thanks|, LGTM!| 👍|\.)?(?:: .*)?"


class Seen(HTMLParser):
    """The lines outside code, quotations and struck text."""

    def __init__(self, body):
        super().__init__()
        self.text, self.depth = "", Counter()
        self.feed(github_flavored_markdown_to_html(body, Options.CMARK_OPT_UNSAFE))
        self.lines = [line.strip(" \t\u200b") for line in self.text.split("\n")]

    def handle_starttag(self, tag, attributes):
        self.depth[tag] += 1
        self.text += {"br": "\n", "code": "…", "del": "…", "img": "…"}.get(tag, "")

    def handle_endtag(self, tag):
        self.depth[tag] = max(0, self.depth[tag] - 1)

    def handle_data(self, data):
        if not any(self.depth[tag] for tag in ("pre", "code", "blockquote", "del")):
            self.text += data


def comments(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        lines = (rng.choice(LINES) for _ in range(rng.randint(1, 6)))
        ended = (line + rng.choice(ENDINGS) if line in ("/approve", "/cancel") else line for line in lines)
        yield rng.choice(["\n", "\r\n"]).join(rng.choice(LEADS) + line for line in ended)


def posted_at_a_gate(bodies):
    world = World().start(gated("plan"), "build", gated("ship"))
    world.next()
    world.next()
    before = world.state
    for body in bodies:
        world.state = before
        world.effects.clear()
        yield body, world.say(body), world.state


def test_no_comment_gets_a_thumbs_up_while_a_visible_stop_is_ignored():
    checked = 0
    for body, reaction, state in posted_at_a_gate(comments(seed=1, count=3000)):
        for verb, mark in (("pause", state.pause), ("abort", state.abort)):
            shown = any(
                re.match(rf"(?:@steersman )?/{verb}\b(?![|\]])", line, re.I) for line in Seen(body).lines
            )
            assert shown or not mark, body
            if shown and reaction == "+1":
                assert mark, body
                checked += 1
    assert checked > 300


def test_nothing_but_the_strict_forms_ever_approves_or_cancels():
    acted = Counter()
    for body, _, state in posted_at_a_gate(comments(seed=2, count=3000)):
        lines = [line for line in Seen(body).lines if line]
        for verb, done in (("approve", state.run.approved), ("cancel", state.run.cancel)):
            if done:
                acted[verb] += 1
                assert any(re.fullmatch(RULE_3.format(verb=verb), line) for line in lines), body
    assert min(acted["approve"], acted["cancel"]) > 40
