"""All runs, most recently changed first."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, get_args
from urllib.parse import urlencode

from flask import Response, request

from app.core.model.state import Run
from app.core.present import Standing, standing
from app.core.present.phases import PhaseMark, phase_marks
from app.store.listings import Listed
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
    path: str
    standing: str
    run: Run
    phases: list[PhaseMark]
    changed: float


def _named(viewer: Viewer, search: str, before: float | None) -> Iterator[Listed]:
    """The person's runs whose names hold the search."""
    limit = _FIRST_LOOK
    while (listing := viewer.listings.newest("runs", before, limit)).issues:
        visible = viewer.visible(listing.repositories)
        for listed in listing.issues:
            repository, number = listed.repository, listed.issue.partition(":")[2]
            if repository.id in visible and search in f"{repository.name.lower()}#{number}":
                yield listed
        before, limit = float(listing.issues[-1].place), _LATER_LOOKS


def _rows(viewer: Viewer, named: Iterator[Listed], wanted: str) -> tuple[list[Row], str | None]:
    """A page, and the place after which the next one starts."""
    rows: list[Row] = []
    examined, last = 0, None
    while batch := list(islice(named, PAGE + 1)):
        snapshots = viewer.listings.load(listed.issue for listed in batch)
        for listed in batch:
            if len(rows) == PAGE or examined == _MOST_EXAMINED:
                return rows, last
            examined, last = examined + 1, listed.place
            if (snapshot := snapshots.get(listed.issue)) and (state := snapshot.state()).run:
                context = viewer.steering.context(snapshot)
                if wanted in ("", word := standing(state, context)):
                    phases = phase_marks(state, context)
                    rows.append(Row(context.issue, run_path(context), word, state.run, phases, float(last)))
    return rows, None


@routes.get("/runs", strict_slashes=False)
def all_runs() -> Response:
    viewer = Viewer()
    search, wanted = request.args.get("q", "").strip()[:200], request.args.get("status", "")
    with suppress(BadInput):
        search = str(Issue(search))  # a pasted URL
    wanted = wanted if wanted in STANDINGS else ""
    before = request.args.get("before", type=float)
    before = before if before and math.isfinite(before) else None
    rows, last = _rows(viewer, _named(viewer, search.lower(), before), wanted)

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
