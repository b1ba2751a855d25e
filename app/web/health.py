from flask import Blueprint

from app.web.backend import backend
from app.web.problems import Problem

routes = Blueprint("health", __name__)


@routes.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "alive"}


@routes.get("/readyz")
def ready() -> dict[str, str | bool]:
    server = backend().store.server
    progress = server.progress()
    if server.live_workers() == 0:
        raise Problem(
            503,
            "no-worker",
            "No worker is running, so nothing is processed. Start `steersman-server worker`.",
        )
    return {"status": "ready", "catching_up": progress.catching_up, "on_hold": progress.hold is not None}
