"""Why the server holds runs. No comment lifts a hold, so each says what does."""

from typing import Literal, NamedTuple

ServerHold = Literal["operator", "restored", "emptied", "forgetful"]
# Nobody could stop a run whose comments do not reach us.
Absence = Literal["unserved", "removed", "suspended"]
HoldCause = ServerHold | Absence

_RELEASE = "the server's operator checks the runs, and runs `steersman-server release`"


class Hold(NamedTuple):
    why: str
    ends_when: str = _RELEASE


HOLDS: dict[HoldCause, Hold] = {
    "operator": Hold("an operator asked for it", "the server's operator runs `steersman-server release`"),
    "restored": Hold(
        "the store was restored from a backup, and steps finished since then cannot be recovered"
    ),
    "emptied": Hold("the store is new or was emptied, so earlier pauses and finished steps may be missing"),
    "forgetful": Hold("the store restarted without `appendfsync always`, and may have lost its last writes"),
    "unserved": Hold(
        "the repository's owner is not in the server's `STEERSMAN_OWNERS`, so its comments are not read",
        "the server's operator adds that account to `STEERSMAN_OWNERS`",
    ),
    "removed": Hold("the App is no longer installed on the repository", "the App is installed on it again"),
    "suspended": Hold("the App's installation is suspended", "it is unsuspended on GitHub"),
}


def explain(cause: HoldCause) -> str:
    why, ends_when = HOLDS[cause]
    return f"The server is holding runs, because {why}. The hold ends when {ends_when}."
