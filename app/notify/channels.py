"""Shared channels: Slack, Discord, e-mail, ntfy and the rest, through Apprise."""

import logging
import re
import ssl
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile

from app.core.text.escape import ellipsized, printable
from app.notify.errors import NotSent
from app.settings.channels import Channel

NO_APPRISE = "Apprise is not installed. Install the server with its extra, as steersman-server[channels]"
_TIMEOUT = 20
# Each service has its own markup and its own ways to mention everyone, and few have an escape.
_LOOK_ALIKES = str.maketrans("@<>*~`|[]\\&#", "＠‹›∗∼ˋ∣［］＼＆＃")
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")


def destination(name: str) -> str:
    return f"channel:{name}"


def inert(text: str, limit: int) -> str:
    """Someone's words on one line, unable to mention anyone, format anything or hide a link."""
    line = " ".join(printable(text).split())
    line = ellipsized(line, limit)
    return _EMPHASIS.sub("＿", line.translate(_LOOK_ALIKES)).replace("://", ":∕∕")


@cache
def flaw(url: str) -> str | None:
    """Why nothing could ever be sent there. Nothing is sent to find out."""
    if find_spec("apprise") is None:
        return NO_APPRISE
    # Their warnings quote URLs, which hold the channel's secret.
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).propagate = False
    import apprise

    return None if apprise.Apprise().add(url) else "Apprise does not accept its URL"


def post(channel: Channel, title: str, body: str) -> None:
    """Blocks until the service has answered."""
    url = channel.url.get_secret_value()
    if why := flaw(url):
        raise NotSent(why)
    import apprise

    notifier = apprise.Apprise(url)
    with NamedTemporaryFile(buffering=0) as authorities:
        authorities.write(_trusted_certificates())
        for service in notifier:
            # Apprise hands this to Requests, which left alone trusts a list of its own and not the system's.
            service.verify_certificate = service.verify_certificate and authorities.name  # type: ignore[assignment]
        if not notifier.notify(body, title, body_format=apprise.NotifyFormat.TEXT, timeout=_TIMEOUT):
            raise NotSent("the service did not take the notice")


def _trusted_certificates() -> bytes:
    """OpenSSL trusts a file and a folder together. Requests takes only one of the two."""
    file, folder, *_ = ssl.get_default_verify_paths()
    paths = [*([Path(file)] if file else ()), *(Path(folder).glob("*.[0-9]") if folder else ())]
    return b"\n".join(path.read_bytes() for path in paths if path.exists())
