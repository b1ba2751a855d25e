"""The App's JWT and its installation tokens, kept for as long as they are good."""

import time
from dataclasses import dataclass

import jwt

from app.settings import Settings

# GitHub takes a JWT that was issued in its past, and ends within ten minutes.
_JWT_BACKDATED, _JWT_LIFE, _JWT_REUSE = 60, 540, 300
_CLOCKS_AGREE = 30
# A token lasts an hour. Counting by our own clock keeps that true however far GitHub's is from it.
_TOKEN_REUSE = 3300
# GitHub may answer 401 to a new token for a few seconds.
_TOKEN_WARM_UP = 5


@dataclass(slots=True)
class Token:
    value: str
    minted_at: float
    has_worked: bool = False

    def is_younger_than(self, seconds: float) -> bool:
        """After the clock has stepped back, its age is unknown."""
        return 0 <= time.time() - self.minted_at < seconds

    @property
    def may_be_warming_up(self) -> bool:
        return not self.has_worked and self.is_younger_than(_TOKEN_WARM_UP)


class Credentials:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._jwt: Token | None = None
        self._skew = 0.0
        self._tokens: dict[int, Token] = {}

    def jwt(self) -> str:
        """Signed here, because gidgethub would date it by our clock."""
        if self._jwt is None or not self._jwt.is_younger_than(_JWT_REUSE):
            now = int(time.time() + self._skew)
            claims = {"iat": now - _JWT_BACKDATED, "exp": now + _JWT_LIFE, "iss": self.settings.app_id}
            self._jwt = Token(jwt.encode(claims, self.settings.private_key, "RS256"), time.time())
        return self._jwt.value

    def follow_clock(self, github_now: float) -> bool:
        """After GitHub has refused a JWT. Returns whether one that is dated by its clock would differ."""
        skew = github_now - time.time()
        differs = abs(skew - self._skew) > _CLOCKS_AGREE
        if differs:
            self._skew, self._jwt = skew, None
        return differs

    def token(self, installation: int) -> Token | None:
        token = self._tokens.get(installation)
        return token if token and token.is_younger_than(_TOKEN_REUSE) else None

    def keep(self, installation: int, value: str) -> Token:
        token = self._tokens[installation] = Token(value, time.time())
        return token

    def discard(self, installation: int, token: Token) -> None:
        if self._tokens.get(installation) is token:
            del self._tokens[installation]
