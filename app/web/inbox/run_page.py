"""One run."""

from typing import NamedTuple

from flask import Response, request
from werkzeug.datastructures import MultiDict

from app.core import CLOSING, is_unfinished
from app.core.present import cards, open_stops, standing
from app.core.present.events import sentence
from app.core.present.phases import phase_marks
from app.core.present.timeline import timeline
from app.store.snapshots import Snapshot
from app.web.inbox.cards import panel, run_path
from app.web.inbox.picture import picture
from app.web.inbox.routing import RUN_RULE, routes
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


def show_run(viewer: Viewer, snapshot: Snapshot, refusal: Refusal | None = None) -> Response:
    state, context = snapshot.state(), viewer.steering.context(snapshot)
    run, events = state.run, viewer.steering.events
    recent = events(snapshot.key, max(0, state.events - _EVENTS_PICTURED), _EVENTS_PICTURED)
    recent = [event for event in recent if event.seq <= state.events]
    newest = min(max(1, request.args.get("until", state.events, type=int)), state.events)
    trail = [
        each for each in events(snapshot.key, max(0, newest - TRAIL_PAGE), TRAIL_PAGE) if each.seq <= newest
    ]
    phases = phase_marks(state, context)
    waiting, word = cards(state, context), standing(state, context)
    # What the Resume button lifts, by id.
    stops = {stop.id: stop.what() for stop in open_stops(state)}
    if word == "closed":
        stops[CLOSING] = "Stopped, because the issue was closed."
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
        standing=word,
        over=run is not None and not is_unfinished(state),
        stops=stops,
        panels=[panel(card, state, context, viewer.login) for card in waiting if not card.stops_the_issue],
        phases=phases,
        picture=picture(timeline(state, run, recent, context.now), phases) if run else None,
        trail=[(event, sentence(event)) for event in reversed(trail)],
        older=trail[0].seq - 1 if len(trail) == TRAIL_PAGE else 0,
        is_newest=newest == state.events,
    )


@routes.get(RUN_RULE)
def one_run(owner: str, repo: str, number: int) -> Response:
    viewer = Viewer()
    snapshot = viewer.steering.find_named(f"{owner}/{repo}", number)
    return show_run(viewer, viewer.issue(snapshot))
