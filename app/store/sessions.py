"""Who is signed in to the web inbox. Without the browser's cookie, nothing stored here can be used."""

import base64
import hmac
from dataclasses import dataclass, field

import msgspec
from cryptography.fernet import Fernet

from app.core.model.codec import Stored, decoder, to_json
from app.store import keys
from app.store.connection import Connection

_MESSAGE_SECONDS = 60


class Access(Stored, kw_only=True):
    """GitHub's answers about one person, which are all forgotten together."""

    readable: set[int] = msgspec.field(default_factory=set)
    unreadable: set[int] = msgspec.field(default_factory=set)
    writable: dict[int, bool] = msgspec.field(default_factory=dict)
    failure: str | None = None


class _Record(Stored, kw_only=True):
    login: str
    user_id: int
    sealed_token: str


_ACCESS, _RECORD = decoder(Access), decoder(_Record)


def _derived(cookie: str, purpose: str) -> bytes:
    return hmac.digest(cookie.encode(), purpose.encode(), "sha256")


def _seal(cookie: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derived(cookie, "seal")))


def _name(cookie: str) -> str:
    return _derived(cookie, "name").hex()


@dataclass(slots=True, frozen=True)
class Session:
    login: str
    user_id: int
    access: Access | None
    cookie: str = field(repr=False)
    sealed_token: str = field(repr=False)

    @property
    def github_token(self) -> str:
        return _seal(self.cookie).decrypt(self.sealed_token).decode()

    @property
    def csrf_token(self) -> str:
        return _derived(self.cookie, "csrf").hex()


class Sessions:
    def __init__(self, connection: Connection) -> None:
        self._redis = connection.redis

    def begin(self, cookie: str, login: str, user_id: int, github_token: str, seconds: int) -> None:
        record = _Record(
            login=login, user_id=user_id, sealed_token=_seal(cookie).encrypt(github_token.encode()).decode()
        )
        self._redis.set(keys.SESSION + _name(cookie), to_json(record), ex=seconds)

    def find(self, cookie: str) -> Session | None:
        name = _name(cookie)
        stored, access = self._redis.mget(keys.SESSION + name, keys.SESSION_ACCESS + name)
        if stored is None:
            return None
        record = _RECORD.decode(stored)
        known = _ACCESS.decode(access) if access else None
        return Session(record.login, record.user_id, known, cookie, record.sealed_token)

    def end(self, cookie: str) -> None:
        kinds = (keys.SESSION, keys.SESSION_ACCESS, keys.SESSION_MESSAGE)
        self._redis.delete(*(kind + _name(cookie) for kind in kinds))

    def keep_access(self, session: Session, access: Access, seconds: int | None) -> None:
        """Without `seconds`, it is forgotten when what it replaces would have been."""
        key = keys.SESSION_ACCESS + _name(session.cookie)
        self._redis.set(key, to_json(access), ex=seconds, keepttl=not seconds, xx=not seconds)

    def leave_message(self, session: Session, message: str) -> None:
        self._redis.set(keys.SESSION_MESSAGE + _name(session.cookie), message, ex=_MESSAGE_SECONDS)

    def keep(self, session: Session, what: str, value: bytes, seconds: int) -> None:
        """One value of each kind. It is sealed, so it may be a secret, and is of no use after signing out."""
        key = f"{keys.SESSION_KEPT}{what}:{_name(session.cookie)}"
        self._redis.set(key, _seal(session.cookie).encrypt(value), ex=seconds)

    def kept(self, session: Session, what: str) -> bytes:
        sealed = self._redis.get(f"{keys.SESSION_KEPT}{what}:{_name(session.cookie)}")
        return _seal(session.cookie).decrypt(sealed) if sealed else b""

    def take_message(self, session: Session) -> str | None:
        message = self._redis.getdel(keys.SESSION_MESSAGE + _name(session.cookie))
        return message.decode() if message else None
