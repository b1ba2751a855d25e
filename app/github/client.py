"""Calls to GitHub's REST API, as the App or as one of its installations."""

import asyncio
import json
import time
import urllib.request
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self

import aiohttp
from gidgethub import sansio
from yarl import URL

from app.github.credentials import Credentials, Token
from app.github.errors import Refused, Throttled, Unavailable

# GitHub ends a request after ten seconds, so a call that we time out is over on its side too.
TIMEOUT = 12
_HEADERS = {
    **sansio.create_headers("steersman", accept="application/vnd.github+json"),
    "x-github-api-version": "2022-11-28",
}
_MOST_REDIRECTS = 3
_SUSPENDED_REST = 60
_READ_RESTS = (0.1, 0.4)


def timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def data(self) -> Any:
        return self._deciphered()[0]

    @property
    def next_page(self) -> str | None:
        return self._deciphered()[2]

    @property
    def date(self) -> float:
        """GitHub's clock, to the second."""
        return parsedate_to_datetime(self.headers["date"]).timestamp()

    def _deciphered(self) -> tuple[Any, object, str | None]:
        try:
            return sansio.decipher_response(self.status, self.headers, self.body)
        except ValueError:
            raise Unavailable("GitHub's answer was not JSON", unanswered=True) from None


class GitHub:
    """Use as `async with GitHub(credentials) as github`, on one event loop."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._api = URL(credentials.settings.github_api_url)
        self._origin = self._api.origin()
        self._minting: dict[int, asyncio.Task[Token]] = {}

    async def __aenter__(self) -> Self:
        # Looked up once: aiohttp's own `trust_env` does it, in a thread, for every call.
        bypass = urllib.request.proxy_bypass(self._api.host or "")
        self._session = aiohttp.ClientSession(
            headers=_HEADERS,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=None if bypass else urllib.request.getproxies().get(self._api.scheme),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def call(
        self, method: str, path: str, body: object = None, *, installation: int | None = None
    ) -> Response:
        """`path` is under the API's base, or a URL that GitHub gave us. Without `installation`, calls as the App."""
        url = URL(f"{self._api}{path}" if path.startswith("/") else path, encoded=True)
        if installation is None:
            return _checked(await self._follow(method, url, body, self._credentials.jwt()))
        for _ in range(2):
            token = self._credentials.token(installation) or await self._mint_once(installation)
            response = await self._follow(method, url, body, token.value)
            if response.status != 401 or token.may_be_warming_up:
                break
            self._credentials.discard(installation, token)
        token.has_worked |= response.status != 401
        return _checked(response)

    async def read(self, path: str, *, installation: int | None = None) -> Response:
        """A GET that rides out a passing fault, since a long walk would otherwise rarely get to its end."""
        for rest in _READ_RESTS:
            try:
                return await self.call("GET", path, installation=installation)
            except Unavailable:
                await asyncio.sleep(rest)
        return await self.call("GET", path, installation=installation)

    async def pages(self, path: str, *, installation: int | None = None) -> AsyncIterator[Response]:
        following: str | None = path
        while following:
            response = await self.read(following, installation=installation)
            yield response
            following = response.next_page

    async def _mint_once(self, installation: int) -> Token:
        if installation not in self._minting:
            self._minting[installation] = task = asyncio.create_task(self._mint(installation))
            task.add_done_callback(lambda _: self._minting.pop(installation))
        return await asyncio.shield(self._minting[installation])

    async def _mint(self, installation: int) -> Token:
        try:
            response = await self.call("POST", f"/app/installations/{installation}/access_tokens")
        except Refused as refusal:
            # Only a 404 says that the installation is gone for good.
            if refusal.status == 403:
                raise Throttled(str(refusal), _SUSPENDED_REST) from None
            raise
        return self._credentials.keep(installation, response.data["token"])

    async def _follow(self, method: str, url: URL, body: object, bearer: str) -> Response:
        """Redirects are followed here, because aiohttp would turn a POST into a GET."""
        headers = {"authorization": f"Bearer {bearer}"}
        for _ in range(_MOST_REDIRECTS + 1):
            if url.origin() != self._origin:
                raise Unavailable("GitHub pointed to another host, which must not see our token")
            try:
                async with self._session.request(
                    method, url, json=body, headers=headers, allow_redirects=False
                ) as sent:
                    response = Response(sent.status, sent.headers, await sent.read())
            except aiohttp.ClientConnectorError as error:
                raise Unavailable(f"GitHub cannot be reached: {error}") from None
            except (aiohttp.ClientError, TimeoutError) as error:
                raise Unavailable(f"GitHub did not answer: {type(error).__name__}", unanswered=True) from None
            if response.status not in (301, 302, 307, 308) or "location" not in response.headers:
                return response
            url = url.join(URL(response.headers["location"]))
        raise Unavailable("GitHub kept redirecting")


def _checked(response: Response) -> Response:
    status, headers = response.status, response.headers
    if 200 <= status < 300:
        return response
    why = f"GitHub answered {status}: {_message(response.body)}"
    if status in (403, 429):
        if headers.get("retry-after", "").isdecimal():
            raise Throttled(why, int(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
            now = response.date if "date" in headers else time.time()
            raise Throttled(why, max(1.0, int(headers["x-ratelimit-reset"]) - now))
        # Only the message tells a suspension or a secondary limit from a refusal.
        if "suspended" in why.lower():
            raise Throttled(why, _SUSPENDED_REST)
        if status == 429 or "rate limit" in why.lower() or "abuse" in why.lower():
            raise Throttled(why, None)
    if status in (401, 408) or not 400 <= status < 500:
        raise Unavailable(why)
    raise Refused(why, status)


def _message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])[:200]
    except (ValueError, KeyError, TypeError):
        return "no message"
