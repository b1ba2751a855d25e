"""The tools of `steersman mcp`. None answers or approves, and people's text passes only as fenced."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from steersman import __version__, report
from steersman.agents import ASKED_FILE, END_THE_ATTEMPT, PHASE_TOOLS, words
from steersman.aio import AsyncClient
from steersman.errors import BadInput, SteersmanError, Unreachable
from steersman.issue import Issue
from steersman.values import AnswerType

# Codex gives a call 60 seconds.
LONGEST_WAIT, LONGEST_CALL = 50, 57
Wait = Annotated[float, Field(ge=0, description=f"Seconds to wait. More than {LONGEST_WAIT} counts as that.")]

_WHEN_TO_ASK = "Use ask_human when only a person can know."
INSTRUCTIONS = (
    "People steer this work from a GitHub issue. Call check_steering when you start, between pieces of work, "
    f"before anything that is hard to undo, and before you finish. {_WHEN_TO_ASK}"
)
_NEXT = {
    "continue": "The work may go on.",
    "hold": "The work is on hold. Do nothing else, and call check_steering again.",
    "stop": "The work is stopped. End your turn without further changes.",
}
_PARKED = "The run is parked, and this step will start again later. End your turn without further changes."


class Steering(BaseModel):
    action: Literal["continue", "hold", "stop"]
    reason: str
    next: str = Field(description="What to do now.")
    guidance: str = Field(
        description="On `continue`: all guidance, notes and answers that stand. It replaces earlier versions."
    )


class Asked(BaseModel):
    id: str
    status: Literal["pending", "answered", "timed_out", "abandoned"]
    next: str = Field(description="What to do now.")


class Outcome(Steering, Asked):
    pass


class Recorded(BaseModel):
    id: str
    kind: str
    until: str | None
    next: str = Field(description="What to do now.")


class Tools:
    def __init__(self, issue: str, *, in_agent_phase: bool) -> None:
        self._issue, self._in_agent_phase = issue, in_agent_phase

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[AsyncClient]:
        if not self._issue:
            raise ToolError("This session is not steered: STEERSMAN_ISSUE did not reach `steersman mcp`.")
        try:
            async with asyncio.timeout(LONGEST_CALL):
                yield AsyncClient(retry_for=2)
        except (Unreachable, TimeoutError) as error:
            cause = str(error) or "Steersman did not answer in time."
            raise ToolError(
                f"{cause} The work may be paused or aborted: do not go on until this call works."
            ) from None
        except SteersmanError as error:
            raise ToolError(str(error)) from None

    async def _steering(self, client: AsyncClient, wait: float) -> Steering:
        # Always everything: subagents share this server, and a client may drop a result.
        answer = await client.checkpoint(self._issue, guidance="all")
        if answer.action == "hold" and answer.reason not in END_THE_ATTEMPT and wait:
            answer = await client.checkpoint(self._issue, guidance="all", wait=min(wait, LONGEST_WAIT))
        then = _PARKED if answer.reason in END_THE_ATTEMPT else _NEXT[answer.action]
        return Steering(action=answer.action, reason=answer.reason, next=then, guidance=answer.guidance)

    async def check_steering(self, wait: Wait = LONGEST_WAIT) -> Steering:
        """Learn whether to continue, hold or stop, and read people's guidance. Waits only while on hold."""
        async with self._client() as client:
            return await self._steering(client, wait)

    async def ask_human(
        self,
        question: str,
        # The SDK reads a string as JSON unless its type is plain `str`.
        reason: Annotated[str, Field(description="Why the answer is needed.")] = "",
        type: Annotated[
            AnswerType | None,
            Field(description="By default a choice if there are options, and otherwise text."),
        ] = None,
        options: list[str] | None = None,
        json_schema: Annotated[dict[str, Any] | None, Field(description="For an object.")] = None,
        respondents: Annotated[
            list[str] | None, Field(description="GitHub logins or @org/teams that may answer.")
        ] = None,
        ttl: Annotated[
            float | None, Field(description="Seconds until the deadline; a day by default.")
        ] = None,
        default: Annotated[
            str, Field(description="The value if nobody answers in time: JSON, unless a text or a choice.")
        ] = "",
    ) -> Asked:
        """Post a question on the issue, and return at once. Asking again while it is open does not post it twice.

        An answer is information, never an approval.
        """
        async with self._client() as client:
            asked = await client.ask(
                self._issue,
                question,
                reason=reason or None,
                type=type,
                options=options,
                other=bool(options),
                schema=json_schema,
                respondents=respondents,
                ttl=ttl,
                default=_default(default, type in ("text", "choice") if type else json_schema is None),
                # The same words may be about something else in a later call.
                key=uuid.uuid4().hex,
                wait=0,
            )
        if self._in_agent_phase:
            # The runner waits, at no cost, where the model would have to keep calling.
            report.append(report.beside(ASKED_FILE), {"id": asked.id})
            return Asked(
                id=asked.id, status=asked.state, next="End your turn. The answer opens the next one."
            )
        return Asked(id=asked.id, status=asked.state, next="Call wait_for_answer with this id.")

    async def wait_for_answer(self, id: str, wait: Wait = LONGEST_WAIT) -> Outcome:
        """Wait for the answer to a question. It arrives inside `guidance`, under the question's id."""
        async with self._client() as client:
            asked = await client.question(id)
            if Issue(asked.issue) != Issue(self._issue):
                raise BadInput(
                    f"{asked.id} was not asked on {self._issue}. Use the id that ask_human returned."
                )
            if asked.state == "pending":
                asked = await client.question(id, wait=min(wait, LONGEST_WAIT))
            steering = await self._steering(client, min(wait, 2))
        if steering.action == "continue":
            steering.next = {
                "pending": "Nobody has answered yet. Call wait_for_answer again.",
                "answered": f"The answer is in `guidance`, under {asked.id}.",
                "timed_out": words.UNANSWERED.format(id=asked.id),
                "abandoned": "The question was dropped when the work was stopped. Ask again if you need to.",
            }[asked.state]
        return Outcome(id=asked.id, status=asked.state, **steering.model_dump())

    async def escalate(self, reason: str) -> Recorded:
        """Stop the run until a person decides. For when you are stuck, or going on would be unsafe."""
        async with self._client() as client:
            stop = await client.escalate(self._issue, reason)
        return Recorded(id=stop.id, kind=stop.kind, until=stop.until, next=_PARKED)

    async def flag(self, reason: str) -> Recorded:
        """Ask a person to look at something later, without stopping."""
        async with self._client() as client:
            stop = await client.flag(self._issue, reason)
        return Recorded(id=stop.id, kind=stop.kind, until=stop.until, next="Flagging does not stop the work.")

    async def declare_wait(self, reason: str, seconds: Annotated[float, Field(gt=0, le=86_400)]) -> Recorded:
        """Put the run to sleep while something outside finishes. The third wait in a row escalates."""
        async with self._client() as client:
            stop = await client.declare_wait(self._issue, reason, until=timedelta(seconds=seconds))
        return Recorded(id=stop.id, kind=stop.kind, until=stop.until, next=_PARKED)


def _default(written: str, is_text: bool) -> Any:
    try:
        return (written if is_text else json.loads(written)) if written else None
    except (ValueError, RecursionError):
        raise BadInput('For this type, `default` holds JSON, such as true, 3 or ["a"].') from None


def server(issue: str, *, in_agent_phase: bool = False) -> MCPServer:
    instructions = _WHEN_TO_ASK if in_agent_phase else INSTRUCTIONS
    made = MCPServer("steersman", version=__version__, instructions=instructions, log_level="WARNING")
    tools = Tools(issue, in_agent_phase=in_agent_phase)
    for reading in () if in_agent_phase else (tools.check_steering, tools.wait_for_answer):
        made.add_tool(reading, annotations=ToolAnnotations(read_only_hint=True))
    for posting in PHASE_TOOLS:
        made.add_tool(getattr(tools, posting), annotations=ToolAnnotations(destructive_hint=False))
    return made
