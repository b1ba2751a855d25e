import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.comments.parse import MOST_DIRECTIVES, read_comment
from app.core.directives.dispatch import VERBS
from app.core.model.inputs import Reading


def read_all(body):
    """Without what any short comment or mention gives, for the rules to judge."""
    return [each for each in read_comment(body, VERBS) if each.miss not in ("bare", "mention")]


def read(body):
    (reading,) = read_all(body) or [None]
    return reading


def acting(body):
    return [(each.verb, each.text) for each in read_all(body) if not each.miss]


@pytest.mark.parametrize(
    "body",
    [
        "\ufeff/steer use x",
        "\u200b/steer\u200b use x",
        "\u202a/steer\u202c use x",
        "\u3000/steer\u2003use x\u00a0",
        "\r\r/steer\ruse x",
        "/steer: use x",
        "/steer:use x",
        "/steer, use x",
        "**/steer** use x",
        "**/steer use x**",
        "_/steer_ use x",
        "\\/steer use x",
        "<!-- template -->\n/steer use x",
        "<!-- a\n\n/abort\n-->\n\n/steer use x",
        "<!-- a --> /steer use x",
        "<!--> /steer use x",
        "/steer use <!-- never -->x",
        "/steer use x\n\n<!-- never closed\nsecret",
        "> ready\n<!-- c -->\n/steer use x",
        "> ```\n> /abort\n\n/steer use x",
        "<blockquote>\n/abort\n</blockquote>\n\n/steer use x",
        '<div class="email-fragment">/steer use x</div>\n<span class="email-hidden-toggle"><a href="#">…</a>'
        '</span><div class="email-hidden-reply" style="display:none">\n/abort</div>',
    ],
)
def test_other_ways_of_typing_a_directive_give_the_clean_result(body):
    assert len(read_all(body)) == 1 and acting(body) == [("steer", "use x")]


@pytest.mark.parametrize(
    "tail",
    [
        "On Mon, Jan 4, 2027 at 9:12 AM steersman[bot] ***@***.***>\nwrote:\n\n> /abort\n>\n",
        "On Mon, Jan 4, 2027 at 9:12 AM steersman[bot] <\nnotifications@github.com> wrote:\n"
        "\n> hi\n\n-- \nMaya",
        "Sent from my iPhone\n\n> On Jan 4, 2027, at 09:12, Sam ***@***.***> wrote:\n> \n> \ufeff\n> /abort",
        "On Jan 4, 2027, at 09:12, Sam ***@***.***> wrote:\n\n\ufeff\nReady.\n\n—\n"
        "Reply to this email directly, view it on GitHub, or unsubscribe.",
        "Am Mo., 4. Jan. 2027 um 09:12 Uhr schrieb steersman[bot] <\n***@***.***>:\n\n> /abort",
        "Get Outlook for iOS<https://aka.ms/o0ukef>\n________________________________\n"
        "From: Sam ***@***.***>\n"
        "Sent: Monday, January 4, 2027 9:12 AM\nTo: acme/api ***@***.***>\n"
        "Subject: Re: [acme/api] Fix (#42)\n\n/abort",
        "From: Sam <s@acme.com>\nSent: Monday\nTo: me\nSubject: [EXTERNAL] Re: [acme/api] Fix\n\n/approve",
        "From: steersman[bot] ***@***.***>\nSent: Monday\nTo: me\nSubject: RE: Fix\n\nPlan\n/approve",
        "보낸 사람: Sam <s@acme.com>\n보낸 날짜: 2027\n제목: Re: [acme/api] Fix\n\n/approve",
        "Am 04.01.2027 09:12 schrieb Sam ***@***.***>:\nGut.\n/approve\n\n—\nReply to this email directly",
        "-----Original Message-----\nFrom: Sam\n\n/abort",
        "Sent from my iPhone",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_quoted_mail_and_signatures_are_not_part_of_the_text(tail, gap):
    assert read(f"/steer use x\nand y{gap}{tail}".replace("\n", "\r\n")).text == "use x\nand y"


@pytest.mark.parametrize(
    "text",
    [
        "follow this:\n\n> never drop a table",
        "follow this\n\nOn Monday Sam wrote:\n> never drop a table",
        "see\n\nOn 4 Jan 2027 at 09:12, Sam wrote:\n> drop it\n\nbut do not",
        "keep `<!-- this -->` in the page",
        "use\n```html\n<!-- this -->\n```",
        "use\n\n    <!-- this -->",
        "use\n```sql\n-- \nselect 1\n```",
        "an arrow <!-- that never closes",
        "one\n--\ntwo",
        "why not postgres?",
        "+ and tests",
        "use x\n-- \nand this is no signature",
        "texts fail\n\nSent from my phone number, they never arrive",
        "parse mails like\nFrom: a@acme.com\nTo: b@acme.com\nSubject: hi\n\nand keep the rest",
        "note\nAuthor: renovate[bot]\nBranch: main\nState: open\n\nand keep the rest",
        "add a route for /cancel",
        "add the routes:\n- /status\n- `/cancel`",
        "add the routes:\n/status\n/login\n/help",
        "never call POST /abort",
        "document this:\n`/abort`",
        "| route | does |\n|---|---|\n| /abort | stops |",
    ],
)
def test_guidance_is_kept_as_typed(text):
    assert read(f"/steer {text}") == Reading(verb="steer", text=text)


@pytest.mark.parametrize(
    ("body", "verb", "miss"),
    [
        ("/aprove", "approve", "typo"),
        ("/resuem now", "resume", "typo"),
        ("/ pause", "pause", "typo"),
        ("／pause", "pause", "typo"),
        ("/abort ?", "abort", "question"),
        ("/abort!?", "abort", "question"),
        ("**/abort**?", "abort", "question"),
        ("/redo plan?", "redo", "question"),
        ("Logs are in\n/pase", "pause", "typo"),
        ("Type:\n\n/approve", "approve", "example"),
        ("These routes:\n/login\n`/api/users`\n/cancel", "cancel", "example"),
        ("**Then:**\n/skip docs", "skip", "example"),
        ("Thanks\n`/pause`", "pause", "inline_code"),
        ("a<br>/abort", "abort", "formatted"),
        ("Mind the <pre> tag\n/abort", "abort", "formatted"),
        ("/hold", "pause", "synonym"),
        ("/continue please", "resume", "synonym"),
        ("'/redo plan'", "redo", "bent"),
        ("「/pause」", "pause", "bent"),
        ("、pause", "pause", "bent"),
        ("\\pause", "pause", "bent"),
        ("//pause", "pause", "bent"),
        ("／ｐａｕｓｅ", "pause", "bent"),
        ("/pause해주세요", "pause", "bent"),
        ("/pause@steersman", "pause", "bent"),
        ("/pause\\nback soon", "pause", "bent"),
        ("Wrong branch\\n/abort", "abort", "bent"),
        ("C:/Program Files/Git/redo plan see a/b", "redo", "bent"),
        ("C:\\msys64\\abort", "abort", "bent"),
        ("I think we should /redo plan", "redo", "line_end"),
        ("Shall we /pause?", "pause", "line_end"),
        ("good /approve a-3xp9 :+1:", "approve", "line_end"),
        ("请/pause", "pause", "line_end"),
        ("That failed. /steer use x", "steer", "new_sentence"),
        ("<details><summary>More</summary>\n\n/abort\n</details>", "abort", "formatted"),
        ("> > ready\n/abort", "abort", "quoted"),
        ("``/redo plan``.", "redo", "inline_code"),
        ("- /abort", "abort", "formatted"),
        ("1. /abort", "abort", "formatted"),
        ("# /abort", "abort", "formatted"),
        ("<details>\n\n/abort\n</details>", "abort", "formatted"),
        ("<script>\n/abort\n</script>", "abort", "formatted"),
        # GitHub shows these as code, or inside the quotation.
        ("a | b\n--|--\n    /approve", "approve", "formatted"),
        ("a\n|---|\n\t/approve", "approve", "formatted"),
        ("a\n:-\n1\n" + " " * 200 + "/approve", "approve", "formatted"),
        ("> <!--\n\n<!-- b -->\n\n/approve", "approve", "formatted"),
        ("> <?php\n> x\n\n/approve", "approve", "formatted"),
    ],
)
def test_a_near_miss_is_named(body, verb, miss):
    reading = read(body)
    assert (reading.verb, reading.miss) == (verb, miss)


@pytest.mark.parametrize(
    "body",
    [
        *(f"/{word}" for word in ("close", "rebase", "review", "test", "label", "assign", "reopen")),
        *(f"/{word}" for word in ("lgtm", "repo", "ship", "helm", "about", "stats", "undo", "release")),
        *("/repo/x", "/status/page", "/help.md", "/skip-ci", "/pause_all", "/status?x=1", "/redo2"),
        "https://example.com/status",
        "    /abort",
        "\t/abort",
        "~~~\n/abort",
        "~~/abort~~",
        "<pre>\n/abort\n</pre>",
        "<blockquote>\n\n/abort\n\n</blockquote>",
        "1. > /abort",
        "> a\n> /abort",
        "[docs](/help)",
        "[docs]: /help",
        '<a title="\n/abort\n">x</a>',
        "`/pause` is broken",
        '"/pause" is broken',
        "C:/work/app/status is missing",
        "Should we /pause here, or let it finish?",
        "use `/pause`",
        "It fails on GET /status",
    ],
)
def test_what_is_not_ours_is_left_alone(body):
    assert read(body) is None


@pytest.mark.parametrize("lead", ["@Steersman ", "@steersman[bot] ", "@steersman, ", "> hi\n\n@steersman: "])
def test_a_leading_mention_is_reported(lead):
    reading = read(f"{lead}/pause")
    assert (reading.verb, reading.mention, reading.miss) == ("pause", "steersman", None)


@pytest.mark.parametrize(
    "above",
    [
        "Thanks\n",
        "Nice :+1:\n",
        "> To approve, comment:\n\n",
        "The log:\n```\nlog\n```\n",
        "![shot](a.png)\n\n",
        '<img src="a.png">\n',
        "- one\n- two\n",
        "It is in:\n/etc/hosts\n\n",
        "a | b\n--|--\n1 | 2\n  ",
        "a | b\n--|--\n\nSo\n    ",
        "<?php\necho 1;\n?>\n",
        "| a |\n|---|\n| b |\n",
        "<details><summary>More</summary>\n\nlog\n</details>\n",
        "é 🚀 <!-- é\né --> `é`\n",
    ],
)
def test_a_directive_may_open_any_line(above):
    assert acting(f"{above}/resume go ön") == [("resume", "go ön")]


def test_each_directive_gets_the_text_up_to_the_next_and_what_stands_above_it():
    body = "Two things.\n\n> step 3\n> > old\n\n/steer keep it\nwhole\n\n> step 5\n\n/redo plan\n/status\nso\n/pause"
    assert read_all(body) == [
        Reading(verb="steer", text="keep it\nwhole", prose="Two things.", quotation="step 3\n> old"),
        Reading(verb="redo", text="plan", quotation="step 5"),
        Reading(verb="status"),
        Reading(verb="pause", prose="so"),
    ]


def test_a_quotation_that_guidance_leads_up_to_stays_with_it():
    assert acting("/steer follow:\n> no drops\n\n/pause") == [("steer", "follow:\n> no drops"), ("pause", "")]


def test_a_colon_makes_examples_of_all_the_lines_right_after_it_but_never_of_a_stop():
    readings = read_all("You can type:\n/approve\n\n/pause\n/cancel\nI choose\n/resume")
    assert [each.miss for each in readings] == ["example", None, "example", None]


@pytest.mark.parametrize(
    ("body", "verb"),
    [("/steer use x /pause", "pause"), ("/redo plan and /resume", "resume"), ("/steer x\\n/abort", "abort")],
)
def test_a_second_directive_on_a_line_is_a_near_miss(body, verb):
    first, second = read_all(body)
    assert (first.miss, second.verb) == (None, verb) and second.miss


def test_past_the_limit_a_comment_fails_and_keeps_its_stops():
    readings = read_all("/steer x\n" * 500 + "/abort\n" * 500)
    assert [(each.verb, each.miss) for each in readings[MOST_DIRECTIVES:]] == [
        ("", "too_many"),
        ("abort", None),
    ]


def test_what_cannot_be_read_to_its_end_says_so():
    table = "|a" * 400 + "\n" + "|-" * 400 + "\n" + "x\n" * 400
    assert [each.miss for each in read_all(f"/pause\n\n{table}\n/abort")] == [None, "too_long"]
    assert read_all(table) == []


PIECES = ["/abort", "/steer ", "\n", "\n\n", "\r", " ", "    ", "> ", "`", "```", "<!--", "-->", "<pre>"]
PIECES += ["</pre>", "</blockquote>", "*", "- ", "x", "@a ", "\0", "\ud800", "[", "](", ")", "\\", "-- \n"]
comments = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(comments)
def test_nothing_is_read_once_it_is_quoted_or_fenced(body):
    lines = body.replace("\r", "\n").split("\n")
    assert read_all("\n".join(f"> {line}" for line in lines)) == []
    assert read_all(f"~~~\n{body}\n~~~") == []


@settings(derandomize=True, deadline=None, max_examples=400)
@given(comments)
def test_nothing_under_a_directive_changes_it(body):
    reading = read_all(f"/pause\n{body}")[0]
    assert (reading.verb, reading.miss) == ("pause", None)


@pytest.mark.parametrize(
    ("body", "verb", "text", "mention"),
    [
        ('/steer"use x"', "steer", "use x", None),
        ("、steer“use x”", "steer", "use x", None),
        ("\"/steer use 'x' here\"", "steer", "use 'x' here", None),
        ('"/steer use x', "steer", "use x", None),
        ('"/pause!"', "pause", "", None),
        (f"\\steer {'x' * 300}", "steer", "x" * 300, None),
        ("@Steersman `/pause`", "pause", "", "steersman"),
        ("`@steersman /pause`", "pause", "", "steersman"),
        ("See /etc and GET /status, so /pause", "pause", "", None),
        ("Wrong branch, please /redo plan with the index", "redo", "plan with the index", None),
        ("We should /redo plan.", "redo", "plan", None),
        ("We should /resume all", "resume", "all", None),
        ("We should /approve please", "approve", "", None),
        ("- /redo plan with the index", "redo", "plan with the index", None),
        ("／aprove", "approve", "", None),
    ],
)
def test_a_near_miss_keeps_the_words_and_the_mention_for_its_hint(body, verb, text, mention):
    reading = read(body)
    assert (reading.verb, reading.text, reading.mention, bool(reading.miss)) == (verb, text, mention, True)


@pytest.mark.parametrize(
    "body",
    [
        *(
            '"/puase"',
            "`/hold`",
            "`/login`",
            "That failed. /puase",
            "We should /hold",
            "We should /abort all",
        ),
        *("We should /pause it", "It failed, /pause came too late", "/ puase", "> ready\n/puase", "- /puase"),
        *("- `/pause`", "a<br>`/pause`", "> so I said /pause", "> `/pause`"),
    ],
)
def test_what_misses_in_two_ways_or_is_only_mentioned_is_talk(body):
    assert read(body) is None


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Routes:\n/status", [("status", None)]),
        ("`/status`", [("status", "inline_code")]),
        ("/steer add:\n/status\n/pause", [("steer", None), ("pause", None)]),
        ("/steer add\na route for /cancel", [("steer", None)]),
        ("/pause why?", [("pause", None)]),
        ("/steer postgres?", [("steer", None)]),
        ("@steersman **/pause**?", [("pause", "question")]),
        ("Sent from my iPhone\n/pause", [("pause", None)]),
        ("\n/pause", [("pause", None)]),
        ("/pause\n" * MOST_DIRECTIVES + "/puase", [("pause", None)] * MOST_DIRECTIVES + [("", "too_many")]),
    ],
)
def test_what_a_line_means_depends_on_its_verb_and_its_neighbours(body, expected):
    assert [(each.verb, each.miss) for each in read_all(body)] == expected


@pytest.mark.parametrize(
    ("body", "text", "quotation"),
    [
        ("/redo plan\n> one\n\n> two\n\n/pause", "plan", "one\n\ntwo"),
        ("/redo plan\n> one\n\nand so\n\n> two\n\n/pause", "plan\n> one\n\nand so", "two"),
        ("/redo plan\n> one\n\nand so\n/pause", "plan\n> one\n\nand so", ""),
        ("/steer\n> one\n\n/pause", "> one", ""),
        ("/abort\n> one\n\n/pause", "", "one"),
        ("/redo plan\n\n<blockquote>\none\n</blockquote>\n\n/pause", "plan", "one"),
    ],
)
def test_only_the_quotations_right_above_a_directive_are_its_own(body, text, quotation):
    first, second = read_all(body)
    assert (first.text, second.quotation) == (text, quotation)


@pytest.mark.parametrize(
    "text",
    [
        "log\n\nOn 4 Jan 2027 at 09:12, Sam wrote this\n> drop it",
        "log\n\nThe error at 09:12:\n> drop it",
        "log\n\nWrite to sam@acme.com:\n> drop it",
        "use\n```\n-----Original Message-----\n```\nas the mark",
        "use\n```\nSent from my iPhone",
        "use\n```\nOn 4 Jan 2027 at 09:12, Sam wrote:\n```\n> drop it",
        "use\n<pre>\n-----Original Message-----\n</pre>\nas the mark",
    ],
)
def test_words_and_code_that_only_resemble_a_mail_stay(text):
    assert read(f"/steer {text}").text == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<div class="email-fragment">/steer use x</div>', "use x"),
        ('/steer use x <span class="email-hidden-toggle">…</span>', "use x"),
        ("/steer use x\n-- \nMaya\n\nOn 4 Jan 2027 at 09:12, Sam wrote:\n> hi", "use x"),
        ("/steer use\n```\nx\n```\n\nSent from my iPhone", "use\n```\nx\n```"),
        ("/steer use\n> x\n\n-- \nMaya\n\nOn 4 Jan 2027 at 09:12, Sam wrote:\n> hi", "use\n> x"),
    ],
)
def test_what_a_mail_adds_goes_even_below_the_persons_own_code_or_quotation(body, text):
    assert read(body).text == text


@pytest.mark.parametrize(
    ("body", "guesses"),
    [
        ("@Sam stop\n@sam wait", [("pause", "sam")]),
        ("Please stop, @steersman", [("pause", "steersman")]),
        ("@steersman puase", [("", "steersman")]),
        ("@steersman hold", [("pause", "steersman")]),
        ("@steersman stop the build", [("pause", "steersman")]),
        ("stop the build", [("", None)]),
        ("> @steersman stop", []),
        ("stop " * 200, []),
    ],
)
def test_a_mention_or_a_single_line_gives_one_guess_at_the_verb(body, guesses):
    assert [(each.verb, each.mention) for each in read_comment(body, VERBS)] == guesses
