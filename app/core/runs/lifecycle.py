"""Starting a run, and attaching to one."""

from app.core import messages
from app.core.model.change import Change, Conflict, Context, Invalid
from app.core.model.inputs import Position
from app.core.model.pipeline import Declaration, RunRequest
from app.core.model.state import Run, Task
from app.core.model.teams import teams_in
from app.core.runs.status import gates_of, is_over, is_syncing, run_status


def put_run(change: Change, request: RunRequest) -> None:
    change.attended = True
    run, declared = change.state.run, request.declaration()
    fresh = change.state.start is not None if request.fresh == "requested" else request.fresh
    if run is None and request.fresh and not fresh:
        raise Conflict("no-run", "The start label was taken off again, so there is nothing to start.")
    if run is None or (fresh and is_over(change.state, run)):
        if run and is_syncing(change.state, change.context):
            raise Conflict(
                "syncing", "A comment on this issue is still unread, and may be a /redo. Try again."
            )
        start(change, declared or change.state.declaration)
    elif fresh and run.phase is not None:
        # A run with no step yet is the fresh one itself, asked for again after a lost response.
        raise Conflict(
            "run-in-progress",
            "The current run is neither done nor cancelled. Attach without 'fresh', or comment /cancel first.",
        )
    elif declared is not None and declared != run.declaration:
        if not run.implicit or run.phase is not None:
            raise Conflict(
                "different-run",
                f"The current run was declared differently (phases: {', '.join(run.declaration.names)}). "
                "Send the same declaration, or start another with 'fresh' once it is done or cancelled.",
            )
        _declare(change, declared)


def start(change: Change, declaration: Declaration) -> Run:
    state = change.state
    asked, state.start = state.start, None
    state.run = Run(
        number=state.run.number + 1 if state.run else 1,
        declaration=declaration,
        started_at=change.context.now,
        started_by=asked.by if asked else None,
        label=asked.label if asked else None,
        task=Task(issue=asked.issue, asked_at=None if asked.issue else asked.at, note=asked.note)
        if asked
        else Task(),
        began=max(Position(change.github_now, 0), state.newest),
    )
    _declare(change, declaration)
    change.record("run_started", run=state.run.number, phases=list(declaration.names))
    return state.run


def _declare(change: Change, declaration: Declaration) -> None:
    run = change.run
    run.declaration, run.implicit, run.next = declaration, False, None
    check_forced_gates(change)
    context = change.context
    for phase, gate in gates_of(run, context).items():
        check_teams(f"The gate on '{phase}'", gate.teams, context)
        too_few = len(gate.eligible(context.people, context.teams)) < gate.approvals
        if (too_few and not awaits_teams(gate.teams, context)) or not gate.surfaces:
            raise Invalid(
                f"Nobody could pass the gate on '{phase}': it needs {gate.approvals} of the people who may steer "
                "this repository, on a surface that it accepts. Check its approvers and the server's allowlist."
            )
    _carry_redos(change)
    _carry_skips(change)


def check_teams(where: str, teams: frozenset[str], context: Context) -> None:
    for team in sorted(teams):
        if context.teams[team].refused:
            raise Invalid(f"{where} names {team}, which cannot be read: {context.teams[team].failure}.")


def awaits_teams(teams: frozenset[str], context: Context) -> bool:
    """Whether GitHub has yet to say who is in one of these, or in one of the allowlist's."""
    doubted = context.teams.doubted(teams | teams_in(context.policy.authorized_users), context.now)
    return any(not context.teams[team].refused for team in doubted)


def _carry_redos(change: Change) -> None:
    """What was said against the default phases follows the declared names, or is dropped with a reply."""
    state, declaration = change.state, change.run.declaration
    early, state.redos = state.redos, []
    for redo in early:
        if name := declaration.find(redo.phase):
            redo.phase = name
            state.redos.append(redo)
        else:
            change.record("redo_dropped", redo.by, phase=redo.phase)
            key = f"dropped.{redo.position.at}.{redo.position.id}"
            change.reply(key, messages.redo_dropped(redo.by, redo.phase, declaration.names))


def _carry_skips(change: Change) -> None:
    run = change.run
    run.skipped = []
    for stop in [stop for stop in run.stops if stop.kind == "skipped"]:
        phase = stop.phase or ""
        stop.phase = name = run.declaration.find(phase)
        if name is None or name in gates_of(run, change.context):
            run.stops.remove(stop)
            change.record("skip_dropped", phase=phase)
            change.reply(f"dropped.{stop.id}", messages.skip_dropped(phase))
        elif name not in run.skipped:
            run.skipped.append(name)


def check_forced_gates(change: Change) -> None:
    for phase in change.context.policy.gates:
        if change.run.declaration.find(phase) is None:
            raise Conflict(
                "forced-gate",
                f"The server's settings force a gate on '{phase}' in this repository. "
                "Declare a phase with that name or alias.",
            )


def current_run(change: Change) -> Run:
    """The run, started with the default phases if there is none."""
    if change.state.run is None:
        start(change, Declaration()).implicit = True
    return change.run


def active_run(change: Change) -> Run:
    """The run, for an agent that wants something of people."""
    change.attended = change.asked = True
    run = current_run(change)
    status = "aborted" if change.state.flow == "abort" else run_status(change.state, run)
    if status != "active":
        raise Conflict("run-stopped", f"The run is {status}. Stop work; a transition says when it may go on.")
    return run
