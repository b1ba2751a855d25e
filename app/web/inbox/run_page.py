"""One run."""

from typing import NamedTuple

from flask import Response, request
from werkzeug.datastructures import MultiDict

from app.core.directives.pause import CLOSING
from app.core.model.ids import stop_id
from app.core.model.state import IssueState
from app.core.present.timeline import timeline
from app.core.requests import queue
from app.core.runs.status import is_over, run_status
from app.store.snapshots import Snapshot
from app.web.inbox.cards import card, run_path
from app.web.inbox.picture import picture
from app.web.inbox.routing import RUN_RULE, routes
from app.web.inbox.standing import phase_marks, standing
from app.web.inbox.trail import sentence
from app.web.inbox.viewer import Viewer

TRAIL_PAGE = 20
_EVENTS_PICTURED = 1000


class Refusal(NamedTuple):
    reply: str
    form: MultiDict[str, str]

    @property
    def typed(self) -> str:
        """Shown beside the reply too, since the form itself may be gone."""
        return "\n".join(
            text for name, text in self.form.items() if name.startswith(("text", "field-")) and text
        )


def _stops(state: IssueState) -> dict[str, str]:
    """What the Resume button lifts, by id."""
    marks = (("Aborted", state.abort), ("Paused", state.pause))
    stops = {stop_id(mark): f"{done} by {mark.by}." for done, mark in marks if mark and state.holds(mark)}
    if state.run and run_status(state, state.run) == "closed":
        stops[CLOSING] = "Stopped, because the issue was closed."
    return stops


def show_run(viewer: Viewer, snapshot: Snapshot, refusal: Refusal | None = None) -> Response:
    state, context = snapshot.state(), viewer.steering.context(snapshot)
    run, events = state.run, viewer.steering.store.issues.events
    recent = events(snapshot.key, max(0, state.events - _EVENTS_PICTURED), _EVENTS_PICTURED)
    recent = [event for event in recent if event.seq <= state.events]
    newest = min(max(1, request.args.get("until", state.events, type=int)), state.events)
    trail = [
        each for each in events(snapshot.key, max(0, newest - TRAIL_PAGE), TRAIL_PAGE) if each.seq <= newest
    ]
    phases = phase_marks(state, context)
    items = [item for item in queue.items(state, context) if item.kind not in ("paused", "abort")]
    return viewer.page(
        "run.html",
        409 if refusal else 200,
        snapshot.server,
        refusal=refusal,
        issue=context.issue,
        path=run_path(context),
        on_github=f"{viewer.steering.settings.github_web_url}/{context.repository.name}/issues/{context.number}",
        state=state,
        run=run,
        run_number=run.number if run else 0,
        standing=standing(state, context),
        over=run is not None and is_over(state, run),
        stops=_stops(state),
        cards=[card(item, state, context, viewer.login) for item in items],
        phases=phases,
        picture=picture(timeline(state, run, recent, context.now), phases) if run else None,
        trail=[(event, sentence(event)) for event in reversed(trail)],
        older=trail[0].seq - 1 if len(trail) == TRAIL_PAGE else 0,
        is_newest=newest == state.events,
    )


@routes.get(RUN_RULE)
def one_run(owner: str, repo: str, number: int) -> Response:
    viewer = Viewer()
    snapshot = viewer.steering.store.issues.load_named(f"{owner}/{repo}", number)
    return show_run(viewer, viewer.issue(snapshot))
