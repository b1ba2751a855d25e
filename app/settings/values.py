"""Turning what people type into values. Each complaint continues a sentence that opens with the variable."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import TypeAdapter, ValidationError

from app.core.model.policy import LoginOrTeam

_login: TypeAdapter[str] = TypeAdapter(LoginOrTeam)


def logins(typed: str) -> frozenset[str]:
    # Each word of "Maya Patel" or "sam and noor" would be somebody's login.
    for position, entry in enumerate(re.findall(r"[^,;\n]+", typed), start=1):
        if len(words := entry.split()) > 1 and not all(word.startswith("@") for word in words):
            raise ValueError(
                f"has an entry (number {position}) that is not one login. Put commas between logins"
            )
    found = set()
    for position, word in enumerate(re.findall(r"[^\s,;]+", typed), start=1):
        try:
            found.add(_login.validate_python(word))
        except ValidationError:
            raise ValueError(
                f"has an entry (number {position}) that is not a GitHub login or team. "
                "List them one by one, such as maya,sam,@acme/backend"
            ) from None
    return frozenset(found)


def repository(typed: str) -> str | None:
    """`acme/api` or `acme/*`, also as it is copied from a browser or a git remote."""
    pattern = r"(?:https?://[^/]+/|git@[^:]+:)?([a-z0-9_-]+/(?:\*|[a-z0-9_.-]+?))(?:\.git)?/?"
    found = re.fullmatch(pattern, typed.strip().lower())
    return found[1] if found else None


def count(typed: str) -> str:
    if re.fullmatch(r"[1-9]\d*([.,]\d{3})+", typed):
        raise ValueError("could be read in two ways. Write it in digits alone, such as 5000")
    return typed


def rsa_key(pem: str) -> RSAPrivateKey:
    try:
        key = load_pem_private_key(pem.replace("\\r", "").replace("\\n", "\n").encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if key is None and re.fullmatch(r"[/~.].*|.*\.(pem|key)", pem):
        raise ValueError("holds a path, not the key itself. Put the path in STEERSMAN_PRIVATE_KEY_PATH")
    if not isinstance(key, RSAPrivateKey):
        raise ValueError(
            "does not hold an unencrypted RSA private key. "
            "Use the whole .pem file from the App's settings page, BEGIN and END lines included"
        )
    return key


def _is_url(typed: str, schemes: tuple[str, ...]) -> bool:
    try:
        url = urlsplit(typed)
        return url.scheme in schemes and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def web_url(typed: str) -> str:
    if not _is_url(typed, ("http", "https")) or re.search(r"[\s?#@\"'<>\\]", typed):
        raise ValueError("is not a plain web address. Write it like https://example.com")
    return typed.rstrip("/")


def public_url(typed: str) -> str:
    """People copy it from the webhook's address on GitHub."""
    return web_url(typed).removesuffix("/webhook")


def github_api_url(typed: str) -> str:
    if urlsplit(web_url(typed)).hostname in ("github.com", "www.github.com"):
        raise ValueError("names GitHub's website, not its API. Leave it unset for github.com")
    return web_url(typed)


def redis_url(typed: str) -> str:
    if not (_is_url(typed, ("redis", "rediss")) or typed.startswith("unix:///")):
        raise ValueError(
            "is not a Redis address. Write redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH"
        )
    return typed


def path(typed: str) -> Path:
    try:
        return Path(typed).expanduser().absolute()
    except RuntimeError:
        raise ValueError("starts with a home folder that does not exist. Give the full path") from None


def shaped(pattern: str, complaint: str) -> Callable[[str], str]:
    def check(typed: str) -> str:
        if not re.fullmatch(pattern, typed):
            raise ValueError(complaint)
        return typed

    return check
