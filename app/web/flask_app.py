"""The Flask app. It is complete by itself; the front only makes it faster."""

from flask import Flask

from app.settings import Settings

# Importing a module of the API declares its calls.
from app.web import activity, api, approvals, calls, health, inbox, metrics, openapi, pull_requests, webhook  # noqa: F401
from app.web.backend import Backend
from app.web.problems import answer_errors_as_problems

LARGEST_REQUEST = 1024 * 1024


def create_app(settings: Settings, *, follow: bool = False) -> Flask:
    """With `follow`, edits to the settings' files take effect."""
    backend = Backend(settings)
    if follow:
        backend.follower.start()
    # Whatever was delivered while we were down has to be fetched before a step may start.
    backend.store.connection.missed_something()
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.extensions["steersman"] = backend
    answer_errors_as_problems(app)
    for routes in (webhook.routes, calls.routes, health.routes, metrics.routes, openapi.routes, inbox.routes):
        app.register_blueprint(routes)
    return app
