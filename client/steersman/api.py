"""Requests, retries and errors, without I/O.

A `Plan` is a generator that yields what it needs done, a `Request` or a number of seconds to sleep, and is
sent the outcome. `Client` and `AsyncClient` differ only in how they carry those two things out.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Generator
from typing import Any, TypeAlias, TypeVar
from urllib.parse import urlsplit

from steersman import __version__, report
from steersman.errors import BadInput, Conflict, Refused, Unreachable
from steersman.local import own_server
from steersman.values import Record, Step

DEFAULT_URL = "http://127.0.0.1:8080"
FOREVER = float("inf")
# Below the idle timeout of common proxies.
LONGEST_HOLD = 25.0
LARGEST_RESPONSE = 64 * 2**20
# The fields that people will read, and those that hold such fields.
PROSE = frozenset(
    {
        "reason",
        "question",
        "options",
        "default",
        "evidence",
        "summary",
        "url",
        "title",
        "body",
        "text",
        "tool",
        "feedback",
    }
)

T = TypeVar("T")
R = TypeVar("R", bound=Record)


class Request:
    def __init__(self, method: str, path: str, body: bytes | None, timeout: float) -> None:
        self.method, self.path, self.body, self.timeout = method, path, body, timeout


class Response:
    def __init__(self, status: int, body: bytes, location: str | None) -> None:
        self.status, self.body, self.location = status, body, location


# A request's outcome is a Response, or why there was none.
Outcome: TypeAlias = Response | Exception | None
Plan: TypeAlias = Generator[Request | float, Outcome, T]


def _log_retry(error: Unreachable) -> None:
    import logging

    logging.getLogger("steersman").warning("%s Trying again.", error)


class Api:
    """Where the server is, and how long to keep trying it. Holds no connection: nothing needs closing."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        retry_for: float = 10,
        timeout: float = 15,
        on_retry: Callable[[Unreachable], object] = _log_retry,
    ) -> None:
        url = url or os.environ.get("STEERSMAN_URL", "").strip()
        token = os.environ.get("STEERSMAN_TOKEN") if token is None else token
        if not url and token is None:
            url, token = own_server() or ("", "")
        self.url, self.token = _checked_url(url or DEFAULT_URL), (token or "").strip()
        if not (self.token.isascii() and self.token.isprintable()):
            raise BadInput("The token has characters that no token has. Copy it into STEERSMAN_TOKEN again.")
        self.retry_for, self.timeout, self.on_retry = retry_for, timeout, on_retry
        # Whether secrets are masked in what is sent. They are by the runner, and by whatever it starts.
        self.masks = report.VARIABLE in os.environ
        # A run sets these on its own copy.
        self.waits = True
        self.runner: str | None = None
        self.open_step: Step | None = None

    def _headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "User-Agent": f"steersman/{__version__}"}
        return headers | {"Authorization": f"Bearer {self.token}"} if self.token else headers

    def _proxy(self) -> str | None:
        """Only HTTPS uses a proxy: plain HTTP would show it the token."""
        if not self.url.startswith("https:"):
            return None
        if not (proxy := os.environ.get("https_proxy") or os.environ.get("HTTPS_PROXY")):
            return None
        from urllib.request import proxy_bypass

        if proxy_bypass(urlsplit(self.url).netloc):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def _call(
        self,
        shape: type[R],
        method: str,
        path: str,
        fields: dict[str, Any] | None = None,
        *,
        until: float = 0,
        hold: bool = False,
    ) -> Plan[R]:
        """One answer, tried for `retry_for` seconds or `until` a monotonic time, which `hold` waits for."""
        fields = {name: value for name, value in (fields or {}).items() if value is not None}
        if not PROSE.isdisjoint(fields):
            fields = self._fit_to_send(fields)
        give_up = max(until, time.monotonic() + self.retry_for)
        failures = 0
        while True:
            held = round(min(max(until - time.monotonic(), 0), LONGEST_HOLD), 3) if hold else 0
            request = _request(method, path, fields | {"wait": held} if held else fields, self.timeout + held)
            try:
                return self._read(shape, (yield request))
            except Unreachable as error:
                left = give_up - time.monotonic()
                if left <= 0:
                    raise
                if failures % 20 == 0:
                    self.on_retry(error)
            # Jitter keeps a fleet from returning to a restarted server all at once.
            yield min(0.1 * 2 ** min(failures, 5) * (0.5 + os.urandom(1)[0] / 512), left)
            failures += 1

    def _fit_to_send(self, fields: dict[str, Any]) -> dict[str, Any]:
        """No text is refused for a bad byte, and no summary for its length."""
        from steersman.masking import Secrets
        from steersman.text import LONGEST_SUMMARY, cut, valid

        secrets = Secrets(os.environ, self.token) if self.masks else None
        if secrets:
            secrets.check_answers([fields.get(name) for name in ("options", "default", "schema")])

        def fit(name: str, value: Any) -> Any:
            if name not in PROSE:
                return value
            if isinstance(value, list):
                return [fit(name, each) for each in value]
            if isinstance(value, dict) and name == "evidence":
                return {inner: fit(inner, each) for inner, each in value.items()}
            if not isinstance(value, str):
                return value
            # The server takes a request that reads like an earlier one for that one.
            text = valid(secrets.mask(value, apart=name in ("question", "reason")) if secrets else value)
            return cut(text, LONGEST_SUMMARY) if name == "summary" else text

        return {name: fit(name, value) for name, value in fields.items()}

    def _read(self, shape: type[R], outcome: Outcome) -> R:
        if not isinstance(outcome, Response):
            raise self._unreachable(f"{type(outcome).__name__}: {outcome!s:.200}") from outcome
        status = outcome.status
        if 300 <= status < 400:
            raise self._unreachable(
                f"it redirects to {outcome.location!r:.200}, and the token is not sent on"
            )
        try:
            body = json.loads(outcome.body)
            if status < 300:
                return shape(body)
            code, detail = str(body["code"]), str(body["detail"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._unreachable(f"its HTTP {status} answer is not Steersman's") from None
        if status >= 500 or status in (408, 429) or code == "syncing":
            raise Unreachable(f"Steersman at {self.url} cannot answer now: {detail} ({status} {code}).")
        if status == 401 and not self.token:
            detail = "No token was given. Set STEERSMAN_TOKEN."
        raise (Conflict if status == 409 else Refused)(status, code, detail)

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(
            f"Cannot reach Steersman at {self.url}: {cause}. Check the server and STEERSMAN_URL."
        )


def _request(method: str, path: str, fields: dict[str, Any], timeout: float) -> Request:
    if method == "GET":
        from urllib.parse import urlencode

        return Request(method, f"{path}?{urlencode(fields)}" if fields else path, None, timeout)
    try:
        return Request(method, path, _json(fields), timeout)
    except (TypeError, ValueError) as error:
        raise BadInput(f"This cannot be sent as JSON: {error}.") from None


def _json(fields: dict[str, Any]) -> bytes:
    # Unescaped, an emoji takes a third of the room. A lone surrogate becomes the escape that JSON has for it.
    return json.dumps(fields, allow_nan=False, ensure_ascii=False).encode(errors="backslashreplace")


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if usable and url.isascii() and len(url.split()) == 1 and not (parts.query or "@" in parts.netloc):
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise BadInput(
        "STEERSMAN_URL must look like https://steersman.example.com or http://127.0.0.1:8080, "
        "with no password or query."
    )
