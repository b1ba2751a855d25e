"""What the runner tells an agent between its turns, as facts, like the hooks."""

from collections.abc import Sequence

from steersman.text import code_span

AGAIN = (
    "Steersman: this phase has come round again. Files may have changed since your last turn, and later work "
    "may have been undone."
)
RESUMED = (
    "Steersman: this work was stopped, and now goes on. A tool call that was under way may not have run, "
    "or not to its end."
)
GO_ON = "Steersman: the turn was interrupted, and the work now goes on."
NO_MESSAGE = "Steersman: the last turn ended without a message, so the phase is not finished yet."
TURNED_BACK = (
    "Steersman did not run the last tool call, because new guidance arrived after it was chosen. "
    "The call can be made again if it still fits that guidance."
)
TOO_LONG = (
    "Steersman did not run the last command, because it needs a person's approval and is too long to show. "
    "Files can be written with the editing tool."
)
NO_SINGLE_PERMISSION = "Steersman did not run the last tool call, because it cannot be allowed for only once."
ANSWERED = "The answer is in Steersman's guidance, under {id}."
FINAL_MESSAGE = "Steersman shows your last message to people as this phase's result, so it has to be whole."


def setting(phase: str, allow: Sequence[str]) -> str:
    free = f", except those that match {', '.join(map(code_span, allow))}" if allow else ""
    return (
        f"Steersman: this is the phase {code_span(phase)} of a pipeline, and nobody reads along. Commands may "
        f"have to wait hours for a person's approval{free}. A question reaches people only through a tool."
    )


def approved(summary: str) -> str:
    return (
        "Steersman: a person has approved this request, which has not run yet. "
        f"The same call, made again, is allowed once.\n\n{summary}"
    )


def rejected(summary: str) -> str:
    return (
        "Steersman: a person has refused this request, so it did not run. That also covers other ways to the "
        f"same effect. Their reason, if they gave one, is in the guidance.\n\n{summary}"
    )


def not_asked(detail: str) -> str:
    return f"Steersman did not run the last tool call, because it cannot be put to a person: {detail}"
