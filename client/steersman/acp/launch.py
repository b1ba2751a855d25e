"""Starts an agent, for a phase or to check it, and turns whatever goes wrong into a cause."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from acp import schema

from steersman import report
from steersman.acp import words
from steersman.acp.connection import AgentError, Connection, Gone, NotResumed, Overran, connect
from steersman.acp.conversation import Conversation, recall
from steersman.acp.people import Stop
from steersman.acp.pilot import Pilot
from steersman.acp.profiles import STEERSMAN, Codex, Environment, Profile, find
from steersman.acp.requests import Requests
from steersman.acp.way import Agent
from steersman.agents import ASK_BEFORE, IN_AGENT_PHASE, park_after
from steersman.errors import Conflict, Refused, SteersmanError
from steersman.runner.attempt import Attempt
from steersman.runner.credentials import without_credentials
from steersman.runner.way import Ending, Failed, Finished, Unfinished
from steersman.text import code_span

_FOR_MCP = ("STEERSMAN_URL", "STEERSMAN_TOKEN", "STEERSMAN_ISSUE", report.VARIABLE, IN_AGENT_PHASE)
_LOG_TAIL = 4000


class _StartAgain(Exception):
    """The agent has told us something that it needs at its start."""


def perform(agent: Agent, attempt: Attempt) -> Ending:
    conversation, log = recall(attempt, agent.profile), attempt.folder / "agent.log"
    try:
        with _kept(conversation):
            try:
                summary = asyncio.run(_perform(agent, attempt, conversation, log))
            except _StartAgain:
                summary = asyncio.run(_perform(agent, attempt, conversation, log))
        attempt.report(evidence={"summary": summary})
    except Stop as stop:
        return Unfinished(str(stop))
    except AgentError as error:
        if not isinstance(error, Overran):
            attempt.activity(_tail(log))
        return Failed(_exit(attempt.journal.status(), log) if isinstance(error, Gone) else str(error))
    except OSError as error:
        return Failed(f"was stopped, because its records could not be kept: {error}")
    except Refused as refusal:
        if isinstance(refusal, Conflict) and refusal.code == "lease-lost":
            raise
        if refusal.code in ("step-over", "run-stopped"):
            return Unfinished(refusal.code)
        return Failed(f"could not reach people: {refusal.detail}")
    return Finished()


@contextlib.contextmanager
def _kept(conversation: Conversation) -> Iterator[None]:
    try:
        yield
    except AgentError:
        # After a person's /resume it has its full time again.
        conversation.worked = 0
        raise
    finally:
        conversation.save()


async def _perform(agent: Agent, attempt: Attempt, conversation: Conversation, log: Path) -> str:
    ours = {IN_AGENT_PHASE: "1", ASK_BEFORE: json.dumps(agent.ask_before)}
    arguments, env = _command(agent.profile, attempt.environment() | ours, attempt.folder)

    @contextlib.contextmanager
    def spawn(stdin: int, stdout: int) -> Iterator[None]:
        # Agents log a great deal there, so it is shown only after a failure.
        with (
            log.open("wb") as stderr,
            attempt.spawn(arguments, env=env, stdin=stdin, stdout=stdout, stderr=stderr) as child,
        ):
            try:
                yield
            except Gone:
                child.ended_within(5)
                raise

    pilot = Pilot(agent, attempt, conversation)
    requests = Requests(pilot)

    async def work() -> str:
        await pilot.connection.initialize()
        if await _learns_to_trust(agent.profile, pilot.connection, attempt.cwd):
            raise _StartAgain
        preface = await _open(pilot.connection, attempt, conversation, env)
        await requests.recall_decisions()
        return await pilot.converse(preface)

    async with connect(agent.profile, spawn, requests) as pilot.connection:
        return await pilot.steer(work())


async def _open(
    connection: Connection, attempt: Attempt, conversation: Conversation, env: Environment
) -> str:
    """Resume the phase's conversation, or begin one. Returns what the agent should know of that."""
    variables = [schema.EnvVariable(name=name, value=env[name]) for name in _FOR_MCP]
    ours = schema.McpServerStdio(
        name="steersman", command=STEERSMAN[0], args=[*STEERSMAN[1:], "mcp"], env=variables
    )
    in_mid_step = conversation.in_mid_step
    if conversation.session and connection.can_resume:
        try:
            await connection.open(attempt.cwd, [ours], conversation.session, budget=attempt.budget_left)
        except NotResumed as error:
            conversation.session, conversation.cost = None, 0
            if in_mid_step:
                raise AgentError(
                    f"could not resume its conversation: it {error}. Its files are kept, and it will begin a new one"
                ) from None
            attempt.activity(f"The earlier conversation could not be resumed: the agent {error}.\n")
        else:
            return words.RESUMED if in_mid_step else words.AGAIN
    conversation.session, conversation.cost = None, 0
    await connection.open(attempt.cwd, [ours], budget=attempt.budget_left)
    return ""


async def _learns_to_trust(profile: Profile, connection: Connection, cwd: Path) -> bool:
    """Ask Codex for the hashes of our hooks. Passed at its next start, they trust those alone, in that process."""
    if not isinstance(profile, Codex) or profile.trusted:
        return False
    with contextlib.suppress(AgentError, LookupError, TypeError):
        listed = await connection.extension("codex/hooks/list", cwd=str(cwd))
        ours = (hook for hook in listed["hooks"] if hook["source"] == "sessionFlags")
        profile.trusted.update({hook["key"]: hook["currentHash"] for hook in ours})
    return bool(profile.trusted)


def check(profile: Profile) -> None:
    """Raises unless the agent starts and opens a session. No model is called."""
    park_after()
    with tempfile.TemporaryDirectory() as folder:
        log, statuses = Path(folder, "agent.log"), list[int | None]()
        try:
            asyncio.run(_check(profile, log, statuses))
        except AgentError as error:
            cause = _exit(statuses[0], log) if isinstance(error, Gone) else str(error)
            raise SteersmanError(f"The agent {code_span(' '.join(profile.words))} {cause}.") from None


async def _check(profile: Profile, log: Path, statuses: list[int | None]) -> None:
    given = {name: value for name, value in os.environ.items() if not name.startswith("STEERSMAN_")}
    arguments, env = _command(profile, without_credentials(given, Path.cwd(), log.parent), log.parent)

    @contextlib.contextmanager
    def spawn(stdin: int, stdout: int) -> Iterator[None]:
        with log.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    arguments, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
                )
            except OSError as error:
                raise AgentError(f"cannot be started: {error.strerror}") from None
        try:
            yield
        except Gone:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            raise
        finally:
            statuses.append(process.poll())
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    async with connect(profile, spawn, object()) as connection:
        await connection.initialize()
        await _learns_to_trust(profile, connection, Path.cwd())
        await connection.check_login()
        await connection.open(Path.cwd(), [])


def _command(profile: Profile, env: Environment, folder: Path) -> tuple[list[str], Environment]:
    program = profile.words[0]
    if not (found := program if os.sep in program else find(program, env)):
        raise AgentError(
            f"cannot start, since {code_span(program)} is not on the PATH. {profile.install_advice()}"
        )
    try:
        arguments, env = profile.start(env, folder)
    except ValueError as error:
        raise AgentError(f"cannot start, since {error}") from None
    return [found, *arguments[1:]], env


def _exit(status: int | None, log: Path) -> str:
    if status is None:
        return "closed its output in the middle of its work"
    how = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
    lines = [line.strip() for line in _tail(log).splitlines() if line.strip()]
    # Node ends a crash with its own version, well after the error.
    said = next((line for line in reversed(lines) if "error" in line.casefold()), lines[-1] if lines else "")
    return f"{how}, saying {code_span(said[:300])}" if said else how


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
