"""`steersman hook`. Agents let a tool run when its hook fails, so every failure here becomes a block."""

import gc
import os
import sys

from steersman.agents import IN_AGENT_PHASE
from steersman.cli import OK

AGENTS = ("claude", "codex")
# Below the ten minutes after which both agents give up on a hook that has no timeout of its own.
DEFAULT_HOLD = 480.0
DAY = 86_400
BLOCK = 2
LAUNCHED = "--launched"


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in AGENTS or {"-h", "--help"} & {*arguments}:
        from steersman.agents import install

        return install.main(arguments)
    if not (issue := os.environ.get("STEERSMAN_ISSUE", "").strip()):
        return OK
    # An `agent` phase passes its own hooks. Installed ones would deliver the guidance a second time.
    if IN_AGENT_PHASE in os.environ and arguments[1:] != [LAUNCHED]:
        return OK
    try:
        _respond(issue, *arguments)
    except (Exception, KeyboardInterrupt) as error:
        from steersman.agents import words

        print(words.failed(error), file=sys.stderr)
        return BLOCK
    return OK


def _respond(issue: str, name: str, *options: str) -> None:
    # As in `cli._load`; these imports come late so that a session that is not steered is spared them.
    gc.disable()
    if os.environ.get("STEERSMAN_URL", "").startswith("http:"):
        # http.client can do without it, and loading it is an eighth of the call.
        sys.modules.setdefault("ssl", None)  # type: ignore[arg-type]
    import json

    from steersman import report
    from steersman.agents import words
    from steersman.agents.event import Event, Halt

    agent = __import__(f"steersman.agents.{name}", fromlist=["respond"])
    gc.freeze()
    gc.enable()
    event = None
    try:
        event = Event(issue, json.loads(sys.stdin.buffer.read()))
        output = agent.respond(event, _hold(options)) if event.name in agent.EVENTS else None
    except (Exception, KeyboardInterrupt) as error:
        # A blocked agent may give up and still exit 0.
        report.leave_unfinished(issue, error.reason if isinstance(error, Halt) else "its hook failed")
        if event is None:
            raise
        output = agent.block(event, str(error) if isinstance(error, Halt) else words.failed(error))
    if output:
        print(json.dumps(output), flush=True)


def _hold(options: tuple[str, ...]) -> float:
    """By hand, because importing argparse would slow every tool call."""
    match options:
        case ():
            return DEFAULT_HOLD
        case (option,) if option == LAUNCHED:
            return DAY
        case ("--hold", seconds) if seconds.isdecimal():
            return float(seconds)
    raise ValueError(f"The hook takes only --hold SECONDS, not {' '.join(options)!r}. Install it again.")
