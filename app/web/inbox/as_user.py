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


def repositories(token: str) -> dict[int, bool]:
    """Those of the App's repositories that the person has been given access to, and whether they may write to each.

    These calls count against the person's allowance, and not the installation's, which stops need.
    """

    settings = backend().settings

    async def ask(github: "GitHub") -> dict[int, bool]:
        found: dict[int, bool] = {}
        for installation in await _rows(github, token, "/user/installations", "installations"):
            if not settings.serves((installation.get("account") or {}).get("id")):
                continue
            path = f"/user/installations/{installation['id']}/repositories"
            try:
                for row in await _rows(github, token, path, "repositories"):
                    found[row["id"]] = row.get("permissions", {}).get("push", False)
            except (Refused, Suspended) as error:
                # One suspended or removed installation must not hide the others.
                if isinstance(error, Refused) and error.status == 401:
                    raise
        return found

    return backend().ask_github(ask)


async def _rows(github: "GitHub", token: str, path: str, name: str) -> list[Any]:
    rows: list[Any] = []
    following: str | None = f"{path}?per_page=100"
    while following:
        page = await github.read_as_user(following, token)
        rows += page.data[name]
        following = page.next_page
    return rows
