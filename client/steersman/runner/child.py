"""A step's command: what it is given, and the runner's end of its guard."""

import contextlib
import json
import os
import re
import select
import signal
import subprocess
import sys
from typing import Self

from steersman import report
from steersman.api import Api
from steersman.runner import guard
from steersman.runner.journal import Journal
from steersman.runner.pipeline import Command
from steersman.values import Step

# Linux refuses to start a program that has a variable of 128 KiB.
LARGEST_VARIABLE = 100_000
_SERVER_SECRET = re.compile(r"STEERSMAN_.*(TOKEN|SECRET|KEY).*")


def environment(api: Api, issue: str, step: Step, journal: Journal) -> dict[str, str]:
    guidance_file, answers_file = journal.attempt / "guidance.txt", journal.attempt / "answers.json"
    guidance = step.guidance.encode(errors="replace")
    guidance_file.write_bytes(guidance)
    answers_file.write_text(json.dumps([answer.json for answer in step.answers]))
    if len(guidance) > LARGEST_VARIABLE or b"\x00" in guidance:
        guidance = os.fsencode(
            f"The operator's guidance does not fit here. Read it first, in {guidance_file}"
        )

    def is_secret(name: str, value: str) -> bool:
        # A short token could be part of any value by chance.
        holds_token = api.token in value if len(api.token) >= 12 else api.token == value != ""
        return holds_token or bool(_SERVER_SECRET.fullmatch(name))

    return {name: value for name, value in os.environ.items() if not is_secret(name, value)} | {
        "STEERSMAN_URL": api.url,
        "STEERSMAN_TOKEN": step.token,
        "STEERSMAN_ISSUE": issue,
        "STEERSMAN_PHASE": step.phase,
        "STEERSMAN_STEP": str(step.step),
        "STEERSMAN_REDO": "1" if step.redo else "",
        "STEERSMAN_GUIDANCE": os.fsdecode(guidance),
        "STEERSMAN_GUIDANCE_FILE": str(guidance_file),
        "STEERSMAN_ANSWERS_FILE": str(answers_file),
        report.VARIABLE: str(journal.report_file),
    }


class Child:
    """Leaving the `with` block ends the command, if it still runs, and waits until it is gone."""

    def __init__(
        self,
        command: Command,
        step: Step,
        env: dict[str, str],
        journal: Journal,
        lease_end: float,
        grace: float,
    ) -> None:
        self._journal = journal
        # A file, because a pipe would block on a command that does not read it.
        stdin = journal.attempt / "stdin.txt"
        parts = () if command.prompt is None else (command.prompt.rstrip("\n"), step.guidance)
        stdin.write_bytes("\n\n".join(filter(None, parts)).encode(errors="replace"))
        renewals, self._renewals = os.pipe()
        # The guard holds the other end and writes nothing, so this is readable once the guard is gone.
        self._gone, alive = os.pipe()
        settings = map(str, (renewals, lease_end, grace, journal.attempt))
        try:
            with stdin.open("rb") as file:
                self._guard = subprocess.Popen(
                    [sys.executable, "-I", "-S", guard.__file__, *settings, *command.arguments],
                    stdin=file,
                    env=env,
                    pass_fds=(renewals, alive, journal.lock),
                    start_new_session=True,
                )
        except OSError:
            os.close(self._renewals)
            os.close(self._gone)
            raise
        finally:
            os.close(renewals)
            os.close(alive)

    def ended_within(self, seconds: float) -> bool:
        return bool(select.select([self._gone], [], [], seconds)[0])

    def renew(self, lease_end: float) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._renewals, f"{lease_end}\n".encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._renewals)
        os.close(self._gone)
        while self._guard.returncode is None:
            # A second Ctrl-C must not release the lease while the command still runs.
            with contextlib.suppress(KeyboardInterrupt):
                self._guard.wait()
        if self._guard.returncode:
            # Somebody killed the guard, so its last duty falls to us.
            with contextlib.suppress(OSError, ValueError):
                os.killpg(int((self._journal.attempt / "pid").read_text()), signal.SIGKILL)
