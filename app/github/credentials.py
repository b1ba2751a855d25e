"""The App's JWT and its installation tokens, kept for as long as they are good."""

import time
from dataclasses import dataclass

from gidgethub.apps import get_jwt

from app.settings import Settings

_JWT_REUSE = 300
# A token lasts an hour. Counting by our own clock keeps that true however far GitHub's is from it.
_TOKEN_REUSE = 3300
# GitHub may answer 401 to a new token for a few seconds.
_TOKEN_WARM_UP = 5


@dataclass(slots=True)
class Token:
    value: str
    minted_at: float
    has_worked: bool = False

    @property
    def may_be_warming_up(self) -> bool:
        return not self.has_worked and time.time() < self.minted_at + _TOKEN_WARM_UP


class Credentials:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._jwt: Token | None = None
        self._tokens: dict[int, Token] = {}

    def jwt(self) -> str:
        if self._jwt is None or time.time() > self._jwt.minted_at + _JWT_REUSE:
            # It takes a loaded key too, and then signs a hundred times faster than from PEM.
            signed = get_jwt(app_id=self.settings.app_id, private_key=self.settings.private_key)  # type: ignore[arg-type]
            self._jwt = Token(signed, time.time())
        return self._jwt.value

    def token(self, installation: int) -> Token | None:
        token = self._tokens.get(installation)
        return token if token and time.time() < token.minted_at + _TOKEN_REUSE else None

    def keep(self, installation: int, value: str) -> Token:
        token = self._tokens[installation] = Token(value, time.time())
        return token

    def discard(self, installation: int, token: Token) -> None:
        if self._tokens.get(installation) is token:
            del self._tokens[installation]
