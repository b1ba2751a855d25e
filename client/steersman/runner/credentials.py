"""Closes the ordinary ways by which an agent could push, or approve its own gate. It is no sandbox."""

import contextlib
import re
from pathlib import Path

from steersman.runner.workspace.git import Git, GitFailed

_NAME = re.compile(
    r"(.*_)?(GH|GITHUB|ACTIONS)_(.*_)?(TOKEN|PAT|PASSWORD|KEY)|SSH_(AUTH_SOCK|AGENT_PID|ASKPASS.*)"
    r"|GIT_(ASKPASS|SSH|CONFIG_(PARAMETERS|COUNT|KEY_\d+|VALUE_\d+))|VSCODE_GIT_.*",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\b(gh[pousr]_|github_pat_)\w{20}")
# Git repeats it in its error, where it tells the agent why.
_NOWHERE = "only-steersman-pushes://"


def without_credentials(variables: dict[str, str], cwd: Path, scratch: Path) -> dict[str, str]:
    kept = {
        name: value
        for name, value in variables.items()
        if not (_NAME.fullmatch(name) or _TOKEN.search(value))
    }
    settings = [("credential.helper", ""), ("core.askPass", ""), *_overrides(cwd)]
    for position, (key, value) in enumerate(settings):
        kept |= {f"GIT_CONFIG_KEY_{position}": key, f"GIT_CONFIG_VALUE_{position}": value}
    return kept | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_TERMINAL_PROMPT": "0",
        # A key without a passphrase needs no agent.
        "GIT_SSH_COMMAND": "ssh -o BatchMode=yes -o PubkeyAuthentication=no",
        "GH_CONFIG_DIR": str(scratch / "gh"),
    }


def _overrides(cwd: Path) -> list[tuple[str, str]]:
    """For credentials in git's own settings: the header that actions/checkout leaves, or a token in the URL."""
    found = []
    with contextlib.suppress(GitFailed, OSError):
        wanted = r"^(http\.(.*\.)?extraheader|remote\.origin\.url)$"
        for entry in Git(cwd).ask("config", "-z", "--get-regexp", wanted)[1].split("\0")[:-1]:
            key, _, value = entry.partition("\n")
            if key.startswith("http."):
                found.append((key, ""))
            else:
                # Its beginning is enough to match, and repeats no secret.
                beginning = value[:12] if re.match(r"https?://[^/]*@", value) else value
                found.append((f"url.{_NOWHERE}.pushInsteadOf", beginning))
    return found
