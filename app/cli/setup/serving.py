"""Serving the pages until the last step or a signal, which never cuts a step short."""

import contextlib
import logging
import signal
import socket
import threading

import click
from werkzeug.serving import make_server

from app.cli.setup.pages import Pages
from app.cli.setup.wizard import Wizard
from app.settings import SettingsError


def serve(wizard: Wizard, listener: socket.socket) -> int | None:
    """Returns the signal that stopped it, if one did."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _frame: received.append(number))
    # If the disk refuses the key, the page says so, and can try again.
    with contextlib.suppress(OSError, SettingsError):
        wizard.fetch_key()
    if wizard.problem:
        click.echo(f"{wizard.problem}\n")

    pages, port = Pages(wizard), wizard.site.port
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its access log would show the secrets in our URLs
    server = make_server(
        listener.getsockname()[0], port, pages.application(), threaded=True, fd=listener.fileno()
    )
    pages.show_link(f"Open this link to {_next_step(wizard)}.")
    click.echo(f"From another machine, forward the port first: ssh -L {port}:127.0.0.1:{port} HOST")
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    while not (pages.finished.wait(0.05) or received):
        pass
    server.shutdown()
    server.server_close()
    # Never released, so that no step begins while the process ends.
    if not pages.busy.acquire(timeout=0.2):
        with contextlib.suppress(OSError):  # the terminal may be gone
            click.echo("\nWaiting for GitHub's answer, since it hands over the App's key only once.")
        pages.busy.acquire()
    if wizard.holds_unsaved_key:
        with contextlib.suppress(OSError, SettingsError):
            wizard.fetch_key()
    return received[0] if received else None


def _next_step(wizard: Wizard) -> str:
    if wizard.app:
        return "say who may steer"
    return "ask for the key again" if wizard.progress.code else "create the App"
