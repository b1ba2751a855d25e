"""From a start label to the agent's first prompt, beside the same start by hand."""

import json
import subprocess
import time
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from app.cli.local_stack import PEOPLE
from bench.figures import Plan, Row, interleave, within
from bench.processes import wait_until
from bench.runners import Diary, add_checkout, add_commit, agent_command, git, scripted_agent, start_worker
from bench.sides import GITHUB_LATENCY, Arena, Steersman

_BY_HAND = "by hand"


def _by_hand(side: Steersman, checkout: Path, diary: Diary, script: str) -> float:
    add_commit(checkout.with_name("origin.git"), 1)
    command, folder = agent_command(side, script), checkout.with_name(uuid.uuid4().hex)
    began = time.monotonic()
    git(checkout, "fetch", "-q", "origin")
    git(checkout, "worktree", "add", "-q", "--detach", folder, "origin/main")
    with subprocess.Popen(
        command,
        cwd=folder,
        env=side.client_environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as agent:
        assert agent.stdin and agent.stdout
        for id_, method in enumerate(("initialize", "session/new", "session/prompt")):
            request = {"id": id_, "method": method, "params": {"prompt": [{"text": "Build."}]}}
            print(json.dumps(request), file=agent.stdin, flush=True)
            while json.loads(agent.stdout.readline()).get("id") != id_:
                pass
    return diary.wait_for("prompted") - began


def _by_label(side: Steersman, checkout: Path, diary: Diary, repository: str) -> float:
    add_commit(checkout.with_name("origin.git"), 1)
    issue = side.github.add_issue(repository, title="Orders come back twice", body="Page by creation time.")
    side.github.comment(
        issue, "The old cursors must keep working.", by=PEOPLE[1], created_at=time.time() - 3600
    )
    event = side.github.label(issue, "steersman", by=PEOPLE[0], deliver="held")
    began = time.monotonic()
    side.github.deliver(event.guid)
    elapsed = diary.wait_for("prompted") - began
    log, number = checkout / f"{checkout.parent.name}.log", issue.partition("#")[2]
    wait_until(lambda: f"{issue} is done" in log.read_text(), "the run to end")
    wait_until(
        lambda: not any(side.directory.glob(f".local/state/steersman/workspaces/*/{number}.json")),
        "its workspace to be removed",
    )
    return elapsed


def label(plan: Plan) -> Iterator[Row]:
    """From a label to the scripted agent's prompt, with GitHub and the origin at 300 ms and default pacing."""
    with Arena() as arena:
        side = Steersman(arena, paced=True)
        arena.github.set_latency(GITHUB_LATENCY)
        script = f"{(diary := Diary(side, 'agent')).prelude}note('prompted')"
        for files in plan.sizes(10_000)[plan.quick :]:
            name = f"files-{files}"
            repository, checkout = side.add_repository(name), add_checkout(side.directory / name, files)
            git(checkout, "config", "remote.origin.uploadpack", f"sleep {GITHUB_LATENCY}; git-upload-pack")
            top = f"workspace = true\nrepository = '{repository}'"
            start_worker(side, name, scripted_agent(side, script), top, folder=checkout)
            trials = {
                "Steersman": partial(_by_label, side, checkout, diary, repository),
                _BY_HAND: partial(_by_hand, side, checkout, diary, script),
            }
            # A repository's very first run also fetches a token, and asks what the repository is.
            trials["Steersman"]()
            yield Row(
                f"A label to the first prompt, {files:,} files", "s", interleave(plan, trials), within(1.5)
            )
