"""The one way in for deliveries, whether GitHub brings them or catch-up fetches them."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol
from urllib.parse import parse_qs

import msgspec
from gidgethub import ValidationFailure, sansio

from app.core.model.inputs import IssueKey, Repository
from app.core.model.policy import Policy
from app.github.events import PAYLOADS, handle, handler_of
from app.github.parsed import ParsedDelivery
from app.github.payloads import Payload
from app.settings import Settings
from app.store.directory import Directory
from app.store.intake import Intake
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


def read_delivery(settings: Settings, headers: Headers, body: bytes) -> ParsedDelivery | None:
    """Verify and parse a delivery. It waits for nothing, so an event loop may call it."""
    signature = headers.get("x-hub-signature-256", "")
    # gidgethub alone would also take SHA-1.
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
    return parse_delivery(settings, event, delivery_id(headers), body)


def _is_signed(body: bytes, signature: str, secret: str) -> bool:
    try:
        sansio.validate_event(body, signature=signature, secret=secret)
    except ValidationFailure:
        return False
    return True


def _form_payload(body: bytes) -> bytes:
    try:
        return parse_qs(body.decode(), max_num_fields=10, errors="strict")["payload"][0].encode()
    except (KeyError, ValueError):
        raise Rejected(
            400, "bad-delivery", "A form-encoded delivery needs JSON in the field 'payload'."
        ) from None


def parse_delivery(settings: Settings, event: str, delivery: str, body: bytes) -> ParsedDelivery | None:
    try:
        payload = _decode(event, body)
    except (ValueError, RecursionError) as error:
        raise Rejected(400, "bad-delivery", f"This is not the JSON that GitHub sends. {error}.") from None
    return handle(settings, event, delivery, payload)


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
    """Stores parsed deliveries. It waits for the store, so never call it on the web's event loop."""

    def __init__(self, settings: Settings, intake: Intake, directory: Directory, issues: Issues) -> None:
        self._settings, self._intake, self._directory, self._issues = settings, intake, directory, issues

    def store(self, batch: Sequence[ParsedDelivery]) -> list[bool]:
        """Durably, sharing one write. True for each whose input was new to us."""
        for parsed in batch:
            for repository, presence in parsed.repositories:
                self._directory.note_repository(repository, presence, added_at=parsed.added_at)
            if parsed.installation:
                self._directory.note_installation(*parsed.installation)
        policy = cache(self._policy)
        wanted = [
            arrival if arrival and (only_if is None or only_if(policy(arrival.repository))) else None
            for arrival, only_if, *_ in batch
        ]
        arrivals = [arrival for arrival in wanted if arrival]
        fresh = iter(self._intake.add(arrivals) if arrivals else ())
        return [arrival is not None and next(fresh) for arrival in wanted]

    def _policy(self, repository: Repository) -> Policy:
        """A section under the repository's former name still applies, and only the store knows that name."""
        names = repository.names
        if self._settings.rulebook.has_sections and (known := self._issues.load(IssueKey(repository.id, 0))):
            names = tuple(dict.fromkeys((*names, *known.repository.names)))
        return self._settings.policy_for(names)
