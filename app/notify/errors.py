class NotSent(Exception):
    """The message is a short clause that anyone may see: it holds no URL, token or person's text."""

    def __init__(self, why: str, *, retry_after: float | None = None) -> None:
        super().__init__(why)
        self.retry_after = retry_after


class Blocked(NotSent):
    """The person has blocked the bot, or has never opened a chat with it."""


class Undeliverable(NotSent):
    """The same call would fail again."""
