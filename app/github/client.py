"""The one way to call GitHub: as the App, as one of its installations, as a person, or as nobody.

gidgethub makes the headers and reads the answers. Its `GitHubAPI` is not used: it turns a redirected POST into
a GET, and hides an answer's status and date.
"""

import asyncio
import json
import re
import time
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Self

import aiohttp
import msgspec
from gidgethub import sansio
from yarl import URL

from app.github.credentials import Credentials, Token
from app.github.errors import Refused, Suspended, Throttled, Unavailable

# GitHub ends a request after ten seconds, so a call that we time out is over on its side too.
TIMEOUT = 12
_API_VERSION = {"x-github-api-version": "2022-11-28"}
_MOST_REDIRECTS = 3
_SUSPENDED_DELAY = 60
_READ_DELAYS = (0.1, 0.4)
_NOT_MODIFIED = 304
_LAST_PAGE = re.compile(r'<([^>]+)>;\s*rel="last"')


def timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def data(self) -> Any:
        return self._deciphered[0]

    @property
    def next_page(self) -> str | None:
        return self._deciphered[2]

    @property
    def last_page(self) -> str | None:
        found = _LAST_PAGE.search(self.headers.get("link", ""))
        return found[1] if found else None

    @property
    def date(self) -> float:
        """GitHub's clock, to the second."""
        return parsedate_to_datetime(self.headers["date"]).timestamp()

    @cached_property
    def _deciphered(self) -> tuple[Any, object, str | None]:
        try:
            return sansio.decipher_response(self.status, self.headers, self.body)
        except ValueError:
            raise Unavailable("GitHub's answer was not JSON", unanswered=True) from None


class Host:
    """GitHub's API or its site. Use as `async with Host(url) as host`, on one event loop."""

    def __init__(self, url: str, accept: str = "application/vnd.github+json") -> None:
        self._base, self._accept = URL(url), accept
        self._prefix = str(self._base)

    async def __aenter__(self) -> Self:
        # Looked up once: aiohttp's own `trust_env` does it, in a thread, for every call.
        bypass = urllib.request.proxy_bypass(self._base.host or "")
        self._session = aiohttp.ClientSession(
            headers=sansio.create_headers("steersman", accept=self._accept) | _API_VERSION,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT),
            json_serialize_bytes=msgspec.json.encode,
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=None if bypass else urllib.request.getproxies().get(self._base.scheme),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(
        self, method: str, path: str, body: object = None, bearer: str | None = None, etag: str | None = None
    ) -> Response:
        """GitHub's answer, whatever its status. `path` is under the base, or a URL that GitHub gave us."""
        url = (
            URL(self._prefix + path, encoded=True)
            if path.startswith("/")
            else self._own(URL(path, encoded=True))
        )
        headers = {"authorization": f"Bearer {bearer}"} if bearer else {}
        headers |= {"if-none-match": etag} if etag else {}
        # Redirects are followed here, because aiohttp would turn a POST into a GET.
        for _ in range(_MOST_REDIRECTS + 1):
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
            url = self._own(url.join(URL(response.headers["location"])))
        raise Unavailable("GitHub kept redirecting")

    def _own(self, url: URL) -> URL:
        if url.origin() != self._base.origin():
            raise Unavailable("GitHub pointed to another host, which must not see our token")
        return url


class GitHub(Host):
    """The API, with the App's credentials."""

    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials.settings.github_api_url)
        self._credentials = credentials
        self._minting: dict[int, asyncio.Task[Token]] = {}

    async def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        installation: int | None = None,
        etag: str | None = None,
    ) -> Response:
        """Without `installation`, calls as the App. With `etag`, the answer may be a 304, which has no data."""
        if installation is None:
            response = await self.send(method, path, body, self._credentials.jwt())
            if (
                response.status == 401
                and "date" in response.headers
                and self._credentials.follow_clock(response.date)
            ):
                response = await self.send(method, path, body, self._credentials.jwt())
            return checked(response)
        for _ in range(2):
            token = self._credentials.token(installation) or await self._mint_once(installation)
            response = await self.send(method, path, body, token.value, etag)
            if response.status != 401 or token.may_be_warming_up:
                break
            self._credentials.discard(installation, token)
        token.has_worked |= response.status != 401
        return response if etag and response.status == _NOT_MODIFIED else checked(response)

    async def read_as_user(self, path: str, token: str) -> Response:
        """A token that GitHub no longer honours raises `Refused` with the status 401: only its owner can renew it."""
        response = await self.send("GET", path, bearer=token)
        if response.status == 401:
            raise Refused("GitHub answered 401", 401)
        return checked(response)

    async def read(self, path: str, *, installation: int | None = None, etag: str | None = None) -> Response:
        """A GET that rides out a passing fault, since a long walk would otherwise rarely get to its end."""
        return await _despite_faults(lambda: self.call("GET", path, installation=installation, etag=etag))

    async def query(self, query: str, installation: int, **variables: object) -> Any:
        """A GraphQL query's data, in which what does not exist is null. Other errors come with status 200 too."""
        # Enterprise Server has it beside /api/v3, not under it.
        url, body = f"{self._prefix.removesuffix('/v3')}/graphql", {"query": query, "variables": variables}
        answer = (await _despite_faults(lambda: self.call("POST", url, body, installation=installation))).data
        errors = [each for each in answer.get("errors", ()) if each.get("type") != "NOT_FOUND"]
        if errors or not answer.get("data"):
            raise Unavailable(
                f"GitHub's GraphQL API answered {errors[0].get('type') if errors else 'nothing'}"
            )
        return answer["data"]

    async def pages(self, path: str, *, installation: int | None = None) -> AsyncIterator[Response]:
        following: str | None = path
        while following:
            response = await self.read(following, installation=installation)
            yield response
            following = response.next_page

    def forget_token(self, installation: int) -> None:
        if token := self._credentials.token(installation):
            self._credentials.discard(installation, token)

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
                raise Suspended(str(refusal), _SUSPENDED_DELAY) from None
            raise
        return self._credentials.keep(installation, response.data["token"])


async def _despite_faults(ask: Callable[[], Awaitable[Response]]) -> Response:
    for delay in _READ_DELAYS:
        try:
            return await ask()
        except Unavailable:
            await asyncio.sleep(delay)
    return await ask()


def checked(response: Response) -> Response:
    """A success as it is. Anything else raises what the caller should do about it."""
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
            raise Suspended(why, _SUSPENDED_DELAY)
        if status == 429 or "rate limit" in why.lower() or "abuse" in why.lower():
            raise Throttled(why, None)
    if status in (401, 408) or not 400 <= status < 500:
        raise Unavailable(why)
    raise Refused(why, status)


def _message(body: bytes) -> str:
    """A failed validation gives its reasons apart."""
    try:
        answer = json.loads(body)
        reasons = (
            each
            if isinstance(each, str)
            else each.get("message") or f"{each.get('field')} {each.get('code')}"
            for each in answer.get("errors") or ()
        )
        return ": ".join([str(answer["message"]), *reasons])[:200]
    except (ValueError, KeyError, TypeError, AttributeError):
        return "no message"
