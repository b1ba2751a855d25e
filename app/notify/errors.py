BLOCKED = "they have blocked the bot"


class NotSent(Exception):
    """The message is a short clause that anyone may see: it holds no URL, token or person's text."""

    def __init__(self, why: str, *, retry_after: float | None = None) -> None:
        super().__init__(why)
        self.retry_after = retry_after


class Blocked(NotSent):
    """The person has blocked the bot, or has never opened a chat with it."""

    def __init__(self) -> None:
        super().__init__(BLOCKED, retry_after=6 * 3600)


class Contested(NotSent):
    """Another program takes the bot's updates. Sending still works."""


class Undeliverable(NotSent):
    """The same call would fail again."""
