"""One run."""

from typing import NamedTuple

from flask import Response, request
from werkzeug.datastructures import MultiDict

from app.core import CLOSING, is_unfinished
from app.core.model.change import Context
from app.core.model.inputs import Source
from app.core.present import cards_of_the_issue, open_stops, standing
from app.core.present.phases import phase_marks
from app.core.present.timeline import timeline
from app.core.present.trail import entries
from app.store.snapshots import Snapshot
from app.web.backend import backend
from app.web.inbox import drafts
from app.web.inbox.cards import panel, run_path
from app.web.inbox.picture import picture
from app.web.inbox.routing import RUN_RULE, Trouble, routes, typed_text
from app.web.inbox.viewer import Viewer

TRAIL_PAGE = 20
_EVENTS_PICTURED = 1000
# Seconds. In between, a page on which nothing else has changed is not sent again.
_REDRAWN_EVERY = 60
# The page is fetched every few seconds, so it holds only the end of a log.
_ACTIVITY_SHOWN = 12_000
_COMMENT_PATHS = {
    "comment": "issues/{}#issuecomment-{}",
    "diff_comment": "pull/{}#discussion_r{}",
    "review": "pull/{}#pullrequestreview-{}",
}


class Refusal(NamedTuple):
    reply: str
    form: MultiDict[str, str]
    # The name of the field that is at fault.
    field: str | None

    @property
    def typed(self) -> str:
        return typed_text()


class _OnGitHub:
    def __init__(self, web_url: str, context: Context) -> None:
        self._repository = f"{web_url}/{context.repository.name}"
        self.issue = f"{self._repository}/issues/{context.number}"

    def pull_request(self, number: int) -> str:
        return f"{self._repository}/pull/{number}"

    def comment(self, source: Source) -> str:
        return f"{self._repository}/{_COMMENT_PATHS[source.kind].format(source.thread.number, source.id)}"


def _step_asked_for() -> int | None:
    step = request.args.get("step", type=int)
    return step if step and 0 < step < 2**53 else None


def show_run(viewer: Viewer, snapshot: Snapshot, refusal: Refusal | None = None) -> Response:
    state, context = snapshot.state(), viewer.steering.context(snapshot)
    run, events = state.run, viewer.steering.events
    recent = events(snapshot.key, max(0, state.events - _EVENTS_PICTURED), _EVENTS_PICTURED)
    recent = [event for event in recent if event.seq <= state.events]
    newest = min(max(1, request.args.get("until", state.events, type=int)), state.events)
    trail = [
        each for each in events(snapshot.key, max(0, newest - TRAIL_PAGE), TRAIL_PAGE) if each.seq <= newest
    ]
    phases, word = phase_marks(state, context), standing(state, context)
    drawn_to = max(state.touched_at, context.now - context.now % _REDRAWN_EVERY)
    # One Resume button lifts all of these.
    stops = [panel(stop.card(context), state, context, viewer.login) for stop in open_stops(state)]
    waiting = (card for card in cards_of_the_issue(state, context) if not card.stops_the_issue)
    panels = [panel(card, state, context, viewer.login) for card in waiting]
    return viewer.page(
        "run.html",
        409 if refusal else 200,
        snapshot.server,
        refusal=refusal,
        issue=context.issue,
        path=run_path(context),
        on_github=_OnGitHub(viewer.steering.settings.github_web_url, context),
        state=state,
        run=run,
        run_number=run.number if run else 0,
        standing=word,
        over=run is not None and not is_unfinished(state),
        stops=stops,
        stop_ids=[stop.card.id for stop in stops] + [CLOSING] * (word == "closed"),
        panels=panels,
        endings=drafts.endings(viewer, [*stops, *panels]),
        phases=phases,
        log=backend().store.activity.read(snapshot.key, _step_asked_for()),
        log_shown=_ACTIVITY_SHOWN,
        step_phases={
            each.detail["step"]: each.detail["phase"] for each in recent if each.kind == "step_started"
        },
        picture=picture(timeline(state, run, recent, drawn_to), phases) if run else None,
        trail=list(entries(trail, recent, state))[::-1],
        older=trail[0].seq - 1 if len(trail) == TRAIL_PAGE else 0,
        is_newest=newest == state.events,
    )


def _visible(viewer: Viewer, owner: str, repo: str, number: int) -> Snapshot:
    return viewer.issue(viewer.steering.find_named(f"{owner}/{repo}", number))


@routes.get(RUN_RULE)
def one_run(owner: str, repo: str, number: int) -> Response:
    viewer = Viewer()
    return show_run(viewer, _visible(viewer, owner, repo, number))


@routes.get(f"{RUN_RULE}/activity")
def whole_log(owner: str, repo: str, number: int) -> Response:
    log = backend().store.activity.read(_visible(Viewer(), owner, repo, number).key, _step_asked_for())
    return Response(
        ("[The beginning is no longer kept.]\n" if log.skipped else "") + log.text, mimetype="text/plain"
    )


@routes.get(f"{RUN_RULE}/summary")
def one_summary(owner: str, repo: str, number: int) -> Response:
    viewer, phase = Viewer(), request.args.get("phase", "")
    snapshot = _visible(viewer, owner, repo, number)
    state, context = snapshot.state(), viewer.steering.context(snapshot)
    run = state.run if state.run and state.run.number == request.args.get("run", type=int) else None
    versions = {each.version: each for each in run.summaries.get(phase, [])} if run else {}
    if (version := request.args.get("version", 0, type=int)) not in versions:
        raise Trouble(
            404, "That version is not kept", "A phase keeps its last few, until a fresh run starts."
        )
    return viewer.page(
        "summary.html",
        issue=context.issue,
        path=run_path(context),
        state=state,
        phase=phase,
        summary=versions[version],
        earlier=versions.get(version - 1),
    )
