"""The server on this machine, for the user who set it up."""

import os
import re


def own_server() -> tuple[str, str] | None:
    """Its address and token, as `steersman-server setup` saved them."""
    shared = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    folder = os.environ.get("STEERSMAN_DATA_DIR") or f"{shared}/steersman"
    try:
        with open(os.path.expanduser(f"{folder}/app.env"), encoding="utf-8-sig") as file:  # noqa: PTH111, PTH123
            saved = dict(re.findall(r"""(?m)^\s*(?:export +)?(\w+) *= *["']?([^\s"']*)""", file.read()))
    except (OSError, UnicodeError):
        return None
    # With no port saved, the usual one may be another program's, which must not see the token.
    port, token = saved.get("PORT", ""), saved.get("STEERSMAN_API_TOKEN")
    return (f"http://127.0.0.1:{port}", token) if token and port.isdecimal() else None
