"""The one way in for deliveries, whether GitHub brings them or catch-up fetches them."""

import asyncio
import hmac
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol
from urllib.parse import parse_qs

import msgspec

from app.core import access
from app.core.model.inputs import IssueKey, Repository
from app.core.model.policy import Policy
from app.core.model.teams import Teams
from app.core.receive import may_pause_all
from app.github.events import PAYLOADS, handle, handler_of
from app.github.parsed import Condition, LiveThreads, ParsedDelivery
from app.github.payloads import Payload
from app.settings import Settings
from app.store.connection import LoopConnection
from app.store.directory import Directory
from app.store.intake import Arrival, Intake
from app.store.issues import Issues

LARGEST_DELIVERY = 25 * 1024 * 1024
# We answer this only to a delivery that we stored an input for, so GitHub's log shows which ones those were.
STORED = 202

_SIGNATURE = re.compile(r"sha256=[0-9a-f]{64}")
_DELIVERY_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class Headers(Protocol):
    def get(self, name: str, default: Any, /) -> Any: ...


class Rejected(Exception):
    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status, self.code = status, code


def delivery_id(headers: Headers) -> str:
    """The header is not signed, and goes into logs."""
    claimed: str = headers.get("x-github-delivery", "")
    return claimed if _DELIVERY_ID.fullmatch(claimed) else "unknown"


def read_delivery(
    settings: Settings, headers: Headers, body: bytes, live_threads: LiveThreads = None
) -> ParsedDelivery | None:
    """Verify and parse a delivery. It waits for nothing, so an event loop may call it."""
    signature = headers.get("x-hub-signature-256", "")
    if not _SIGNATURE.fullmatch(signature):
        raise Rejected(
            401,
            "bad-signature",
            "X-Hub-Signature-256 is missing or malformed. Give the App a webhook secret.",
        )
    if not any(_is_signed(body, signature, secret) for secret in settings.webhook_secrets):
        raise Rejected(
            401, "bad-signature", "The signature is wrong. STEERSMAN_WEBHOOK_SECRET must be the App's secret."
        )
    if not (event := headers.get("x-github-event", "")):
        raise Rejected(400, "bad-delivery", "X-GitHub-Event is missing.")
    if headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded"):
        body = _form_payload(body)
    return parse_delivery(settings, event, delivery_id(headers), body, live_threads)


@cache
def _keyed(secret: str) -> hmac.HMAC:
    return hmac.new(secret.encode(), digestmod="sha256")


def _is_signed(body: bytes, signature: str, secret: str) -> bool:
    """gidgethub's check would also take SHA-1, and sets the key up anew each time."""
    signer = _keyed(secret).copy()
    signer.update(body)
    return hmac.compare_digest(signature, f"sha256={signer.hexdigest()}")


def _form_payload(body: bytes) -> bytes:
    try:
        return parse_qs(body.decode(), max_num_fields=10, errors="strict")["payload"][0].encode()
    except (KeyError, ValueError):
        raise Rejected(
            400, "bad-delivery", "A form-encoded delivery needs JSON in the field 'payload'."
        ) from None


def parse_delivery(
    settings: Settings, event: str, delivery: str, body: bytes, live_threads: LiveThreads = None
) -> ParsedDelivery | None:
    try:
        payload = _decode(event, body)
    except (ValueError, RecursionError) as error:
        raise Rejected(400, "bad-delivery", f"This is not the JSON that GitHub sends. {error}.") from None
    return handle(settings, event, delivery, payload, live_threads)


def _decode(event: str, body: bytes) -> Payload:
    try:
        return msgspec.json.decode(body, type=PAYLOADS.get(event, Payload))
    except msgspec.ValidationError:
        # An action that we do not use may have any shape.
        bare = msgspec.json.decode(body, type=Payload)
        if bare.action is None or handler_of(event, bare.action):
            raise
        return bare


class Receiver:
    """Stores parsed deliveries."""

    def __init__(self, settings: Settings, intake: Intake, directory: Directory, issues: Issues) -> None:
        self._settings, self._intake, self._directory, self._issues = settings, intake, directory, issues

    def store(self, batch: Sequence[ParsedDelivery]) -> list[bool]:
        """Durably, sharing one write. True for each whose input was new to us."""
        wanted = self._wanted(batch)
        return _as_new(wanted, self._intake.add(list(filter(None, wanted))) if any(wanted) else [])

    async def store_from_loop(self, line: LoopConnection, batch: Sequence[ParsedDelivery]) -> list[bool]:
        wanted = (
            await asyncio.to_thread(self._wanted, batch)
            if self._asks_the_store(batch)
            else self._wanted(batch)
        )
        arrivals = list(filter(None, wanted))
        return _as_new(wanted, await self._intake.add_from_loop(line, arrivals) if arrivals else [])

    def _asks_the_store(self, batch: Sequence[ParsedDelivery]) -> bool:
        """Whether `_wanted` will, and so must not run on an event loop."""
        rulebook = self._settings.rulebook
        return (
            rulebook.has_sections
            or bool(rulebook.teams)
            or any(parsed.repositories or parsed.installation or parsed.teams_of for parsed in batch)
        )

    def _wanted(self, batch: Sequence[ParsedDelivery]) -> list[Arrival | None]:
        for parsed in batch:
            for repository, presence in parsed.repositories:
                self._directory.note_repository(repository, presence, added_at=parsed.added_at)
            if parsed.installation:
                self._directory.note_installation(*parsed.installation)
            if parsed.teams_of:
                self._directory.rosters.note_change(parsed.teams_of)
        repositories = {parsed.arrival.repository for parsed in batch if parsed.arrival and parsed.only_if}
        rules = {repository: self._rules(repository) for repository in repositories}
        return [
            _screened(parsed.arrival, parsed.only_if, *rules[parsed.arrival.repository])
            if parsed.arrival and parsed.only_if
            else parsed.arrival
            for parsed in batch
        ]

    def would_hold_repository(self, parsed: ParsedDelivery) -> bool:
        (arrival,) = self._wanted([parsed])
        return arrival is not None and arrival.entry.holds_repository

    def _rules(self, repository: Repository) -> tuple[Policy, Teams]:
        """A section under the repository's former name still applies, and only the store knows that name."""
        names = repository.names
        if self._settings.rulebook.has_sections and (known := self._issues.load(IssueKey(repository.id, 0))):
            names = tuple(dict.fromkeys((*names, *known.repository.names)))
        policy = self._settings.policy_for(names)
        return policy, self._directory.rosters.for_list(policy.authorized_users)


def _screened(arrival: Arrival, only_if: Condition, policy: Policy, teams: Teams) -> Arrival | None:
    if not only_if(policy, teams.spell_out(policy.authorized_users)):
        return None
    entry, person = arrival.entry, arrival.vouch_for
    # A stranger's comment may be kept for its reply. It must not hold up a repository, even for a moment.
    if person and may_pause_all(entry.input) and access.may_stop(person, policy, teams, arrival.repository):
        return arrival._replace(entry=msgspec.structs.replace(entry, holds_repository=True))
    return arrival


def _as_new(wanted: Sequence[Arrival | None], fresh: Sequence[bool]) -> list[bool]:
    answers = iter(fresh)
    return [arrival is not None and next(answers) for arrival in wanted]
