"""What an agent is told, as facts: text that poses as an order can trip a model's defences."""

WHOLE = "Steersman: this is all the guidance that stands for this work now. It replaces any earlier version."
WITHDRAWN = "Steersman: the operator has withdrawn the earlier guidance."
RECONSIDER = (
    "Steersman did not run this call, because new guidance arrived after it was chosen. "
    "The call can be made again if it still fits that guidance."
)
NO_TERMINAL = (
    "Steersman did not run this call, because a pause could not hold what is typed into a terminal. "
    "The command can be run without `tty`."
)
ASK_FIRST = (
    "Steersman did not run this call, because this command needs a person's approval. "
    "That is asked for by making the call again with `sandbox_permissions` set to `require_escalated`."
)
UNANSWERED = "Steersman: nobody answered {id} before its deadline."


def too_long(path: str) -> str:
    return f"{WHOLE} It is too long to show here, and is to be read in full, before anything else, in {path}"


def halted(issue: str, action: str, reason: str, clears: str) -> str:
    verb = "stopped" if action == "stop" else "on hold"
    remedy = f" A person lifts this by commenting {clears} on the issue." if clears else ""
    return f"Steersman: the work on {issue} is {verb} ({reason}), so no tool may run.{remedy}"


def failed(error: BaseException) -> str:
    cause = f"{type(error).__name__}: {error!s:.1000}"
    return f"Steersman cannot tell whether this work may go on, so no tool may run. {cause}"
