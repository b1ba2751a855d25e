"""Orchestrators' tokens. Only their hashes are stored."""

from app.core.model.codec import Frozen, decoder, to_json
from app.store import keys
from app.store.connection import Connection


class TokenRecord(Frozen, kw_only=True, frozen=True):
    name: str
    # Repository ids, with their names for display. None covers every repository.
    repositories: dict[int, str] | None
    created_at: float


_RECORD = decoder(TokenRecord)


class Tokens:
    def __init__(self, connection: Connection) -> None:
        self._redis = connection.redis

    def add(self, token_hash: str, record: TokenRecord) -> None:
        self._redis.hset(keys.TOKENS, token_hash, to_json(record))

    def find(self, token_hash: str) -> TokenRecord | None:
        stored = self._redis.hget(keys.TOKENS, token_hash)
        return _RECORD.decode(stored) if stored else None

    def all(self) -> dict[str, TokenRecord]:
        return {
            key.decode(): _RECORD.decode(stored) for key, stored in self._redis.hgetall(keys.TOKENS).items()
        }

    def revoke(self, name: str) -> bool:
        hashes = [token_hash for token_hash, record in self.all().items() if record.name == name]
        return bool(hashes) and self._redis.hdel(keys.TOKENS, *hashes) > 0
