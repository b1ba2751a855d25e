"""Everything that the library raises."""


class SteersmanError(Exception):
    """The root of the tree."""

    # Of the command line. Scripts depend on these numbers.
    exit_code = 1


class BadInput(SteersmanError, ValueError):
    """An issue, an address, a file or a value that cannot be used. Nothing was sent."""

    exit_code = 2


class Unreachable(SteersmanError):
    """No answer from Steersman itself. The call may or may not have been recorded, and is safe to repeat."""

    exit_code = 13


class Refused(SteersmanError):
    """The server understood and said no. `code` is stable; `detail` names the fix."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status, self.code, self.detail = status, code, detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"


class Conflict(Refused):
    """The call does not fit the run as it is now."""


class Stopped(SteersmanError):
    """The run cannot move. `clears` is the comment that ends the stop, or empty if none does.

    Of the server's own hold, `detail` says why, and what ends it.
    """

    verb = "has stopped"

    def __init__(self, issue: str, reason: str, clears: str = "", detail: str = "") -> None:
        super().__init__(issue, reason, clears, detail)
        self.issue, self.reason, self.clears, self.detail = issue, reason, clears, detail

    def __str__(self) -> str:
        remedy = f" To go on, comment: {self.clears}" if self.clears else ""
        if self.detail:
            remedy += f" {self.detail}"
        elif self.reason in ("syncing", "hold"):
            remedy += " If that lasts, `steersman-server doctor` on the server says why."
        return f"{self.issue} {self.verb} ({self.reason}).{remedy}"


class Aborted(Stopped):
    """A person aborted or cancelled the run, or closed the issue."""

    verb, exit_code = "is aborted", 11


class Parked(Stopped):
    """The run must wait, and the caller chose not to."""

    verb, exit_code = "is waiting", 10
