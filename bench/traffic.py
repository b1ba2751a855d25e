"""What people write, as signed deliveries, and the check that each directive was obeyed."""

import hmac
import json
import random
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.cli.local_stack import PEOPLE
from bench import wire
from bench.figures import require
from bench.sides import Side
from sandbox.records import Draft
from sandbox.world import EVENTS

_WORDS = (  # noqa: SIM905
    "the retry budget is spent before our cache warms so requests to `api/v2` fail with **timeouts** "
    "please keep postgres and/or sqlite behind one interface see [notes](https://example.com/ci/status) "
    "résumé naïve 日本語 🚀 @sam #128 tests migration rollback index src/app/help.py latency"
).split()
_SHAPES = (
    "{0}",
    "{0}\r\n\r\n{1}",
    "{0}\n\n- {1}\n- {2}",
    "{0}\n\n> {1}\n\n{2}",
    "{0}\n\n```python\nretry(limit=3)  # {1}\n```",
)
# Some ordinary comments mention a directive or hold another bot's, and so need a closer look.
_ORDINARY = ("{}",) * 17 + ("Should we /pause here? {}", "/assign @sam\n\n{}", "> /redo plan\n\n{}")
# What is said on one issue. Both sides owe GitHub the same reactions. Where the issue has a run, Steersman also
# replies that the redo waits for the pause.
_CONVERSATIONS = (
    ("steer", "pause", "redo", "resume"),
    ("pause", "steer", "resume", "redo"),
    ("redo", "pause", "resume", "pause"),
    ("pause", "resume", "steer", "pause"),
)
_RUN_EVERY = 5


def prose(dice: random.Random) -> str:
    sentences = (f"Note {' '.join(dice.choices(_WORDS, k=dice.randint(3, 25)))}." for _ in range(3))
    return dice.choice(_SHAPES).format(*sentences)


@dataclass(frozen=True)
class Batch:
    """Comments that are in the sandbox and not yet delivered."""

    side: Side
    drafts: Sequence[Draft]
    ids: list[int]
    requests: list[bytes]

    def expected_states(self) -> dict[str, dict[str, str | None]]:
        states: dict[str, dict[str, str | None]] = {}
        for draft in self.drafts:
            state = states.setdefault(draft.issue, {"flow": "running", "guidance": None, "redo_phase": None})
            verb, _, text = draft.body.partition(" ")
            if verb == "/steer":
                state["guidance"] = text
            elif verb == "/redo":
                state["redo_phase"] = text.split()[0]
            else:
                state["flow"] = {"/pause": "paused", "/resume": "running"}[verb]
        return states

    def check(self) -> list[float]:
        """Require every reaction and every state to be right. Returns when each reaction arrived."""
        side, states = self.side, self.expected_states()
        seen = {comment.id: comment for issue in states for comment in side.github.comments(issue)}
        for comment in (seen[id_] for id_ in self.ids):
            first = [reaction for reaction in comment.reactions if reaction != "rocket"]
            require(first == ["+1"], f"{side.name} gave {first} to {comment.body[:40]!r}, not ['+1'].")
        for issue, expected in states.items():
            state = side.state(issue)
            found = {name: state.get(name) and state[name].replace("\r\n", "\n") for name in expected}
            wanted = {name: value and value.replace("\r\n", "\n") for name, value in expected.items()}
            require(found == wanted, f"{side.name} has {found} for {issue}, not {wanted}.")
        return [seen[id_].reacted_at[seen[id_].reactions.index("+1")] for id_ in self.ids]


class Traffic:
    """Seeded alike for every side, so that all get the same words."""

    def __init__(self, side: Side) -> None:
        self.side, self._github, self._dice = side, side.github, random.Random(7)
        self._models: dict[str, tuple[dict[str, str], dict[str, Any]]] = {}
        # An issue's description brings the payload to about 14 KB.
        self._descriptions = ["\n\n".join(prose(self._dice) for _ in range(14)) for _ in range(50)]
        self._secret = side.environment["STEERSMAN_WEBHOOK_SECRET"].encode()

    def _model(self, draft: Draft) -> tuple[dict[str, str], dict[str, Any]]:
        """One of the sandbox's deliveries. The rest are copies, or it would have to keep gigabytes of them."""
        repository = draft.issue.partition("#")[0]
        if (key := f"{repository} {draft.by}") not in self._models:
            event = self._github.comment(f"{repository}#1", "Hello.", by=draft.by, deliver="held")
            signed = self._github.signed(event.guid)
            self._models[key] = signed.headers, json.loads(signed.text)
        return self._models[key]

    def signed(self, like: Draft, body: bytes) -> bytes:
        headers = self._model(like)[0] | {
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature": "sha1=" + hmac.digest(self._secret, body, "sha1").hex(),
            "X-Hub-Signature-256": "sha256=" + hmac.digest(self._secret, body, "sha256").hex(),
        }
        return wire.request("POST", "/webhook", headers, body)

    def _delivery(self, draft: Draft, comment_id: int, created_at: int) -> bytes:
        model, number = self._model(draft)[1], int(draft.issue.partition("#")[2])
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(created_at))
        description = self._descriptions[number % len(self._descriptions)]
        issue = {"id": model["issue"]["id"] + number - 1, "number": number, "body": description}
        comment = {"id": comment_id, "body": draft.body, "created_at": at, "updated_at": at}
        payload = model | {"issue": model["issue"] | issue, "comment": model["comment"] | comment}
        text = json.dumps(payload, separators=(",", ":"), ensure_ascii=False)
        return self.signed(draft, text.replace("/issues/1", f"/issues/{number}").encode())

    def write(self, drafts: Sequence[Draft]) -> Batch:
        for draft in drafts:
            self._model(draft)
        self._github.configure_app(events=[])
        events = self._github.comment_many(list(drafts))
        self._github.configure_app(events=list(EVENTS))
        pairs = zip(drafts, events, strict=True)
        requests = [self._delivery(draft, event.id, event.created_at) for draft, event in pairs]
        return Batch(self.side, drafts, [event.id for event in events], requests)

    def drafts(self, count: int, *, runs: bool = False) -> list[Draft]:
        """Directives on new issues: four to each, if they can be far enough apart to arrive in order, else one."""
        turns = 4 if count >= 16 * wire.CONNECTIONS else 1
        issues = self._github.add_issues(self.side.repository, -(-count // turns))
        if runs:
            self.side.start_runs(issues[::_RUN_EVERY])
        drafts = [
            Draft(issue, self._directive(_CONVERSATIONS[number % 4][change]), PEOPLE[number % len(PEOPLE)])
            for change in range(turns)
            for number, issue in enumerate(issues)
        ]
        return drafts[:count]

    def directives(self, count: int) -> Batch:
        return self.write(self.drafts(count))

    def _directive(self, verb: str) -> str:
        text = {"steer": f" {prose(self._dice)}", "redo": f" plan {prose(self._dice)}"}
        return f"/{verb}{text.get(verb, '')}"

    def ordinary(self, count: int, *, runs: bool = False) -> Batch:
        issues, dice = self._github.add_issues(self.side.repository, -(-count // 4)), self._dice
        if runs:
            self.side.start_runs(issues[::_RUN_EVERY])
        bodies = (dice.choice(_ORDINARY).format(prose(dice)) for _ in range(count))
        return self.write([Draft(dice.choice(issues), body, dice.choice(PEOPLE)) for body in bodies])
