"""Issues, arguments and files as people type and save them."""

import html
import re
import subprocess

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steersman import BadInput, Issue
from steersman.cli import COMMANDS, main
from steersman.cli.queue import gh_line
from steersman.runner.pipeline import load
from steersman.text import code_span, plain
from steersman.values import QueueItem

FILE = 'name = "café"\n\n[[phases]]\nname = "plan"\ncommand = """\necho é\necho b\n"""\ngate = true\n'


@pytest.mark.parametrize(
    "typed",
    [
        "acme/api#42",
        " acme/api#42\r\n",
        "`acme/api#42`.",
        "acme/api/issues/42",
        "github.com/acme/api/issues/42",
        "<https://github.com/acme/api/issues/42/>",
        "https://github.com/acme/api/issues/42#issuecomment-7",
        "https://github.com/acme/api/pull/42/files?w=1#diff-9",
        "https://github.com/acme/api/pull/42/commits/1/issues/3",
        "https://git.example.com:8443/acme/api/pull/42",
        "https://api.github.com/repos/acme/api/pulls/42",
    ],
)
def test_an_issue_is_read_as_people_paste_it(typed):
    assert str(Issue(typed)) == "acme/api#42"


@pytest.mark.parametrize(
    "typed",
    ["", "42", "api#42", "acme/api", "acme/api#0", "acme/..#1", "acme/api#4x", "a/b#1 a/b#2", "a/b#٤"],
)
def test_anything_else_is_not_an_issue(typed):
    with pytest.raises(BadInput, match="acme/api#42"):
        Issue(typed)


def test_a_pull_request_must_be_in_the_same_repository():
    issue = Issue("acme/api#42")
    assert {issue.sibling(each) for each in (57, "#57", "https://github.com/Acme/API/pull/57")} == {57}
    with pytest.raises(BadInput, match="not in the repository"):
        issue.sibling("acme/web#57")


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(FILE.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(FILE.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(FILE.replace('"plan"', '" plan " \t').encode(), id="stray spaces"),
    ],
)
def test_a_pipeline_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "p.toml").write_bytes(saved)
    pipeline = load(tmp_path / "p.toml")
    assert (pipeline.name, pipeline.phases) == ("café", [{"name": "plan", "aliases": [], "gate": True}])
    assert pipeline.ways["plan"].arguments == ["/bin/sh", "-ec", "echo é\necho b\n"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (FILE.encode("utf-16"), "Save it as UTF-8"),
        (FILE.encode("cp1252"), "Save it as UTF-8"),
        (FILE.replace('"plan"', "“plan”"), "curly quotes"),
        (FILE.replace("gate =", "gate\xa0="), "no-break"),
        (FILE.replace("gate", "gated"), "Did you mean `gate`"),
        (FILE.replace("true", '"yes"'), "`gate` in phase 1 cannot be 'yes'"),
        (FILE.replace("[[phases]]", "[phases]"), "double brackets"),
        (FILE + "budget = 5\n", "Move it above"),
        (FILE + '[[phases]]\nname = "Plan"\ncommand = "x"', "two phases"),
        (FILE + '[[phases]]\nname = "test"', "`test` needs a command"),
        ("", "no phases"),
        (FILE + '[repositories."acme/api"]', "server's data folder"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_unusable_pipeline_file_names_the_cause(tmp_path, saved, cause):
    (tmp_path / "p.toml").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    with pytest.raises(BadInput, match=f"p.toml: .*{cause}"):
        load(tmp_path / "p.toml")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nxt", "steersman next"),
        ("next", "STEERSMAN_ISSUE"),
        ("next a/b#1 --cost 1", "--finished"),
        ("next a/b#1 --finished 1 --cost nan", "not an amount"),
        ("next a/b#1 --wait soon", "not a length of time"),
        ("next a/b#1 --phases plan --gates paln", "paln"),
        ("wait a/b#1 CI --until tomorrow", "--until 2027"),
        ("ask a/b#1 --type boolean Sure? --default yes", "must be JSON"),
        ("report --cost 1", "inside a command"),
        ("run a/b#1 --file missing.toml", "missing.toml: No such file"),
    ],
)
def test_a_usage_error_has_its_own_code_and_names_the_cause(line, cause, capsys, monkeypatch):
    monkeypatch.delenv("STEERSMAN_ISSUE", raising=False)
    assert main(line.split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("command", ["ask", "wait", "queue"])
def test_a_commands_help_has_one_list_of_options(capsys, command):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert capsys.readouterr().out.count("\noptions:\n") == 1


def test_help_lists_every_command(capsys):
    assert main(["--help"]) == 0
    assert re.findall(r"^  (\w+)", capsys.readouterr().out, re.MULTILINE) == list(COMMANDS)


def test_terminal_escapes_are_shown_and_not_obeyed():
    assert plain("é\x1b[2J\x9b\u202e\r\nb") == r"é\x1b[2J\x9b\u202e b"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"`@a<>[]()*_\\ \n#&|", "``", "<b>", "@maya"]), min_size=1).map("".join))
def test_any_text_is_one_code_span_in_markdown(text):
    page = cmarkgfm.github_flavored_markdown_to_html(f"What: {code_span(text)}")
    shown = re.fullmatch(r"<p>What: <code>([^<]*)</code></p>\n", page)[1]
    assert html.unescape(shown).strip() == plain(text).strip()


def test_a_shell_gives_gh_the_comment_unchanged():
    command = '/answer q-7k2m <it\'s "$HOME" `id` $(id); \\n 5% *>'
    fields = dict.fromkeys(QueueItem.__annotations__, "") | {"notes": []}
    item = QueueItem(fields | {"url": "https://github.com/acme/api/issues/42", "command": command})
    script = f'gh() {{ printf "%s\\n" "$@"; cat; }}; {gh_line(item)}'
    words = subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout.splitlines()
    assert words == ["issue", "comment", item.url, "--body-file", "-", command]
