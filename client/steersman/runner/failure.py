"""What people are told when a step fails."""

from steersman.masking import Secrets
from steersman.runner.attempt import Attempt
from steersman.text import code_block, cut, money, printable

# Together well within what an escalation may hold.
_LONGEST_CAUSE, _LONGEST_SUMMARY, _LONGEST_OUTPUT = 1_500, 4_000, 3_000
_OUTPUT_LINES = 40


def explain(attempt: Attempt, cause: str, *, post_output: bool) -> str:
    """Markdown. The pieces that others wrote come last, where an open code fence swallows nothing of ours."""
    attempts = f"This was attempt {_failures(attempt) + 1}{_cost(attempt)}. It runs again on `/resume`. "
    return describe(attempt, cause, attempts, post_output=post_output)


def describe(attempt: Attempt, cause: str, remark: str = "", *, post_output: bool) -> str:
    step, secrets = attempt.step, attempt.secrets
    parts = [
        _fit(secrets, f"{cause.rstrip('.')}.", _LONGEST_CAUSE),
        f"{remark}For its output: `steersman logs {attempt.issue} --step {step.step}`",
    ]
    if post_output and (output := _visible(attempt.output()).strip("\n")):
        ending = "\n".join(output.split("\n")[-_OUTPUT_LINES:])[-_LONGEST_OUTPUT:]
        parts += ["Its output ends:", code_block(ending)]
    if summary := str(attempt.journal.report().evidence.get("summary") or "").strip():
        parts += ["It reported:", _fit(secrets, summary, _LONGEST_SUMMARY)]
    return "\n\n".join(parts)


def _visible(text: str) -> str:
    """The server would spell each invisible character out, and refuse a reason that grew too long by it."""
    return "".join(each for each in printable(text) if each.isprintable() or each.isspace())


def _fit(secrets: Secrets, text: str, longest: int) -> str:
    # Masked first: half a secret is no longer recognised.
    return cut(secrets.mask(_visible(text)), longest)


def _failures(attempt: Attempt) -> int:
    """From the audit trail, because earlier attempts may have been made on other machines."""
    count = 0
    for event in attempt.client.events(attempt.issue):
        count = 0 if event.kind == "step_started" else count + (event.kind == "escalation")
    return count


def _cost(attempt: Attempt) -> str:
    run = attempt.step.state.run
    if not run or not (spent := run.spent + attempt.journal.cost()):
        return ""
    return f", and the run has cost {money(spent)} so far"
