import hmac
import json
from urllib.parse import parse_qs

import pytest

from sandbox import Draft
from tests.sandbox.clients import as_app

LOG = "/app/hook/deliveries"


@pytest.mark.parametrize("form", [False, True])
def test_a_delivery_is_signed_over_its_bytes(github, issue, receiver, form):
    event = github.comment(issue, "/steer café 🚀\r\n&x=1", by="maya", form=form)
    [(_, headers, body)] = receiver.received
    secret = github.environment()["STEERSMAN_WEBHOOK_SECRET"].encode()
    assert headers["X-Hub-Signature-256"] == "sha256=" + hmac.new(secret, body, "sha256").hexdigest()
    assert (event.status, headers["X-GitHub-Delivery"], body) == (
        202,
        event.guid,
        github.signed(event.guid).body,
    )
    payload = json.loads(parse_qs(body.decode())["payload"][0] if form else body)
    assert payload["comment"]["body"] == "/steer café 🚀\r\n&x=1"
    assert len(body) > 12_000


def test_a_held_delivery_shows_things_as_they_were(github, issue, receiver):
    held = github.comment(issue, "first", by="maya", deliver="held")
    github.edit(held.id, "second", by="noor")
    github.rename_repo("acme/api", "core")
    assert github.deliver(held.guid) == 202
    edited, _, created = (json.loads(body) for _, _, body in receiver.received)
    assert (edited["sender"]["login"], edited["comment"]["user"]["login"]) == ("noor", "maya")
    assert (created["comment"]["body"], created["repository"]["name"]) == ("first", "api")


def test_the_log_has_a_row_for_each_attempt_newest_first(github, issue, receiver):
    app, dropped = as_app(github), github.comment(issue, "a", by="maya", deliver="dropped")
    assert receiver.received == []
    assert github.deliver(dropped.guid) == 202
    github.wait_for_attempts(2)
    rows = app("GET", LOG).json
    assert [(row["guid"], row["status_code"], row["redelivery"]) for row in rows] == [
        (dropped.guid, 202, True),
        (dropped.guid, 0, False),
    ]
    assert rows[1]["id"] > 2**53
    assert app("GET", f"{LOG}/{rows[1]['id']}").json["request"]["payload"]["comment"]["id"] == dropped.id


def test_a_cursor_holds_its_place_while_new_deliveries_come(github, issue):
    made = github.comment_many([Draft(issue, str(n), "maya") for n in range(5)], deliver="dropped")
    app, url, seen = as_app(github), f"{LOG}?per_page=2", []
    while url:
        page = app("GET", url)
        seen += [row["guid"] for row in page.json]
        url = page.headers.get("Link", "").split(">")[0][1:]
        github.comment(issue, "meanwhile", by="maya")
    assert seen == [each.guid for each in reversed(made)]


def test_the_log_forgets_after_three_days(github, issue):
    github.comment(issue, "old", by="maya")
    [old] = github.attempts()
    github.set_clock_offset(3 * 86_400 + 1)
    new = github.comment(issue, "new", by="maya")
    assert [row["guid"] for row in as_app(github)("GET", LOG).json] == [new.guid]
    assert as_app(github)("GET", f"{LOG}/{old.id}").status == 404


def test_several_urls_are_used_in_turn(github, issue, receiver):
    github.deliver_to(f"{receiver.url}/up", f"{receiver.url}/down")
    made = github.comment_many([Draft(issue, "a", "maya")] * 4, deliver="now", concurrency=2)
    assert [each.status for each in made] == [202, 503, 202, 503]


def test_the_app_hears_its_own_comments_unless_told_not_to(github, issue, receiver, api):
    api("POST", "/repos/acme/api/issues/1/comments", {"body": "heard"})
    github.wait_for_attempts(1)
    github.configure_app(echo=False)
    api("POST", "/repos/acme/api/issues/1/comments", {"body": "unheard"})
    github.comment(issue, "last", by="maya")
    comments = [json.loads(body)["comment"] for _, _, body in receiver.received]
    assert [(each["body"], each["user"]["type"]) for each in comments] == [("heard", "Bot"), ("last", "User")]


def test_nothing_is_sent_for_a_suspended_installation_or_an_unsubscribed_event(github, issue):
    github.configure_app(events=["issue_comment"])
    github.close(issue)
    github.suspend("acme")
    assert github.comment(issue, "a", by="maya").status is None
    assert [(each.event, each.action) for each in github.attempts()] == [("installation", "suspend")]
