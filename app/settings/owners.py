"""The accounts whose installations are served. Only the id counts: a login can pass to someone else."""

import re


def owner_pairs(typed: str) -> dict[str, int] | None:
    """From a variable: `acme:1234,maya:56`, or `*` for all."""
    if typed == "*":
        return None
    entries = re.findall(r"[^\s,;]+", re.sub(r"\s*[:=]\s*", ":", typed))
    found = [re.fullmatch(r"@?([\w-]+):([1-9][0-9]{0,17})", entry, re.ASCII) for entry in entries]
    if not found or not all(found):
        raise ValueError(
            "is not a list of accounts with their ids. Write it like acme:1234,maya:56. "
            "`gh api users/LOGIN --jq .id` prints an account's id"
        )
    return {each[1].lower(): int(each[2]) for each in found if each}
