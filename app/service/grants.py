"""Tokens, and what each lets an orchestrator or an agent do."""

import hashlib
import hmac
import re
import secrets
import time
from dataclasses import dataclass

from pydantic import SecretStr

from app.core.model.inputs import IssueKey
from app.store.server import ServerState
from app.store.tokens import TokenRecord, Tokens

_STEP_TOKEN = re.compile(r"sst_([0-9]{1,20})\.([0-9]{1,20})\.([0-9]{1,20})\.[0-9a-f]{40}")


@dataclass(slots=True, frozen=True, kw_only=True)
class Grant:
    # None covers every repository.
    repositories: frozenset[int] | None = None
    # Set for a step's token, which covers that step alone.
    issue: IssueKey | None = None
    step: int | None = None

    def covers(self, repository_id: int) -> bool:
        return self.repositories is None or repository_id in self.repositories


_EVERYTHING = Grant()


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def create_token(tokens: Tokens, name: str, repositories: dict[int, str] | None) -> str:
    token = f"sot_{secrets.token_urlsafe(32)}"
    tokens.add(_hash(token), TokenRecord(name=name, repositories=repositories, created_at=time.time()))
    return token


def step_token(signing_key: str, issue: IssueKey, step: int) -> str:
    """Signed, not stored: offering a step again gives the same token, and none is left to clean up."""
    claim = f"sst_{issue.repository_id}.{issue.number}.{step}"
    return f"{claim}.{hmac.new(signing_key.encode(), claim.encode(), 'sha256').hexdigest()[:40]}"


def authenticate(
    token: str, configured: SecretStr | None, tokens: Tokens, server: ServerState
) -> Grant | None:
    if configured and hmac.compare_digest(token.encode(), configured.get_secret_value().encode()):
        return _EVERYTHING
    if claim := _STEP_TOKEN.fullmatch(token):
        issue, step = IssueKey(int(claim[1]), int(claim[2])), int(claim[3])
        key = server.signing_key()
        genuine = key and hmac.compare_digest(token, step_token(key, issue, step))
        return Grant(issue=issue, step=step) if genuine else None
    record = tokens.find(_hash(token))
    if record is None:
        return None
    return _EVERYTHING if record.repositories is None else Grant(repositories=frozenset(record.repositories))
