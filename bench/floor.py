"""Steersman's own server with nothing to do: `constant` answers at once, `flask` has an empty route."""

import os
import sys

from app.cli.web import serve
from app.settings import load_settings
from app.web.flask_app import create_app
from app.web.front import Front
from app.web.rsgi import Exchange


async def constant(_scope: object, exchange: Exchange) -> None:
    await exchange.read()
    exchange.write_bytes(200, [], b"ok\n")


def with_empty_route() -> Front:
    app = create_app(load_settings())
    app.add_url_rule("/empty", "empty", lambda: "")
    return Front(app)


if __name__ == "__main__":
    factories = {"constant": lambda: constant, "flask": with_empty_route}
    serve(factories[sys.argv[1]], "127.0.0.1", int(os.environ["PORT"]))
