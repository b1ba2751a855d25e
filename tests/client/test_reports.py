"""A finished step is never lost to its report, and a failed one says why."""

import json

import pytest

from steersman.cli.options import Parser
from steersman.errors import BadInput, Parked
from tests.support.waiting import eventually

MARK = "[Cut here. The whole text has {:,} characters.]"


def gated(shell, command):
    table = f"[[phases]]\nname = 'plan'\ngate = true\ncommand = {json.dumps(command)}"
    (shell.folder / "steersman.toml").write_text(table)


def summary_at_the_gate(stack, issue):
    assert [item["kind"] for item in issue.queue] == ["gate"]
    return stack.steering.find_named(issue.repository, issue.number).state().run.finished["plan"].summary


WRITE = """printf '{"evidence": {"summary": "%s"}}' "$(cat plan)" > "$STEERSMAN_REPORT_FILE" """
ARGUMENT = 'steersman report --summary "$(cat plan)"'
FILE = "steersman report --summary-file - < plan"


@pytest.mark.parametrize(
    ("command", "plan", "shown"),
    [
        (WRITE, b"caf\xe9\n\tsecond line", "caf\ufffd\n\tsecond line"),
        (WRITE, b"half an emoji: \\ud83d", "half an emoji: \ufffd"),
        (WRITE, b" ", None),
        (ARGUMENT, b"caf\xe9", "caf\ufffd"),
        (ARGUMENT, b"---\ntitle\n---", "---\ntitle\n---"),
        (FILE, b"\xef\xbb\xbfcaf\xe9\r\nuses hunter2!", "caf\ufffd\nuses ${DB_PASSWORD}"),
    ],
)
def test_any_summary_reaches_the_gate(shell, stack, issue, command, plan, shown):
    (shell.folder / "plan").write_bytes(plan)
    gated(shell, command)
    shell("run", issue, "--no-wait", code=10, DB_PASSWORD="hunter2!")
    assert summary_at_the_gate(stack, issue) == shown


@pytest.mark.parametrize("command", [WRITE, FILE])
def test_a_huge_summary_is_cut_with_a_mark(shell, stack, issue, command):
    (shell.folder / "plan").write_text("😀" * 1_000_000)
    gated(shell, command)
    shell("run", issue, "--no-wait", code=10)
    summary = summary_at_the_gate(stack, issue)
    assert len(summary) == 60_000 and summary.endswith("😀\n\n" + MARK.format(1_000_000))


def test_the_library_cuts_and_mends_a_summary(client, stack, issue):
    run = client.run(issue.name, [{"name": "plan", "gate": True}], wait=False)
    run.next_step().report(evidence={"summary": "\udce9" + "x" * 2_000_000})
    with pytest.raises(Parked):
        run.next_step()
    summary = summary_at_the_gate(stack, issue)
    assert summary.startswith("\ufffdxxx") and summary.endswith(MARK.format(2_000_001))


@pytest.mark.parametrize(
    ("summary", "begins"),
    [
        (b"caf\xe9", "caf\ufffd"),
        (rb"\ud83d \\ud83d \ud83d\ude00", "\ufffd \\ud83d 😀"),
        (b"x" * 70_000, "xxx"),
    ],
    ids=["byte", "surrogate", "long"],
)
def test_the_api_refuses_no_summary(stack, issue, summary, begins):
    issue.start_run(phases=[{"name": "plan", "gate": True}])
    issue.transition()
    path = f"/v1/repos/{issue.repository}/issues/{issue.number}/transition"
    body = b'{"finished": 1, "evidence": {"summary": "%s"}}' % summary
    assert stack.send("POST", path, body, {"Authorization": f"Bearer {stack.token}"}).status == 200
    stored = summary_at_the_gate(stack, issue)
    assert stored.startswith(begins) and len(stored) <= 60_000


def parsed(*words):
    parser = Parser("ask")
    parser.add_argument("question")
    parser.add_argument("--option", action="append")
    return parser.read(["a/b#1", *words])


@pytest.mark.parametrize(
    "text", ["-", "-5", "---", "--force?", "- item", "-bash: no such file", "--option or not"]
)
def test_text_that_opens_with_a_dash_is_text(text):
    given = parsed(text, "--option", text)
    assert (given.question, given.option) == (text, [text])


def test_only_a_lone_word_is_taken_for_an_option():
    given = parsed("--option", "--force", "--option", "--", "--", "--help")
    assert (given.question, given.option) == ("--help", ["--force", "--"])
    with pytest.raises(BadInput, match="unrecognized arguments: --optoin"):
        parsed("Which?", "--optoin")


FAILS = """
steersman report --cost 0.6 --summary "Could not log in with $MY_TOKEN"
echo "Credit balance is too low for $MY_TOKEN" >&2; exit 3
"""


def test_a_failure_says_why_and_keeps_its_output_off_the_issue(shell, issue):
    shell.pipeline(plan=FAILS)
    shell("run", issue, "--no-wait", code=10, MY_TOKEN="s3cret-value", XDG_STATE_HOME="a")
    assert "attempt 1" in issue.next_reply()
    issue.comment("/resume")
    shell("run", issue, "--no-wait", code=10, MY_TOKEN="s3cret-value", XDG_STATE_HOME="b")
    posted = issue.next_reply().replace("\\", "")
    for part in (
        "status 3",
        "attempt 2",
        "1.20",
        "Could not log in with",
        f"steersman logs {issue} --step 1",
    ):
        assert part in posted
    assert "Credit balance" not in posted and "s3cret" not in posted
    assert shell("logs", issue, "--step", 1).out == "Credit balance is too low for ${MY_TOKEN}\n" * 2


def test_a_failure_links_to_its_output_where_the_inbox_is_public(shell, new_stack):
    stack = new_stack(STEERSMAN_PUBLIC_URL="https://steersman.example").start()
    issue = stack.add_issue()
    shell.pipeline(plan=FAILS)
    shell("run", issue, "--no-wait", code=10, STEERSMAN_URL=stack.url)
    page = f"https://steersman.example/runs/{issue.repository}/{issue.number}"
    assert f"]({page}?step=1#activity)" in issue.next_reply()


def test_post_output_puts_the_end_of_the_output_on_the_issue(shell, issue):
    shell.pipeline("post_output = true", plan=f"seq 100000; head -c 9000 /dev/zero; echo; sleep 0.2; {FAILS}")
    shell("run", issue, "--no-wait", code=10, MY_TOKEN="s3cret-value")
    assert "Credit balance is too low for ${MY_TOKEN}" in issue.next_reply()


def test_no_summary_or_output_keeps_a_failure_from_being_told(shell, issue):
    (shell.folder / "hidden").write_text("\U000e0041" * 20_000)
    shell.pipeline("post_output = true", plan="cat hidden; steersman report --summary-file hidden; exit 3")
    shell("run", issue, "--no-wait", code=10)
    assert "status 3" in issue.next_reply()


def test_what_a_command_itself_sends_is_masked_too(shell, issue):
    shell.pipeline(plan='steersman escalate "$MY_TOKEN has expired"')
    shell("run", issue, "--no-wait", code=10, MY_TOKEN="s3cret-value")
    assert eventually(lambda: issue.queue)[0]["what"] == "${MY_TOKEN} has expired"


def test_requests_that_differ_only_in_a_secret_stay_apart(shell, issue):
    shell.pipeline(
        plan=f"rm -f answers; for each in ghp_{'a' * 36} ghp_{'b' * 36}; do "
        'steersman flag "Leaked $each"; '
        'steersman ask "Revoke $each?" --type boolean --no-wait >> answers || waits=10; '
        "done; exit ${waits:-0}"
    )
    shell("run", issue, "--no-wait", code=10)
    assert sorted(item["kind"] for item in issue.queue) == ["flag", "flag", "question", "question"]
    assert "ghp_" not in json.dumps(issue.queue) + issue.next_reply() + issue.next_reply()
    for line, answer in zip(shell.read("answers").splitlines(), ("yes", "no"), strict=True):
        assert issue.comment(f"/answer {json.loads(line)['id']} {answer}").reactions == ["+1"]

    shell("run", issue, "--no-wait")
    assert [json.loads(line)["value"] for line in shell.read("answers").splitlines()] == [True, False]


@pytest.mark.parametrize(
    "offered",
    [
        "--option live --option development",
        "--default development",
        """--schema '{"type": "object"}' --default '{"to": ["development"]}'""",
        """--schema '{"type": "object", "description": "now development"}'""",
    ],
)
def test_no_secret_is_offered_as_an_answer(shell, issue, offered):
    shell.pipeline(plan=f"steersman ask Where? {offered} 2> refusal || test $? = 2")
    shell("run", issue, "--no-wait", SECRET_KEY="development")
    assert "cannot hold a secret" in shell.read("refusal") and "${SECRET_KEY}" in shell.read("refusal")
