"""The web inbox: pages that show the state, and forms that give the same directives as a comment."""

from app.web.inbox import acts, notices_page, outcomes, queue_page, run_page, runs_page, sign_in  # noqa: F401 (they declare their routes)
from app.web.inbox.routing import routes

__all__ = ["routes"]
