"""Checks App JWTs and tokens against the sandbox's clock."""

import secrets
from functools import lru_cache

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from sandbox.model import Installation, Refusal, Token
from sandbox.world import World


@lru_cache(maxsize=8)
def _public_key(pem: str) -> RSAPublicKey:
    key = load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
    assert isinstance(key, RSAPrivateKey)
    return key.public_key()


def check_jwt(w: World, authorization: str) -> None:
    scheme, _, text = authorization.partition(" ")
    try:
        if scheme.lower() != "bearer":
            raise jwt.DecodeError
        claims = jwt.decode(
            text,
            _public_key(w.app.pem),
            algorithms=["RS256"],
            options={"verify_exp": False, "verify_iat": False, "verify_iss": False},
        )
    except jwt.InvalidTokenError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    issued, expires, now = claims.get("iat"), claims.get("exp"), w.now()
    if str(claims.get("iss")) not in (str(w.app.id), w.app.client_id):
        raise Refusal(401, "'Issuer' claim ('iss') must be the App's id or client id")
    if not isinstance(issued, int) or issued > now:
        raise Refusal(401, "'Issued at' claim ('iat') must be an Integer representing a time in the past")
    if not isinstance(expires, int) or expires <= now:
        raise Refusal(
            401, "'Expiration time' claim ('exp') must be a numeric value representing a future time"
        )
    if expires > now + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")


def find_token(w: World, authorization: str) -> Token | None:
    scheme, _, text = authorization.partition(" ")
    token = w.tokens.get(text) if scheme.lower() in ("bearer", "token") else None
    return token if token and token.expires_at > w.now() else None


def mint(w: World, token: Token) -> str:
    if isinstance(token.holder, Installation):
        text = f"ghs_{w.app.id}_" + ".".join(secrets.token_urlsafe(size) for size in (27, 290, 64))
    else:
        text = f"ghu_{secrets.token_hex(18)}"
    w.tokens[text] = token
    return text
