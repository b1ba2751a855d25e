"""Single questions to GitHub."""

from datetime import datetime

from msgspec import convert

from app.core.model.inputs import Repository, Titled
from app.github.catch_up.installations import account_of
from app.github.client import GitHub
from app.github.errors import Refused
from app.github.payloads import Identified, Repo, Thread
from app.github.refusals import unless_missing
from app.settings import Settings


async def find_repository(settings: Settings, github: GitHub, name: str) -> Repository | None:
    """None unless the App is installed on it, and its owner is served."""
    try:
        installation = (await github.call("GET", f"/repos/{name}/installation")).data
        if installation.get("suspended_at") or not settings.serves(account_of(installation)):
            return None
        found = (await github.call("GET", f"/repos/{name}", installation=installation["id"])).data
    except Refused:
        return None
    return convert(found, Repo).installed_by(Identified(installation["id"]))


async def repository_names(github: GitHub, installation: int) -> list[str]:
    pages = github.pages("/installation/repositories?per_page=100", installation=installation)
    return [each["full_name"].lower() async for page in pages for each in page.data["repositories"]]


async def can_write(github: GitHub, repository: Repository, login: str) -> bool:
    """As it stands now. Raises `Refused` if GitHub will not say."""
    path = f"/repos/{repository.name}/collaborators/{login}/permission"
    found = await unless_missing(github.call("GET", path, installation=repository.installation))
    return found is not None and found.data["permission"] in ("admin", "write")


async def default_branch(github: GitHub, repository: Repository) -> str:
    found = await github.call("GET", f"/repos/{repository.name}", installation=repository.installation)
    return str(found.data["default_branch"])


async def title(github: GitHub, repository: Repository, number: int) -> Titled:
    path = f"/repos/{repository.name}/issues/{number}"
    return convert((await github.call("GET", path, installation=repository.installation)).data, Thread).titled


async def review_time(github: GitHub, repository: Repository, pull_request: int, review: int) -> int | None:
    """When it was submitted. None if GitHub does not show it."""
    path = f"/repos/{repository.name}/pulls/{pull_request}/reviews/{review}"
    try:
        submitted = (await github.call("GET", path, installation=repository.installation)).data.get(
            "submitted_at"
        )
    except Refused:
        return None
    return int(datetime.fromisoformat(submitted).timestamp()) if submitted else None


async def merge_time(github: GitHub, repository: Repository, pull_request: int) -> int | None:
    """None if it has not been merged, or GitHub does not show it."""
    path = f"/repos/{repository.name}/pulls/{pull_request}"
    try:
        pull = convert((await github.call("GET", path, installation=repository.installation)).data, Thread)
    except Refused:
        return None
    return int(pull.merged_at.timestamp()) if pull.merged_at else None
