"""Markup that GitHub's parser, or a browser, reads differently from ours."""

import pytest

from tests.support.world import World, gated


def posted(body):
    world = World().start(gated("plan"), "build")
    world.next()
    world.next()
    world.effects.clear()
    return world.say(body), world


@pytest.mark.parametrize(
    "body",
    [
        "<svg>\n/approve",
        "> <select>\n/approve",
        "<table>\n\n/approve",
        "<p>\n</\n/approve",
        "1. [^\n/approve\n]]>",
        "<!-- x --> <del>\n1. </del>\n/approve",
        "> a\n</script>\n# <!X\n/approve",
        "> a\n<b>\n\ta <!--\n\n/approve",
        "a\n:-\n<b>\na <!--\n/approve",
        "[^a b]: x\n<b><pre>\n\n    </pre>\n/approve",
    ],
)
def test_what_github_may_not_show_approves_nothing_and_is_told_why(body):
    reaction, world = posted(body)
    assert (reaction, world.state.run.approved) == ("confused", {})
    assert "`/approve" in world.replies[0]


@pytest.mark.parametrize(
    "body",
    [
        "<![CDATA[\na<br>/abort",
        "<div><!--\n> --!>\n/abort",
        '<div a=b"c>\na<br>/abort',
        "<b> <!--\n/abort\n\t<!--->",
        "<!-- x --> <select>\n\t/abort",
        "> a\n<kbd>\na<br>/abort",
        "a <del>\n# > <!--\n/abort\n<!-- x --> </del>",
        "1. \n    \n\t/abort",
        "[a]:\n/abort\na | b\n--|--",
    ],
)
def test_a_stop_that_only_github_shows_gets_the_comment_to_post(body):
    reaction, world = posted(body)
    assert (reaction, "`/abort`" in world.replies[0]) == ("confused", True)


@pytest.mark.parametrize("above", ["It matches [^a b].", "<svg></svg>", "<table>"])
def test_a_stop_acts_in_spite_of_doubt(above):
    reaction, world = posted(f"{above}\n\n/abort")
    assert (reaction, world.state.flow) == ("+1", "abort")


@pytest.mark.parametrize(
    "above",
    [
        "Fine[^1].\n\n[^1]: I ran it.",
        "It needs `[^a b]`:\n\n```\n[^ </ <svg>\n```",
        '- one\n<details>\n<summary>Log</summary>\n\n```\nboom\n```\n</details>\n\n<img width=5 alt="a b" src="x" />',
        "<table><tr><td>a</td></tr></table>",
        "<!--- a -- b --->\nPress <kbd>x</kbd> if a < b, as in List<String> and <code>c</code>.",
    ],
)
def test_ordinary_markup_raises_no_doubt(above):
    reaction, world = posted(f"{above}\n\n/approve")
    assert (reaction, list(world.state.run.approved)) == ("+1", ["plan"])
