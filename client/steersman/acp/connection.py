"""One agent process, through the SDK: the handshake, a session, turns, and the causes of their failure."""

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import ValidationError

from steersman import __version__
from steersman.acp.profiles import Profile
from steersman.text import code_span

T = TypeVar("T")
# Starts the program on these two pipes, and ends it and all that it started on leaving.
Spawn = Callable[[int, int], AbstractContextManager[object]]

LONGEST_START = 120
LONGEST_MESSAGE = 64 * 2**20
MOST_STRAY_LINES = 1000
_VERSION = 1
_NOT_LOGGED_IN = (-32000, 401)


class AgentError(Exception):
    """Its text completes "The agent ..."."""


class Gone(AgentError):
    """The process closed its output."""


class Overran(AgentError):
    """Nothing went wrong inside it, so its log has nothing to add."""


class NotLoggedIn(AgentError):
    pass


class NotResumed(AgentError):
    pass


class _Pipes(asyncio.StreamReaderProtocol):
    """The SDK's transport, with limits, and with a memory of what was not the protocol."""

    writer: asyncio.WriteTransport

    def __init__(self) -> None:
        self._reader = asyncio.StreamReader(LONGEST_MESSAGE)
        super().__init__(self._reader)
        self.stray: list[bytes] = []
        self.fault: str | None = None
        self.messages = 0

    async def send(self, message: dict[str, Any]) -> None:
        if self.writer.is_closing():
            raise ConnectionError
        self.writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        # A banner or a log line between messages does no harm.
        while len(self.stray) < MOST_STRAY_LINES:
            try:
                line = await self._reader.readline()
            except ValueError:
                self.fault = f"sent a line of more than {LONGEST_MESSAGE >> 20} MB"
                return None
            if not line:
                return None
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict) and "jsonrpc" in message:
                    self.stray.clear()
                    self.messages += 1
                    return message
            self.stray.append(line[:200])
        self.fault = self.strayed()
        return None

    def strayed(self) -> str | None:
        first = next(filter(None, map(bytes.strip, self.stray)), None)
        if first is None:
            return None
        shown = code_span(first.decode(errors="replace"))
        return f"printed {shown}, which is not the Agent Client Protocol. Check `agent` in the pipeline file"

    async def close(self) -> None:
        self.writer.close()


class Connection:
    session = ""

    def __init__(self, profile: Profile, pipes: _Pipes, client: object) -> None:
        self._profile, self._pipes = profile, pipes
        # The SDK answers "method not found" for whatever the client leaves out.
        self._agent = acp.connect_to_agent(cast(acp.Client, client), pipes, use_unstable_protocol=True)
        self._offers = schema.AgentCapabilities()
        self._sessions = schema.SessionCapabilities()

    @property
    def messages(self) -> int:
        """How many it has sent."""
        return self._pipes.messages

    async def _answer(self, request: Awaitable[T], limit: float | None = None) -> T:
        try:
            async with asyncio.timeout(limit):
                return await request
        except TimeoutError:
            raise AgentError(self._pipes.strayed() or f"did not answer within {limit:g} seconds") from None
        except ConnectionError:
            if fault := self._pipes.fault or (not self.messages and self._pipes.strayed()):
                raise AgentError(fault) from None
            raise Gone from None
        except ValidationError as error:
            wrong = error.errors()[0]
            shown = code_span(f"{'.'.join(map(str, wrong['loc']))}: {wrong['input']!r:.200}")
            raise AgentError(f"gave an answer that is not the Agent Client Protocol: {shown}") from None
        except acp.RequestError as error:
            said = code_span(f"{error!s:.600} {json.dumps(error.data) if error.data else '':.400}".strip())
            if error.code in _NOT_LOGGED_IN:
                raise NotLoggedIn(
                    f"is not logged in, or its key was refused: {said}. {self._profile.log_in}"
                ) from None
            raise AgentError(f"reported an error: {said}") from None

    async def initialize(self) -> None:
        forms = schema.ElicitationCapabilities(form=schema.ElicitationFormCapabilities())
        greeting = self._agent.initialize(
            _VERSION,
            schema.ClientCapabilities(elicitation=forms),
            schema.Implementation(name="steersman", version=__version__),
        )
        answer = await self._answer(greeting, LONGEST_START)
        if answer.protocol_version != _VERSION:
            raise AgentError(
                f"speaks version {answer.protocol_version} of the Agent Client Protocol, and not {_VERSION}. "
                f"{self._profile.install_advice()}"
            )
        self._offers = answer.agent_capabilities or self._offers
        self._sessions = self._offers.session_capabilities or self._sessions

    async def check_login(self) -> None:
        """For an agent that would otherwise say so only at its first prompt."""
        if self._offers.auth and self._offers.auth.status is not None:
            status = await self._answer(self._agent.auth_status(), LONGEST_START)
            if status.state == "unauthenticated":
                raise NotLoggedIn(f"is not logged in. {self._profile.log_in}")

    async def extension(self, method: str, **params: object) -> dict[str, Any]:
        return await self._answer(self._agent.ext_method(method, params), LONGEST_START)

    @property
    def can_resume(self) -> bool:
        return self._sessions.resume is not None or bool(self._offers.load_session)

    async def open(
        self, cwd: Path, servers: list[Any], earlier: str | None = None, *, budget: float | None = None
    ) -> None:
        """A new session, or an earlier one again."""
        given: dict[str, Any] = {
            "cwd": str(cwd),
            "mcp_servers": servers,
            **self._profile.session_meta(budget),
        }
        if earlier:
            reopen = self._agent.load_session if self._sessions.resume is None else self._agent.resume_session
            try:
                await self._answer(reopen(session_id=earlier, **given), LONGEST_START)
            except NotLoggedIn:
                raise
            except AgentError as error:
                raise NotResumed(str(error) or "exited") from None
        self.session = (
            earlier or (await self._answer(self._agent.new_session(**given), LONGEST_START)).session_id
        )
        # Every time, since a resumed session may be back in its starting mode.
        if mode := self._profile.mode:
            await self._answer(
                self._agent.set_session_mode(session_id=self.session, mode_id=mode), LONGEST_START
            )

    async def turn(self, *texts: str) -> str:
        """Why the turn ended."""
        blocks = (schema.TextContentBlock(type="text", text=text) for text in texts)
        prompt = self._agent.prompt(session_id=self.session, prompt=[*blocks])
        return (await self._answer(prompt)).stop_reason

    async def cancel(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self._agent.cancel(session_id=self.session)

    async def close(self) -> None:
        # Closing the session lets an agent save it, and end the commands that it left in the background.
        if self.session and self._sessions.close is not None:
            with contextlib.suppress(AgentError):
                await self._answer(self._agent.close_session(session_id=self.session), 2)
        await self._agent.close()


@contextlib.asynccontextmanager
async def connect(profile: Profile, spawn: Spawn, client: object) -> AsyncIterator[Connection]:
    loop, pipes = asyncio.get_running_loop(), _Pipes()
    with contextlib.ExitStack() as stack:
        (its_input, writing), (reading, its_output) = os.pipe(), os.pipe()
        try:
            reader, _ = await loop.connect_read_pipe(lambda: pipes, os.fdopen(reading, "rb", 0))
            stack.callback(reader.close)
            pipes.writer, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(writing, "wb", 0))
            stack.callback(pipes.writer.close)
            stack.enter_context(spawn(its_input, its_output))
        finally:
            os.close(its_input)
            os.close(its_output)
        connection = Connection(profile, pipes, client)
        try:
            yield connection
        finally:
            await connection.close()
