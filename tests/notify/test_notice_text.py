"""Whatever people and agents write, a message is one that Telegram takes, and their words stay text."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.core.present import prose
from app.core.text import escape
from app.notify.channels import inert
from app.notify.telegram import markup
from app.notify.telegram.prompts import Press
from sandbox.telegram.messages import Message, write_text

quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)
pieces = st.sampled_from(
    ["<b>", "</pre>", "<!--", "&amp;", "`", "```", "\n", "😀", "@here", "/abort", "_", "\ud800"]
)
texts = st.lists(pieces | st.text(max_size=5), max_size=12).map("".join)


def as_telegram_shows(html):
    message = Message(1, 1, 0)
    write_text(message, {"text": markup.fitted(html), "parse_mode": "HTML"})
    return message


@quick
@given(texts, st.sampled_from([1, 700]))
@example("😀<", 3000)
def test_words_in_a_prompt_or_a_verdict_never_become_live(text, times):
    text *= times
    verdict = f"**Ours** {escape.inline(text, 5000)}\n\n{escape.block(text)}"

    for html in (f"Ours {markup.code(text)}", prose.telegram_html(verdict)):
        shown = as_telegram_shows(html)
        assert shown.live_text.strip("… \n") == "Ours"
        assert shown.links == []


@quick
@given(texts)
def test_words_for_a_channel_hold_no_mention_markup_or_line_end(text):
    assert not re.search(r"[@<>*~`|\[\]\n]|://|(?<!\w)_|_(?!\w)", inert(text, 500))


def test_the_largest_button_fits_telegrams_64_bytes():
    press = Press("choose", 10**12, 10**9, "q-2abcde", 2**50 - 1)

    assert len(press.button("Send").data.encode()) <= 64
    assert Press.read(press.button("Send").data) == press
