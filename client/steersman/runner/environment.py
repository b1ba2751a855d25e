"""The variables that a step's programs are given."""

import json
import os
import re

from steersman import report
from steersman.api import Api
from steersman.runner.journal import Journal
from steersman.values import Step

# Linux refuses to start a program that has a variable of 128 KiB.
LARGEST_VARIABLE = 100_000
_SERVER_SECRET = re.compile(r"STEERSMAN_.*(TOKEN|SECRET|KEY).*")


def environment(api: Api, issue: str, step: Step, journal: Journal) -> dict[str, str]:
    guidance_file, answers_file = journal.attempt / "guidance.txt", journal.attempt / "answers.json"
    guidance = step.guidance.encode(errors="replace")
    guidance_file.write_bytes(guidance)
    (task_file := journal.attempt / "task.txt").write_bytes(step.task.encode(errors="replace"))
    answers_file.write_text(json.dumps([answer.json for answer in step.answers]))
    if len(guidance) > LARGEST_VARIABLE or b"\x00" in guidance:
        guidance = os.fsencode(
            f"The operator's guidance does not fit here. Read it first, in {guidance_file}"
        )

    def is_secret(name: str, value: str) -> bool:
        # A short token could be part of any value by chance.
        holds_token = api.token in value if len(api.token) >= 12 else api.token == value != ""
        return holds_token or bool(_SERVER_SECRET.fullmatch(name))

    # Its output is a pipe, into which Python would otherwise write nothing until it has 8 kB.
    inherited = {"PYTHONUNBUFFERED": "1", **os.environ}
    return {name: value for name, value in inherited.items() if not is_secret(name, value)} | {
        "STEERSMAN_URL": api.url,
        "STEERSMAN_TOKEN": step.token,
        "STEERSMAN_ISSUE": issue,
        "STEERSMAN_PHASE": step.phase,
        "STEERSMAN_STEP": str(step.step),
        "STEERSMAN_REDO": "1" if step.redo else "",
        "STEERSMAN_GUIDANCE": os.fsdecode(guidance),
        "STEERSMAN_GUIDANCE_FILE": str(guidance_file),
        "STEERSMAN_ANSWERS_FILE": str(answers_file),
        "STEERSMAN_TASK_FILE": str(task_file),
        "STEERSMAN_APPROVED_COMMIT": step.approved_commit or "",
        report.VARIABLE: str(journal.report_file),
    }
