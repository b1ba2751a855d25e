"""What is checked before a long-running command starts."""

import errno
import re
import socket
from pathlib import Path

import structlog

from app.cli.errors import Misconfigured, Unreachable
from app.cli.private_store import PrivateStore
from app.settings import Settings, Site
from app.settings.loading import gather, strangers

NO_STORE = (
    "REDIS_URL is not set, and no private store is running. "
    "Set REDIS_URL to a Redis or Valkey, or run `steersman-server up`, which starts its own."
)


def check_store(settings: Settings) -> None:
    # Imported here so that `setup`, which needs no store, does not load its libraries.
    from app.service.startup import prepare
    from app.store.errors import StoreUnfit, StoreUnreachable

    if settings.has_private_store and not PrivateStore(settings.data_dir).directory.is_dir():
        raise Misconfigured(NO_STORE)
    try:
        prepare(settings)
    except StoreUnfit as error:
        raise Misconfigured(str(error)) from None
    except StoreUnreachable as error:
        raise Unreachable(NO_STORE if settings.has_private_store else str(error)) from None


def misplaced_rules(settings: Settings) -> str | None:
    """Rules saved beside `.env` are not read, so their gates would silently not hold."""
    here = Path("steersman.toml")
    try:
        has_rules = re.search(rb"(?m)^[^#\w\n]*\[\s*(defaults|repositories|channels)[.\]]", here.read_bytes())
    except OSError:
        return None
    if not has_rules or settings.settings_file or here.resolve() == settings.rulebook_path.resolve():
        return None
    return (
        f"{here.absolute()} holds the server's settings, but is not read from there. "
        f"Move it to {settings.rulebook_path}, or name it in STEERSMAN_SETTINGS_FILE."
    )


def check_rules(settings: Settings) -> None:
    if problem := misplaced_rules(settings):
        raise Misconfigured(problem)


def announce_surprises(settings: Settings) -> None:
    log = structlog.get_logger()
    if not settings.everyone_listed:
        log.warning(
            "The allowlist is empty, so nobody may steer. Set STEERSMAN_AUTHORIZED_USERS, "
            "or stop the server and finish `steersman-server setup`."
        )
    if not settings.enabled:
        log.warning("STEERSMAN_ENABLED is false, so new directives are refused.")
    for name in strangers(gather()):
        log.warning("This variable is not a setting, and is ignored.", variable=name)
    _announce_reach(settings)


def _announce_reach(settings: Settings) -> None:
    from app.notify.reach import Reach
    from app.store.store import Store

    store = Store(settings)
    structlog.get_logger().info(
        Reach(settings, store.chats, store.notices, store.directory.rosters).describe()
    )
    store.connection.close()


def listen(site: Site) -> socket.socket:
    """Take the port for ourselves alone. Granian would share it with another granian, without a word."""
    try:
        family, *_, address = socket.getaddrinfo(site.host, site.port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        match getattr(error, "errno", None):
            case errno.EADDRINUSE:
                cause = (
                    f"Port {site.port} is taken. Stop the program that uses it, or set PORT to a free one."
                )
            case errno.EACCES:
                cause = f"This user may not listen on port {site.port}. Set PORT to 1024 or above."
            case _:
                cause = "STEERSMAN_HOST is not an address of this machine. Use 127.0.0.1, or 0.0.0.0 for all."
        raise Misconfigured(cause) from None
