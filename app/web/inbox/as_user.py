"""Calls to GitHub on a person's behalf. A token that it no longer honours raises `Refused` with the status 401."""

from typing import TYPE_CHECKING, Any

from app.github.errors import Refused, Suspended
from app.web.backend import backend

if TYPE_CHECKING:
    from app.github.client import GitHub


def redeem(callback: str, code: str, verifier: str) -> tuple[str, int | None]:
    """A person's token for a sign-in's code, and the seconds that it lasts if the App's user tokens expire."""
    from app.github.client import Host, checked

    settings = backend().settings
    proof = {
        "client_id": settings.client_id,
        "client_secret": settings.client_secret and settings.client_secret.get_secret_value(),
        "redirect_uri": callback,
        "code": code,
        "code_verifier": verifier,
    }

    async def ask(_api: "GitHub") -> Any:
        async with Host(settings.github_web_url, accept="application/json") as site:
            return checked(await site.send("POST", "/login/oauth/access_token", proof)).data

    # A refusal is a 200 too.
    if "error" in (granted := backend().ask_github(ask)):
        raise Refused(str(granted["error"]), 400)
    return granted["access_token"], granted.get("expires_in")


def identity(token: str) -> tuple[str, int]:
    found = backend().ask_github(lambda github: github.read_as_user("/user", token)).data
    return found["login"].lower(), found["id"]


def readable_repositories(token: str) -> set[int]:
    """Those of the App's repositories that the person has been given access to."""

    async def ask(github: "GitHub") -> set[int]:
        readable: set[int] = set()
        for installation in await _ids(github, token, "/user/installations", "installations"):
            try:
                path = f"/user/installations/{installation}/repositories"
                readable.update(await _ids(github, token, path, "repositories"))
            except (Refused, Suspended) as error:
                # One suspended or removed installation must not hide the others.
                if isinstance(error, Refused) and error.status == 401:
                    raise
        return readable

    return backend().ask_github(ask)


async def _ids(github: "GitHub", token: str, path: str, rows: str) -> list[int]:
    ids: list[int] = []
    following: str | None = f"{path}?per_page=100"
    while following:
        page = await github.read_as_user(following, token)
        ids += [row["id"] for row in page.data[rows]]
        following = page.next_page
    return ids
