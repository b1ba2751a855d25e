"""Starting a run, and attaching to one."""

from app.core import course, wording
from app.core.declaration import Declaration, Link, RunRequest
from app.core.inputs import Position
from app.core.state import Run
from app.core.turn import Conflict, Invalid, Turn


def put_run(turn: Turn, request: RunRequest) -> None:
    turn.attended = True
    run, declared = turn.state.run, request.declaration()
    fresh = turn.state.start is not None if request.fresh == "requested" else request.fresh
    if run is None and request.fresh and not fresh:
        raise Conflict("no-run", "The start label was taken off again, so there is nothing to start.")
    if run is None or (fresh and course.is_over(turn.state, run)):
        if run and course.is_syncing(turn.state, turn.context):
            raise Conflict(
                "syncing", "A comment on this issue is still unread, and may be a /redo. Try again."
            )
        start(turn, declared or turn.state.declaration)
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
        _declare(turn, declared)


def start(turn: Turn, declaration: Declaration) -> Run:
    state = turn.state
    state.start = None
    state.run = Run(
        number=state.run.number + 1 if state.run else 1,
        declaration=declaration,
        started_at=turn.context.now,
        began=max(Position(turn.github_now, 0), state.newest),
    )
    _declare(turn, declaration)
    turn.record("run_started", run=state.run.number, phases=list(declaration.names))
    return state.run


def _declare(turn: Turn, declaration: Declaration) -> None:
    run = turn.run
    run.declaration, run.implicit, run.next = declaration, False, None
    check_forced_gates(turn)
    for phase, gate in course.gates(run, turn.context).items():
        if len(gate.eligible(turn.context.rules.authorized_users)) < gate.approvals or not gate.surfaces:
            raise Invalid(
                f"Nobody could pass the gate on '{phase}': it needs {gate.approvals} of the people who may steer "
                "this repository, on a surface that it accepts. Check its approvers and the server's allowlist."
            )
    _carry_redos(turn)
    _carry_skips(turn)


def _carry_redos(turn: Turn) -> None:
    """What was said against the default phases follows the declared names, or is dropped with a reply."""
    state, declaration = turn.state, turn.run.declaration
    early, state.redos = state.redos, []
    for redo in early:
        if name := declaration.find(redo.phase):
            redo.phase = name
            state.redos.append(redo)
        else:
            turn.record("redo_dropped", redo.by, phase=redo.phase)
            key = f"dropped.{redo.position.at}.{redo.position.id}"
            turn.reply(key, wording.redo_dropped(redo.by, redo.phase, declaration.names))


def _carry_skips(turn: Turn) -> None:
    run = turn.run
    run.skipped = []
    for stop in [stop for stop in run.stops if stop.kind == "skipped"]:
        phase = stop.phase or ""
        stop.phase = name = run.declaration.find(phase)
        if name is None or name in course.gates(run, turn.context):
            run.stops.remove(stop)
            turn.record("skip_dropped", phase=phase)
            turn.reply(f"dropped.{stop.id}", wording.skip_dropped(phase))
        elif name not in run.skipped:
            run.skipped.append(name)


def check_forced_gates(turn: Turn) -> None:
    for phase in turn.context.rules.gates:
        if turn.run.declaration.find(phase) is None:
            raise Conflict(
                "forced-gate",
                f"The server's settings force a gate on '{phase}' in this repository. "
                "Declare a phase with that name or alias.",
            )


def current_run(turn: Turn) -> Run:
    """The run, started with the default phases if there is none."""
    if turn.state.run is None:
        start(turn, Declaration()).implicit = True
    return turn.run


def active_run(turn: Turn) -> Run:
    """The run, for an agent that wants something of people."""
    turn.attended = True
    run = current_run(turn)
    status = "aborted" if turn.state.flow == "abort" else course.status(turn.state, run)
    if status != "active":
        raise Conflict("run-stopped", f"The run is {status}. Stop work; a transition says when it may go on.")
    return run


def link_pull_request(turn: Turn, link: Link) -> None:
    if link.number == turn.context.number:
        raise Invalid("number: a run on a pull request already hears it. Link a different one.")
    run = current_run(turn)
    turn.attended = True
    pull_request = turn.context.key._replace(number=link.number)
    if run.pull_request != pull_request:
        run.pull_request = pull_request
        turn.record("linked", pull_request=link.number)
