"""Whether a new store had a predecessor, where GitHub's delivery log no longer reaches back far enough to say.

Every run has a status comment, and every stop a 👍. So an App that has left neither had nothing to lose.
"""

import asyncio
from typing import Any

from app.core.catch_up import may_be_a_stop
from app.github.catch_up.repository import seconds
from app.github.client import GitHub, timestamp
from app.github.errors import Refused, Suspended
from app.github.lookups import repository_names

Json = dict[str, Any]

# A tenth of what GitHub allows the smallest installation in an hour.
MOST_PAGES = 500
_REPOSITORIES_AT_ONCE = 10


class EarlierStore:
    def __init__(self, github: GitHub, slug: str, born: float) -> None:
        """`born` is when this store began, by GitHub's clock."""
        self._github, self._bot, self._born, self._pages_left = github, f"{slug}[bot]", born, MOST_PAGES

    async def may_have_served(self, installation: Json) -> bool:
        """Also true if there is too much to read, or GitHub will not show it."""
        try:
            names = await repository_names(self._github, installation["id"])
            for first in range(0, len(names), _REPOSITORIES_AT_ONCE):
                batch = names[first : first + _REPOSITORIES_AT_ONCE]
                if any(await asyncio.gather(*(self._has_traces(name, installation) for name in batch))):
                    return True
        except (Refused, Suspended):
            return True
        return False

    async def _has_traces(self, repository: str, installation: Json) -> bool:
        since = timestamp(seconds(installation["created_at"]))
        path = f"/repos/{repository}/issues/comments?per_page=100&since={since}"
        async for page in self._github.pages(path, installation=installation["id"]):
            self._pages_left -= 1
            if self._pages_left < 0 or any(map(self._is_a_trace, page.data)):
                return True
        return False

    def _is_a_trace(self, comment: Json) -> bool:
        # GitHub rounds down, and what this store has itself answered shows nothing.
        if seconds(comment["created_at"]) + 1 > self._born:
            return False
        is_ours = (comment["user"] or {}).get("login", "").lower() == self._bot
        was_taken = comment.get("reactions", {}).get("+1") != 0
        return is_ours or (was_taken and may_be_a_stop(comment.get("body") or ""))
