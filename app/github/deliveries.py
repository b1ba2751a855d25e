"""The one way in for deliveries, whether GitHub brings them or catch-up fetches them."""

import re
from collections.abc import Sequence
from typing import Any, Protocol
from urllib.parse import parse_qs

from gidgethub import ValidationFailure, sansio
from pydantic import ValidationError

from app.github.events import EVENTS
from app.github.news import News
from app.github.payloads import Payload
from app.service.steering import Steering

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


def read_delivery(steering: Steering, headers: Headers, body: bytes) -> News | None:
    """Verify and interpret a delivery."""
    signature = headers.get("x-hub-signature-256", "")
    # gidgethub alone would also take SHA-1.
    if not _SIGNATURE.fullmatch(signature):
        raise Rejected(
            401,
            "bad-signature",
            "X-Hub-Signature-256 is missing or malformed. Give the App a webhook secret.",
        )
    if not any(_is_signed(body, signature, secret) for secret in steering.settings.webhook_secrets):
        raise Rejected(
            401, "bad-signature", "The signature is wrong. STEERSMAN_WEBHOOK_SECRET must be the App's secret."
        )
    if not (event := headers.get("x-github-event", "")):
        raise Rejected(400, "bad-delivery", "X-GitHub-Event is missing.")
    if headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded"):
        body = _form_payload(body)
    return interpret(steering, event, delivery_id(headers), body)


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


def interpret(steering: Steering, event: str, delivery: str, payload: bytes) -> News | None:
    used = EVENTS.get(event)
    try:
        parsed = (used.payload if used else Payload).model_validate_json(payload)
    except ValidationError as error:
        if used and _has_unused_action(payload, used.actions):
            return None
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"])) or "body"
        raise Rejected(
            400, "bad-delivery", f"This is not the JSON that GitHub sends. {where}: {first['msg']}."
        ) from None
    return used.interpret(steering, delivery, parsed) if used and parsed.action in used.actions else None


def _has_unused_action(payload: bytes, actions: tuple[str, ...]) -> bool:
    try:
        return Payload.model_validate_json(payload).action not in (None, *actions)
    except ValidationError:
        return False


def store_news(steering: Steering, batch: Sequence[News]) -> list[bool]:
    """Store them durably, sharing one write. True for each whose input was new to us."""
    directory = steering.store.directory
    for news in batch:
        for repository, presence in news.repositories:
            directory.note_repository(repository, presence)
        if news.installation:
            directory.note_installation(*news.installation)
    arrivals = [news.arrival for news in batch if news.arrival]
    fresh = iter(steering.store.intake.add(arrivals) if arrivals else ())
    return [news.arrival is not None and next(fresh) for news in batch]
