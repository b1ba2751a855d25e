"""Shared channels, through the real Apprise to a listener on loopback."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.notify.owed import View
from app.settings import SettingsError, load_settings
from tests.notify.chat import settled
from tests.support.waiting import eventually

RULES = """
[channels.team]
url = "json://127.0.0.1:{port}/team/s3cret"
repositories = ["Acme/*"]

[channels.api]
url = "json://127.0.0.1:{port}/api/s3cret?rto=60"
repositories = ["acme/api"]

[channels.typo]
url = "slak://s3cret"
repositories = ["elsewhere/*"]
"""
BAD_URL = "A shared channel (slak) is failing: Apprise does not accept its URL."


class Listener(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.posts, self.failing, self.api_answers = [], set(), threading.Event()
        self.api_answers.set()

    def about(self, channel, issue):
        return [post for name, post in self.posts if name == channel and post["title"].endswith(issue.name)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        channel, post = (
            self.path.split("/")[1],
            json.loads(self.rfile.read(int(self.headers["content-length"]))),
        )
        if channel == "api":
            self.server.api_answers.wait(60)
        if not (failing := channel in self.server.failing):
            self.server.posts.append((channel, post))
        self.send_response(500 if failing else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def listener():
    with Listener() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def channelled(own_stack, listener):
    rules = RULES.format(port=listener.server_port)
    with own_stack(rules=rules, STEERSMAN_PUBLIC_URL="https://steer.test") as own:
        own.start().add_repository("acme/api")
        yield own
        assert "s3cret" not in own.log


def escalated(stack, repository=None, reason="Stuck"):
    issue = stack.add_issue(repository)
    issue.transition()
    issue.escalate(reason)
    return issue


@pytest.mark.main_path
def test_a_channel_hears_once_of_its_own_repositories_as_text(channelled, listener):
    outside = escalated(channelled, channelled.add_repository("other/api"))
    issue = escalated(channelled, reason="@everyone <!channel>\n# [pay](http://evil.test) **now** my_file")

    (post,) = eventually(lambda: listener.about("team", issue))

    assert post["title"] == f"Escalation: {issue}"
    assert post["message"].splitlines() == [
        "“＠everyone ‹!channel› ＃ ［pay］(http:∕∕evil.test) ∗∗now∗∗ my_file”",
        "Holds up the discover phase. For maya, noor, sam.",
        f"https://steer.test/runs/{issue.repository}/{issue.number}",
    ]
    settled(channelled)
    channelled.workers[0].stop()
    channelled.start()
    issue.comment("/steer an unrelated change")
    later = escalated(channelled)
    eventually(lambda: listener.about("team", later))
    settled(channelled)
    assert listener.about("team", issue) == [post]
    assert (
        listener.about("api", issue)
        == listener.about("team", outside)
        == listener.about("api", outside)
        == []
    )


def test_a_channel_that_hangs_delays_no_other(channelled, listener):
    listener.api_answers.clear()

    issues = [escalated(channelled, "acme/api") for _ in range(2)]

    eventually(lambda: all(listener.about("team", issue) for issue in issues))
    assert not listener.about("api", issues[0])
    listener.api_answers.set()
    eventually(lambda: all(listener.about("api", issue) for issue in issues))


def test_a_failed_post_is_reported_without_secrets_and_retried(channelled, listener):
    listener.failing.add("team")
    issue = escalated(channelled)
    eventually(lambda: "did not take" in channelled.reach.describe())
    assert channelled.reach.describe() == (
        "Notices reach a shared channel (json). "
        f"A shared channel (json) is failing: the service did not take the notice. {BAD_URL}"
    )

    listener.failing.clear()

    eventually(lambda: listener.about("team", issue))
    eventually(lambda: "did not take" not in channelled.reach.describe())


def test_a_bad_url_is_reported_at_start_up_before_anything_is_sent_to_it(channelled):
    assert f"Notices reach 2 shared channels (json). {BAD_URL}" in channelled.log


def test_doctor_sends_a_test_notice_to_each_channel_and_fails_for_a_bad_one(channelled, listener):
    doctor = channelled.command("doctor", "--test-notice")

    assert re.findall(r"(\w+) +test notice +(.*)", doctor.stdout) == [
        ("ok", "Channel team: sent."),
        ("ok", "Channel api: sent."),
        ("FAIL", "Channel typo: not sent, because Apprise does not accept its URL."),
    ]
    assert sorted(name for name, post in listener.posts if "test notice" in post["message"]) == [
        "api",
        "team",
    ]
    assert doctor.returncode == 1
    assert "s3cret" not in doctor.stdout + doctor.stderr


@pytest.mark.parametrize("missing", ["public_url", "client_secret"])
def test_a_notice_links_to_no_inbox_that_cannot_be_opened(channelled, missing):
    issue, steering = escalated(channelled), channelled.steering
    snapshot = steering.find_named(issue.repository, issue.number)
    view = View(snapshot.state(), steering.context(snapshot))

    assert view.page(steering.settings)
    assert view.page(steering.settings.model_copy(update={missing: None})) is None


@pytest.mark.parametrize(
    ("section", "complaint"),
    [
        ('url = "json://h/s3cret"', "channels.team.repositories"),
        ('url = "json://h/s3cret"\nrepositories = []', "channels.team.repositories"),
        ('url = "json://h/s3cret"\nrepositories = "acme/api"', "is not a list"),
        ('url = "json://h/s3cret"\nrepositories = ["api"]', 'Write "acme/api"'),
        ('url = "s3cret"\nrepositories = ["*"]', "is not an Apprise URL"),
        ('url = "json://h/s3cret"\nrepositories = ["*"]\nurls = 1', "Did you mean url?"),
    ],
)
def test_a_mistake_in_a_channel_names_the_fix_and_not_the_url(channelled, tmp_path, section, complaint):
    (tmp_path / "rules.toml").write_text(f"[channels.team]\n{section}")

    with pytest.raises(SettingsError) as refusal:
        load_settings(channelled.environment | {"STEERSMAN_SETTINGS_FILE": str(tmp_path / "rules.toml")})

    assert complaint in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


def test_a_server_without_notices_says_so_and_runs_nothing_for_them(stack):
    assert stack.reach.describe().startswith("Nobody can be reached")
    assert stack.reach.describe() in stack.log
    escalated(stack)
    assert stack.redis.keys("*notices*") == []

    program = "import sys, workers.pool, app.notify.reach, app.notify.links; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-Ic", program], capture_output=True, text=True, check=True)
    assert {"telegram", "httpx", "apprise"}.isdisjoint(loaded.stdout.split())
