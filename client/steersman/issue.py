"""Issues, as people type or paste them."""

import re

from steersman.errors import BadInput

_ISSUE = (
    r"(?:(?:https?://)?[^/\s]+/(?:api/v3/)?(?:repos/)?)??"
    r"([\w-]+)/([\w.-]+)(?:#|/(?:issues|pulls?)/)([0-9]{1,10})(?:[/?#]\S*)?"
)


class Issue:
    """`acme/api#42`, or the URL of an issue or a pull request, or of one of its comments or tabs."""

    def __init__(self, text: "str | Issue") -> None:
        typed = str(text).strip().strip("\ufeff<>`'\"().,")
        found = re.fullmatch(_ISSUE, typed, re.ASCII | re.IGNORECASE)
        if not found or found[2] in (".", "..") or not int(found[3]):
            raise BadInput(f"{str(text)[:200]!r} is not an issue. Write it as acme/api#42, or paste its URL.")
        self.owner, self.repo, self.number = found[1], found[2], int(found[3])

    @property
    def path(self) -> str:
        return f"/v1/repos/{self.owner}/{self.repo}/issues/{self.number}"

    def sibling(self, other: "int | str") -> int:
        """The number of a pull request in the same repository, given as 57, #57 or in full."""
        typed = str(other).strip().removeprefix("#")
        sibling = Issue(f"{self.owner}/{self.repo}#{typed}" if typed.isdecimal() else typed)
        if sibling != Issue(f"{self.owner}/{self.repo}#{sibling.number}"):
            raise BadInput(f"{sibling} is not in the repository of {self}, so they cannot be linked.")
        return sibling.number

    def __str__(self) -> str:
        return f"{self.owner}/{self.repo}#{self.number}"

    def __repr__(self) -> str:
        return f"Issue({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Issue) and str(self).lower() == str(other).lower()

    def __hash__(self) -> int:
        return hash(str(self).lower())
