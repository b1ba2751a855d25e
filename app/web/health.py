from flask import Blueprint

from app.web.backend import backend
from app.web.problems import Problem

routes = Blueprint("health", __name__)


@routes.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "alive"}


@routes.get("/readyz")
def ready() -> dict[str, str | bool]:
    store = backend().store
    progress = store.server.progress()
    if store.server.live_workers() == 0:
        raise Problem(
            503,
            "no-worker",
            "No server worker is running, so nothing is processed. Start `steersman-server worker`.",
        )
    catching_up = progress.unchecked or bool(store.reads.held_repositories())
    return {"status": "ready", "catching_up": catching_up, "on_hold": progress.hold is not None}
