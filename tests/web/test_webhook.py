"""The receiver, through the front and through the Flask app alone."""

import hmac
import json
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.parse import urlencode

import pytest

from app.github.deliveries import LARGEST_DELIVERY
from app.settings import load_settings
from app.web.flask_app import create_app
from tests.support import npm
from tests.support.by_hand import read_empty_threads
from tests.support.stack import Reply

# From GitHub's page on validating deliveries.
SECRET = "It's a Secret to Everybody"
VECTOR = (b"Hello, World!", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
MEGABYTE = 1024 * 1024


def sign(body, secret=SECRET, digest="sha256"):
    return f"{digest}={hmac.new(secret.encode(), body, digest).hexdigest()}"


@pytest.fixture(scope="module")
def receiver(own_stack):
    """No worker, so that every write to the store is the receiver's."""
    secrets = {"STEERSMAN_WEBHOOK_SECRET": SECRET, "STEERSMAN_WEBHOOK_SECRET_OLD": "the old one"}
    with own_stack(
        workers=0,
        STEERSMAN_AUTHORIZED_USERS="maya,codertocat",
        **secrets,
    ) as stack:
        yield stack.start()


@pytest.fixture(scope="module", params=["front", "flask alone"])
def send(request, receiver):
    if request.param == "front":
        return lambda body, headers: receiver.send("POST", "/webhook", body, headers)
    client = create_app(load_settings(receiver.environment)).test_client()

    def through_flask(body, headers):
        response = client.post(
            "/webhook", data=body if isinstance(body, bytes) else b"".join(body), headers=headers
        )
        return Reply(response.status_code, {"content-type": response.content_type}, response.data)

    return through_flask


@pytest.fixture
def deliver(send):
    def deliver(body, event="issue_comment", **headers):
        body = json.dumps(body).encode() if isinstance(body, dict | list) else body
        usual = {"Content-Type": "application/json", "X-GitHub-Event": event, "X-GitHub-Delivery": "guid"}
        given = (
            usual
            | {"X-Hub-Signature-256": sign(body)}
            | {name.replace("_", "-"): value for name, value in headers.items()}
        )
        return send(body, {name: value for name, value in given.items() if value is not None})

    return deliver


@pytest.fixture
def payload(receiver):
    def payload(body="/pause", **options):
        event = receiver.add_issue().post(body, deliver="held", **options).event
        return json.loads(receiver.github.signed(event.guid).body)

    return payload


@pytest.fixture
def stores_nothing(receiver):
    def writes():
        """Each names a key. Those by which the web process says that it is there come by themselves."""
        written = b"".join(each.read_bytes() for each in receiver.store.files.glob("*.incr.aof"))
        assert written
        return written.count(b"steersman:") - written.count(b"answering_")

    before = writes()
    yield
    assert writes() == before
    assert "Traceback" not in receiver.log and '"exception"' not in receiver.log


@pytest.mark.main_path
def test_a_directive_is_stored_once_before_the_answer_with_no_call_to_github(receiver, deliver, payload):
    pause, backlog = payload(), receiver.stored.intake.backlog()[0]
    assert [deliver(pause).status, deliver(pause).status] == [202, 200]
    assert receiver.stored.intake.backlog()[0] == backlog + 1
    assert receiver.github.call_count() == 0


def test_a_form_encoded_delivery_is_verified_on_its_raw_bytes(deliver, payload):
    form = urlencode({"payload": json.dumps(payload("/steer café + 100%"))}).encode()
    assert deliver(form, Content_Type="application/x-www-form-urlencoded").status == 202


def test_the_old_secret_works_during_rotation(deliver, payload):
    body = json.dumps(payload()).encode()
    assert deliver(body, X_Hub_Signature_256=sign(body, "the old one")).status == 202


def test_githubs_documented_signature_is_accepted(deliver, stores_nothing):
    body, signature = VECTOR
    assert deliver(body, X_Hub_Signature_256=signature).json["code"] == "bad-delivery"


@pytest.mark.main_path
@pytest.mark.parametrize(
    "signature",
    [
        pytest.param(lambda body: None, id="missing"),
        pytest.param(lambda body: "", id="empty"),
        pytest.param(lambda body: "sha256=zz", id="malformed"),
        pytest.param(lambda body: "sha256=" + "é" * 64, id="not ASCII"),
        pytest.param(lambda body: sign(body, digest="sha1"), id="SHA-1"),
        pytest.param(lambda body: sign(body, "wrong"), id="wrong secret"),
        pytest.param(lambda body: sign(body + b" "), id="other bytes"),
    ],
)
def test_a_bad_signature_is_a_401(deliver, payload, stores_nothing, signature):
    body = json.dumps(payload()).encode()
    reply = deliver(body, X_Hub_Signature_256=signature(body), X_Hub_Signature=sign(body, digest="sha1"))
    assert (reply.status, reply.headers["content-type"]) == (401, "application/problem+json")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"null",
        b"{",
        b"\xff\xfe",
        b'{"action": "created"}',
        b'{"action": 3}',
        b"[" * 1_000_000,
        b'{"a":' * 100_000,
    ],
    ids=lambda body: repr(body[:20]),
)
@pytest.mark.parametrize(
    "content_type", ["application/json", "application/x-www-form-urlencoded", "text/plain; charset=nonsense"]
)
def test_a_signed_body_that_is_not_the_expected_json_is_a_400(deliver, stores_nothing, body, content_type):
    assert deliver(body, Content_Type=content_type).status == 400


def test_a_delivery_without_its_event_is_a_400(deliver, payload, stores_nothing):
    assert deliver(payload(), event=None).status == 400


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_25_megabytes_is_a_413(send, stores_nothing, chunked):
    chunks = [b" " * MEGABYTE] * (LARGEST_DELIVERY // MEGABYTE) + [b" "]
    headers = {"X-GitHub-Event": "ping", "X-Hub-Signature-256": sign(b"".join(chunks))}
    assert send(iter(chunks) if chunked else b"".join(chunks), headers).status == 413


def test_a_large_chunked_delivery_is_read_whole(send, payload):
    body = json.dumps(payload()).encode().ljust(3 * MEGABYTE)
    chunks = (body[at : at + 50_000] for at in range(0, len(body), 50_000))
    assert send(chunks, {"X-GitHub-Event": "issue_comment", "X-Hub-Signature-256": sign(body)}).status == 202


@pytest.mark.parametrize(
    "body", ["Looks good.", "See /usr/bin, and should we /pause?", "/lgtm", "> /abort", "```\n/abort\n```"]
)
def test_an_ordinary_comment_costs_no_write(deliver, payload, stores_nothing, body):
    assert deliver(payload(body)).status == 200


def test_a_null_user_an_unknown_action_and_an_unused_event_are_ignored(deliver, payload, stores_nothing):
    ghost = payload()
    ghost["comment"]["user"] = None
    ignored = [
        deliver(ghost),
        deliver(payload() | {"action": "pinned"}),
        deliver({"action": "pinned"}),
        deliver({"zen": "x"}, "ping"),
    ]
    assert [reply.status for reply in ignored] == [200] * 4


def test_closing_an_issue_that_we_do_not_know_costs_no_write(receiver, deliver, stores_nothing):
    closed = receiver.github.close(receiver.add_issue().name, deliver="held")
    assert deliver(receiver.github.signed(closed.guid).body, "issues").status == 200


def test_an_unread_delivery_makes_its_issue_answer_syncing(receiver, deliver, payload):
    receiver.stored.server.release()
    steer = payload("/steer x")
    deliver(steer)
    path = f"/v1/repos/{steer['repository']['full_name']}/issues"
    for number in (steer["issue"]["number"], 99):
        assert receiver.call("PUT", f"{path}/{number}/run", {}).status == 200
        receiver.stored.reads.owe(f"{steer['repository']['id']}:{number}", 0)
    read_empty_threads(receiver)

    assert receiver.call("POST", f"{path}/{steer['issue']['number']}/transition").json["reason"] == "syncing"
    assert receiver.call("POST", f"{path}/99/transition").json["action"] == "run"
    assert receiver.call("GET", "/readyz").json["code"] == "no-worker"


def test_a_repository_section_never_makes_the_event_loop_wait_for_the_store(new_stack):
    stack = new_stack(workers=0, rules='[repositories."acme/*"]\nquestion_rounds = 2').start()
    issue = stack.add_issue()
    pause = issue.post("/pause", deliver="held").event
    chatter = issue.post("Looks good.", by="passer-by", deliver="held").event

    stack.store.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        try:
            held = threads.submit(stack.github.deliver, pause.guid)
            assert not wait([held], 0.5).done
            assert stack.github.deliver(chatter.guid) == 200
        finally:
            stack.store.process.send_signal(signal.SIGCONT)
        assert held.result() == 202


@pytest.mark.slow
def test_every_payload_that_github_has_published_goes_through(deliver):
    events = json.loads(npm.webhook_examples().read_text())
    statuses = {
        (
            event["name"],
            example.get("action"),
            deliver({"installation": {"id": 1}} | example, event["name"]).status,
        )
        for event in events
        for example in event["examples"]
    }
    assert len(statuses) > 100
    assert [each for each in statuses if each[2] not in (200, 202)] == []
