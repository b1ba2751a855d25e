"""Calls to GitHub on a person's behalf. Imported on first use, since Authlib and Requests are large."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session

from app.github.errors import Refused, Unavailable
from app.settings import Settings

_TIMEOUT = 12
_PAGE = 100
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


class Grant(NamedTuple):
    token: str
    # None if the App's user tokens never expire.
    seconds: int | None


def _client(settings: Settings, **options: Any) -> OAuth2Session:
    secret = settings.client_secret.get_secret_value() if settings.client_secret else None
    return OAuth2Session(
        settings.client_id,
        secret,
        token_endpoint_auth_method="client_secret_post",
        code_challenge_method="S256",
        default_timeout=_TIMEOUT,
        **options,
    )


def authorization_url(settings: Settings, callback: str, state: str, verifier: str) -> str:
    with _client(settings, redirect_uri=callback) as client:
        url = f"{settings.github_web_url}/login/oauth/authorize"
        return client.create_authorization_url(url, state, verifier)[0]


def redeem(settings: Settings, callback: str, code: str, verifier: str) -> Grant:
    url = f"{settings.github_web_url}/login/oauth/access_token"
    with _client(settings, redirect_uri=callback) as client:
        try:
            token = client.fetch_token(
                url, grant_type="authorization_code", code=code, code_verifier=verifier
            )
        except AuthlibBaseError as error:
            raise Refused(str(error.error), 400) from None
        except (requests.RequestException, ValueError) as error:
            raise Unavailable(f"GitHub did not answer: {type(error).__name__}") from None
    return Grant(token["access_token"], int(token["expires_in"]) if "expires_in" in token else None)


class User:
    """A token that GitHub no longer honours raises `Refused` with the status 401."""

    def __init__(self, settings: Settings, token: str) -> None:
        self._api = settings.github_api_url
        self._client = _client(settings, token={"access_token": token, "token_type": "bearer"})

    def close(self) -> None:
        self._client.close()

    def identity(self) -> tuple[str, int]:
        found = self._get("/user")
        return found["login"].lower(), found["id"]

    def readable_repositories(self) -> set[int]:
        """Those of the App's repositories that the person has been given access to."""
        ids: set[int] = set()
        for installation in self._all("/user/installations", "installations"):
            path = f"/user/installations/{installation['id']}/repositories"
            try:
                ids.update(repository["id"] for repository in self._all(path, "repositories"))
            except Refused as refusal:
                # One suspended or removed installation must not hide the others.
                if refusal.status == 401:
                    raise
        return ids

    def _all(self, path: str, name: str) -> Iterator[Any]:
        for number in count(1):
            rows = self._get(f"{path}?per_page={_PAGE}&page={number}")[name]
            yield from rows
            if len(rows) < _PAGE:
                return

    def _get(self, path: str) -> Any:
        try:
            response = self._client.get(self._api + path, headers=_HEADERS)
            if response.status_code in (401, 403, 404) and "rate limit" not in response.text.lower():
                raise Refused(f"GitHub answered {response.status_code}", response.status_code)
            response.raise_for_status()
            return response.json()
        except requests.RequestException as error:
            raise Unavailable(f"GitHub did not answer: {type(error).__name__}") from None
