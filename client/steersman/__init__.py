"""Let people steer your agent pipeline from the GitHub issue that it works on."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from steersman.aio import AsyncClient, AsyncRun
    from steersman.client import Client, Run
    from steersman.errors import (
        Aborted,
        BadInput,
        Conflict,
        Parked,
        Refused,
        SteersmanError,
        Stopped,
        Unreachable,
    )
    from steersman.issue import Issue
    from steersman.values import (
        Activity,
        Answer,
        Approval,
        Checkpoint,
        Decision,
        Event,
        Evidence,
        Feed,
        Phase,
        PullRequest,
        Question,
        Queue,
        SteeringState,
        Step,
        Stop,
    )

__version__ = "0.2.0.dev0"
__all__ = [
    "Aborted", "Activity", "Answer", "Approval", "AsyncClient", "AsyncRun", "BadInput", "Checkpoint", "Client",
    "Conflict", "Decision", "Event", "Evidence", "Feed", "Issue", "Parked", "Phase", "PullRequest", "Question",
    "Queue", "Refused", "Run", "SteeringState", "SteersmanError", "Step", "Stop", "Stopped", "Unreachable",
]  # fmt: skip

if not TYPE_CHECKING:
    # A hook runs at every tool call, so nothing is imported until it is used.
    def __getattr__(name):
        if name in __all__:
            for home in ("errors", "issue", "values", "client", "aio"):
                module = __import__(f"steersman.{home}", fromlist=[name])
                if hasattr(module, name):
                    globals()[name] = getattr(module, name)
                    return globals()[name]
        raise AttributeError(f"module 'steersman' has no attribute {name!r}")

    def __dir__():
        return __all__
