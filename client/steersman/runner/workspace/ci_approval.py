"""A push starts CI with the repository's secrets, so one that changes what CI runs needs a person's leave."""

import hashlib
import os
import re

from steersman.masking import check_approvable
from steersman.runner.attempt import Attempt
from steersman.runner.workspace.checkout import Origin
from steersman.runner.workspace.history import History
from steersman.text import exact_block
from steersman.values import Approval

FOLDER = ".github"
_PATHS = f":(top,icase){FOLDER}"
# With the words around it, within what an approval can show.
_LONGEST_DIFF, _MOST_LINES = 7_000, 300


def changes(history: History, origin: Origin, tip: str) -> str:
    """As a patch. A file that is as the default branch has it, after an undo or a merge, is no change."""
    fork = history.shared(tip, origin.default) or origin.default
    if not (pushed := history.changed(origin.branch or fork, tip, _PATHS)):
        return ""
    if not set(pushed) & set(history.changed(fork, tip, _PATHS)):
        return ""
    # As text, or a .gitattributes could have it shown as "Binary files differ".
    patch = ("--patch", "--stat=100", "--text", "--no-ext-diff", "--no-textconv", "--full-index")
    return history.git("diff-tree", "-r", *patch, origin.branch or fork, tip, "--", _PATHS)


def ask(attempt: Attempt, patch: str, *, key: str, branch: str, place: str) -> Approval:
    """The same key and patch find the same request."""
    check_approvable(patch)
    # Spelled out, so that nothing in it is invisible. Masked first, or a secret would no longer be recognised.
    whole = re.sub(r"[^\n\t -~]", lambda odd: ascii(odd[0])[1:-1], attempt.secrets.mask(patch))
    shown = "\n".join(whole.split("\n")[:_MOST_LINES])[:_LONGEST_DIFF]
    parts = [
        f"Push a change to `{FOLDER}/` to `{branch}`. CI may run it at once, with the repository's secrets.",
        *([f"**Only its beginning fits here.** Read the rest first, in {place}."] if shown != whole else []),
        exact_block(shown),
    ]
    digest = hashlib.sha256(os.fsencode(key + patch)).hexdigest()
    asked = attempt.client.confirm(attempt.issue, "\n\n".join(parts), key=f"push-{digest}", wait=0)
    # A job's files end with it, so there the run cannot park.
    while asked.state == "pending" and os.environ.get("GITHUB_ACTIONS") == "true":
        attempt.tell("waits for leave to push, and keeps this job meanwhile")
        attempt.check()
        asked = attempt.client.approval(asked.id, wait=5)
    return asked
