"""The accounts whose installations are served. Only the id counts: a login can pass to someone else."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from app.core.model.policy import Login

_FIND_ID = "`gh api users/LOGIN --jq .id` prints an account's id"


def _account_id(typed: object) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,17}", str(typed).strip()):
        raise ValueError(f"is not an account's id. Write it like acme = 1234. {_FIND_ID}")
    return int(str(typed))


def _some(owners: dict[str, int]) -> dict[str, int]:
    if not owners:
        raise ValueError("names nobody. Add a line like acme = 1234, or remove the section")
    return owners


Owners = Annotated[dict[Login, Annotated[int, BeforeValidator(_account_id)]], AfterValidator(_some)]


def owner_pairs(typed: str) -> dict[str, str] | None:
    """From a variable: `acme:1234,maya:56`, or `*` for all."""
    if typed == "*":
        return None
    entries = re.findall(r"[^\s,;]+", re.sub(r"\s*[:=]\s*", ":", typed))
    if not entries or not all(re.fullmatch(r"@?[\w-]+:[1-9][0-9]{0,17}", entry) for entry in entries):
        raise ValueError(
            f"is not a list of accounts with their ids. Write it like acme:1234,maya:56. {_FIND_ID}"
        )
    return dict(entry.split(":") for entry in entries)
