"""The ways in which a call to GitHub fails. Messages hold no token and no person's text."""


class GitHubError(Exception):
    pass


class Unavailable(GitHubError):
    """Worth trying again. Unless `unanswered`, GitHub said that it failed."""

    def __init__(self, why: str, *, unanswered: bool = False) -> None:
        super().__init__(why)
        self.unanswered = unanswered


class Throttled(GitHubError):
    """The whole installation must wait: for `seconds`, or if GitHub did not say, for a minute or more."""

    def __init__(self, why: str, seconds: float | None) -> None:
        super().__init__(why)
        self.seconds = seconds


class Suspended(Throttled):
    """It waits like a throttled one, since its owner may lift the suspension."""


class Refused(GitHubError):
    """Trying again would not help."""

    def __init__(self, why: str, status: int) -> None:
        super().__init__(why)
        self.status = status
