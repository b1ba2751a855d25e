"""No secret leaves the runner, however the output that holds it is cut up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steersman.masking import Secrets
from steersman.runner.stream import MOST_KEPT, Stream

RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
VARIABLES = {
    "GH_TOKEN": f"ghp_{RANDOM[::-1]}",
    "SMTP_PASS": "short-for-it",
    "PWD": "/home/maya",
    "KEYCLOAK_REALM": "staging",
    "GIT_CONFIG_KEY_0": "credential.helper",
    "PG_PASSWORD": "PASSWORD",
    "API_KEY_EU": "k3y-of-europe",
    "INPUT_API-TOKEN": "sunshine",
    "DB_PASSWORD": "correct horse battery",
    "my_key": "pâss-wörd-😀",
    "DEPLOY_SECRET": "first line of it\n  second line of it\n",
    "TOKENIZERS_PARALLELISM": "false",
    "EDITOR": "emacsclient",
}
SECRETS = Secrets(VARIABLES)
# Each with what is left of it. Joined here, so that no scanner takes this file for a leak.
SAMPLES = {
    "correct horse battery": "${DB_PASSWORD}",
    "pâss-wörd-😀": "${my_key}",
    "short-for-it": "${SMTP_PASS}",
    "k3y-of-europe": "${API_KEY_EU}",
    "https://me:sunshine@host": "https://me:${INPUT_API_TOKEN}@host",
    f"ghp_{RANDOM[::-1]}": "${GH_TOKEN}",
    "first line of it\r\n\tsecond line of it": "${DEPLOY_SECRET}\r\n\t${DEPLOY_SECRET}",
    f"ghp_{RANDOM}": "***",
    f"github_pat_11{RANDOM}_{RANDOM}": "***",
    f"sk-ant-api03-{RANDOM}-AA": "***",
    f"sk_live_{RANDOM}": "sk_live_***",
    f"xoxb-1234-{RANDOM}": "***",
    "AKIA" + "IOSFODNN7EXAMPLE": "***",
    f"sst_12.42.3.{'0f' * 20}": "***",
    f"sot_{RANDOM}-_abcde": "***",
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}": "***",
    f"bot1234567:AA{RANDOM}": "bot1234567:***",
    f"Authorization: Bearer {RANDOM}": "Authorization: Bearer ***",
    f"AUTHORIZATION: basic {RANDOM}==": "AUTHORIZATION: basic ***",
    f"Authorization: token {RANDOM}": "Authorization: token ***",
    f"xapp-1-{RANDOM}": "***",
    f"https://hooks.slack.com/services/T01/B01/{RANDOM}": "https://hooks.slack.com/services/***",
    "mysql://app:S3cr#t^9@db": "mysql://app:***@db",
    f"PRIVATE KEY-----\n    {RANDOM}\n    Ab==\n    -----END": "PRIVATE KEY-----\n    ***-----END",
    f"PRIVATE KEY BLOCK-----\n\n{RANDOM}\n=Ab\n-----END": "PRIVATE KEY BLOCK-----\n\n***-----END",
    f"PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{RANDOM}\n-----END": (
        "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n***-----END"
    ),
    **{
        f"redis://{user}:{password}@db:6379/a@b": f"redis://{user}:***@db:6379/a@b"
        for user, password in (
            ("app", "pa$$w0rd"),
            ("app", "$ecret"),
            ("", "rock&roll"),
            ("app", "(a)b;c'd"),
            ("app", "$(a)b"),
            ("me@corp", "p@ss:w?rd"),
            ("a$b", "[ü]{x}|<`>\\"),
        )
    },
    "postgres://app:hunter2@db/app": "postgres://app:***@db/app",
    f"PRIVATE KEY-----\n{RANDOM}+/\n{RANDOM}\nAb==\n-----END": "PRIVATE KEY-----\n***-----END",
}


@pytest.mark.parametrize(("secret", "left"), SAMPLES.items())
def test_a_secret_is_masked(secret, left):
    assert SECRETS.mask(f'got "{secret}" back') == f'got "{left}" back'


@pytest.mark.parametrize(
    "text",
    [
        "false, says emacsclient in /home/maya",
        "on staging, set credential.helper and the PASSWORD",
        "the task-management-service-version-2 uses sk-learn-compatible-estimators",
        "Bearer authentication-is-required",
        "http://localhost:8080/@maya at 3f786850e387550fdab836ed7e6dc881de23001b",
        "echo -----BEGIN PRIVATE KEY-----\nrm -rf /",
        "curl https://a:$(reboot)@example.com",
        "postgres://app:$DB_PASSWORD@db or postgres://app:${password}@db",
        "http://localhost:8080?to=maya@example.com",
    ],
)
def test_plain_words_and_commands_are_left_to_be_read(text):
    assert SECRETS.mask(text) == text


def test_masks_that_keep_secrets_apart_tell_nothing_without_the_token():
    def masked(token, password):
        return Secrets({}, token).mask(f"redis://app:{password}@db", apart=True)

    assert masked("ours", "one") == masked("ours", "one")
    assert len({masked("ours", "one"), masked("ours", "two"), masked("theirs", "one")}) == 3


def streamed(chunks):
    stream, taken = Stream(SECRETS), []
    for chunk in chunks:
        stream.add(chunk)
        taken.append(stream.take()[1])
    return "".join([*taken, stream.take(last=True)[1]])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*SAMPLES, "café", "....", "correct horse"]), max_size=4), st.data())
def test_chunk_borders_change_nothing(parts, data):
    whole = " ".join(parts).encode()
    borders = sorted(data.draw(st.sets(st.integers(0, len(whole)), max_size=30)))
    chunks = [whole[start:end] for start, end in zip([0, *borders], [*borders, None], strict=True)]
    assert streamed(chunks) == " ".join(SAMPLES.get(part, part) for part in parts)


@pytest.mark.parametrize(("secret", "left"), SAMPLES.items())
def test_a_secret_in_colour_is_masked_byte_by_byte(secret, left):
    coloured = f"{secret[:5]}\x1b[01;31m{secret[5:9]}\x1b[m{secret[9:]}".encode()
    assert streamed(bytes([byte]) for byte in coloured) == left


def test_progress_shows_before_its_line_ends():
    stream = Stream(SECRETS)
    stream.add(b"test_orders.py ...")
    assert stream.take() == (0, "test_orders.py ...")


@pytest.mark.parametrize("shift", range(0, 41, 5))
def test_dropping_old_output_leaves_no_end_of_a_secret(shift):
    stream = Stream(SECRETS)
    stream.add(f"ghp_{RANDOM}\n".encode() * 10_000 + b"." * shift)
    dropped, text = stream.take(last=True)
    assert set(text) <= set("*\n.") and text.count("\n") > 3000
    assert dropped == 410_000 + shift - MOST_KEPT
