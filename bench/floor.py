"""Steersman's own server with nothing to do: `constant` answers at once, `flask` has an empty route."""

import os
import sys

from app.cli.web import serve
from app.web.flask_app import create_app
from app.web.front import Front, Message, Receive, Send


async def constant(scope: Message, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        for stage in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{stage}.complete"})
        return
    while (await receive()).get("more_body"):
        pass
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": b"ok\n"})


def with_empty_route() -> Front:
    app = create_app()
    app.add_url_rule("/empty", "empty", lambda: "")
    return Front(app)


if __name__ == "__main__":
    factories = {"constant": lambda: constant, "flask": with_empty_route}
    serve(factories[sys.argv[1]], "127.0.0.1", int(os.environ["PORT"]))
