"""Where one run stands, in words."""

from collections.abc import Iterator

from steersman.cli import OK
from steersman.cli.options import Parser, connect
from steersman.cli.queue import item_as_text, labelled
from steersman.text import money, plain
from steersman.values import SteeringState


def status(arguments: list[str]) -> int:
    issue, client = Parser("status").read(arguments).issue, connect()
    state = client.state(issue)
    # Past any cursor: only the tool is wanted.
    tool = client.activity(issue, after=2**52).tool
    lines = list(_overview(state, tool))
    if state.waiting and state.waiting.detail:
        lines += labelled({"Hold": state.waiting.detail})
    for item in client.queue(issue=issue).items:
        lines += ["", *item_as_text(item, heading="", most_lines=None)]
    print("\n".join(lines))
    return OK


def _overview(state: SteeringState, tool: str | None) -> Iterator[str]:
    yield plain(f"{state.issue}  {state.title or ''}").rstrip()
    if pause := state.repository_pause:
        yield from labelled(
            {
                "Paused": f"the whole repository, by {pause.by} on {pause.issue}",
                "Why": pause.note,
                "To lift": "/resume all",
            }
        )
    if (run := state.run) is None:
        yield from labelled({"Run": "none yet", "Guidance": state.guidance})
        return
    current = run.phase if run.status == "active" else None
    budget = f" (the budget is {money(run.budget)})" if run.budget else ""
    yield from labelled(
        {
            f"Run {run.number}": (run.standing or run.status).replace("_", " "),
            "Phases": " > ".join(f"[{phase}]" if phase == current else phase for phase in run.phases),
            "Running": tool,
            "Cost": money(run.spent) + budget if run.spent or budget else None,
            "PR": run.pull_request and f"#{run.pull_request}",
            "Guidance": state.guidance,
        }
    )
