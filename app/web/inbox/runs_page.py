"""All runs, most recently changed first."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, get_args
from urllib.parse import urlencode

from flask import Response, request

from app.core.model.change import Context
from app.core.model.state import IssueState
from app.core.present import Standing, standing
from app.core.present.phases import PhaseMark, phase_marks
from app.store.listings import Listed
from app.store.snapshots import Snapshot
from app.web.derived import Derived
from app.web.inbox.cards import run_path
from app.web.inbox.routing import routes
from app.web.inbox.viewer import Viewer, no_such_run
from steersman.errors import BadInput
from steersman.issue import Issue

PAGE = 25
STANDINGS = [word for word in get_args(Standing) if word != "not started"]
# Counts only the person's own runs, so that where a page ends says nothing of anyone else's.
_MOST_EXAMINED = 1000
_FIRST_LOOK, _LATER_LOOKS = 100, 2000


class Row(NamedTuple):
    issue: str
    title: str
    path: str
    standing: str
    phases: list[PhaseMark]
    # How far the run has got, in words.
    progress: str
    changed: float


def _row(viewer: Viewer, snapshot: Snapshot) -> Row:
    state, context = snapshot.state(), viewer.steering.context(snapshot)
    word, phases = standing(state, context), phase_marks(state, context)
    progress = (state.run.phase or "no step yet") if state.run else "no run yet"
    if word == "done":
        ran = sum(phase.progress == "finished" for phase in phases)
        progress = "all phases" if ran == len(phases) else f"{ran} of {len(phases)} phases"
    return Row(context.issue, state.title or "", run_path(context), word, phases, progress, state.touched_at)


def _searchable(state: IssueState, context: Context) -> str:
    return f"{context.issue} {state.title or ''}".casefold()


def _matching(viewer: Viewer, search: str, before: float | None) -> Iterator[Listed]:
    """The person's runs whose name and title hold every word of the search."""
    limit, words = _FIRST_LOOK, search.casefold().split()
    while (listing := viewer.listings.newest("runs", before, limit)).issues:
        visible = viewer.visible(listing.repositories)
        own = [listed for listed in listing.issues if listed.repository.id in visible]
        texts = Derived(listing, _searchable).of(own) if words else {}
        yield from (each for each in own if all(word in texts.get(each.issue, "") for word in words))
        before, limit = float(listing.issues[-1].place), _LATER_LOOKS


def _exactly(viewer: Viewer, issue: Issue) -> list[Row]:
    """The run of that name or, for a pull request, the one that it steers."""
    snapshot = viewer.steering.find_steered(f"{issue.owner}/{issue.repo}", issue.number)
    found = snapshot and snapshot.version and viewer.visible([snapshot.repository])
    return [_row(viewer, snapshot)] if snapshot and found else []


def _rows(viewer: Viewer, matching: Iterator[Listed], wanted: str) -> tuple[list[Row], str | None]:
    """A page, and the place after which the next one starts."""
    rows: list[Row] = []
    examined, last = 0, None
    while batch := list(islice(matching, PAGE + 1)):
        snapshots = viewer.listings.load(listed.issue for listed in batch)
        for listed in batch:
            if len(rows) == PAGE or examined == _MOST_EXAMINED:
                return rows, last
            examined, last = examined + 1, listed.place
            if (snapshot := snapshots.get(listed.issue)) and wanted in (
                "",
                (row := _row(viewer, snapshot)).standing,
            ):
                rows.append(row)
    return rows, None


@routes.get("/runs", strict_slashes=False)
def all_runs() -> Response:
    viewer = Viewer()
    search, wanted = request.args.get("q", "").strip()[:200], request.args.get("status", "")
    exact: list[Row] = []
    with suppress(BadInput):
        issue = Issue(search)  # also a pasted URL
        search, exact = str(issue), _exactly(viewer, issue)
    wanted = wanted if wanted in STANDINGS else ""
    before = request.args.get("before", type=float)
    before = before if before and math.isfinite(before) else None
    rows, last = _rows(viewer, _matching(viewer, search, before), wanted)
    first = [row for row in exact if not before and wanted in ("", row.standing)]
    rows = [*first, *(row for row in rows if all(row.issue != each.issue for each in exact))]

    def link(**changes: str) -> str:
        query = {name: value for name, value in ({"q": search, "status": wanted} | changes).items() if value}
        return f"/runs?{urlencode(query)}".removesuffix("?")

    return viewer.page(
        "runs.html",
        rows=rows,
        search=search,
        wanted=wanted,
        filters=[(word, link(status=word)) for word in ("", *STANDINGS)],
        newest=link() if before else None,
        older=link(before=last) if last else None,
    )


@routes.get("/runs/<path:_rest>")
def not_a_run(_rest: str) -> Response:
    raise no_such_run()
