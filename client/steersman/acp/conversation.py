"""What this machine remembers of a phase's conversation, from one attempt to the next."""

import contextlib
import hashlib
import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from steersman.acp.profiles import Profile
from steersman.runner.attempt import Attempt
from steersman.runner.journal import save_json

# Claude and Gemini keep their own records for as long.
KEPT_FOR = 30 * 86_400


@dataclass
class Conversation:
    path: Path
    session: str | None = None
    # The agent's figure for the whole session, as far as it has been reported.
    cost: float = 0
    # The rest belongs to this step.
    step: int = 0
    # Whether the agent has had a turn in it.
    in_mid_step: bool = False
    # Seconds of work, towards the timeout.
    worked: float = 0
    # The id and the summary of each approval that was asked for and not yet used, by its action's digest.
    approvals: dict[str, list[str]] = field(default_factory=dict)
    # What the agent has yet to be told.
    unsent: list[str] = field(default_factory=list)

    def save(self) -> None:
        save_json(self.path, asdict(self) | {"path": None})

    def spent(self, total: float) -> float:
        """What a new figure adds. An agent that was killed may have forgotten some, and then all of it counts."""
        added = total - self.cost if total >= self.cost else total
        self.cost = total
        return added


def recall(attempt: Attempt, profile: Profile) -> Conversation:
    """A session is of use only to the same agent, in the same folder."""
    run = attempt.step.state.run
    identity = [attempt.journal.folder.name, run and [run.number, run.started_at], attempt.step.phase]
    name = hashlib.sha256(json.dumps([*identity, profile.words, str(attempt.cwd)]).encode()).hexdigest()
    folder = attempt.journal.folder.with_name("conversations")
    for old in folder.glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - KEPT_FOR:
                old.unlink()
    path = folder / f"{name[:24]}.json"
    try:
        kept = Conversation(**json.loads(path.read_bytes()) | {"path": path})
    except (OSError, ValueError, TypeError):
        kept = Conversation(path)
    step = attempt.step.step
    return kept if kept.step == step else Conversation(path, kept.session, kept.cost, step)
