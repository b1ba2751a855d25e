"""What format 1 stored, as format 2 stores it. Each function changes plain JSON in place.

Nothing here may use the model: its types and defaults move on, and format 1's do not.
"""

from typing import Any

from msgspec import json

Json = dict[str, Any]

# Format 1 left out whatever had its default.
_PHASES = ("discover", "shape", "plan", "implement", "review", "hitl")
_GATE = {"approvals": 1, "surfaces": ["github", "web", "telegram"]}
_SHAPE = {"type": "text"}
# By whether it was attended, and whether it was stopped.
_STEP_STATES = {
    (True, False): "working",
    (False, False): "unattended",
    (True, True): "stopping",
    (False, True): "stopped",
}


def upgrade_state(state: Json) -> None:
    for directive in state.get("undecided", ()):
        upgrade_input(directive)
    if run := state.get("run"):
        _upgrade_run(run, state.get("steps", 0))


def upgrade_input(given: Json) -> None:
    if given.get("reading", {}).get("miss") == "later_line":
        given["reading"]["miss"] = "new_sentence"
    # A directive inside a state was stored without its kind.
    if given.setdefault("kind", "directive") == "arrived":
        upgrade_state(state := json.decode(given["state"]))
        given["state"] = json.encode(state).decode()


def drop_lost_link(state: Json, linked: list[str]) -> None:
    """A run went on naming a pull request that another had taken. `linked` are those that do steer it."""
    run = state.get("run", {})
    if "pull_request" in run and "{}:{}".format(*run["pull_request"]) not in linked:
        del run["pull_request"]


def _upgrade_run(run: Json, latest_step: int) -> None:
    for phase in run["declaration"].setdefault("phases", [{"name": name} for name in _PHASES]):
        if "gate" in phase:
            phase["gate"] = _GATE | phase["gate"]
    for question in run.get("questions", ()):
        question["shape"] = _SHAPE | question["shape"]
        # Its step was not stored. A parked one asks again when it goes on, and must get the answer that it waited for.
        question["step"] = latest_step
    for stop in run.get("stops", ()):
        if stop["kind"] == "skipped":
            stop["by"] = stop["reason"].split()[0]
    for phase, evidence in run.get("finished", {}).items():
        if text := evidence.get("summary"):
            run.setdefault("summaries", {})[phase] = [
                {"version": 1, "step": 0, "at": run["started_at"], "text": text}
            ]
    if step := run.get("step"):
        lapsed = step.get("lease", {}).pop("lapsed", False)
        step["state"] = _STEP_STATES[step.pop("attended", False) and not lapsed, step.pop("stopped", False)]
