"""Takes an agent through one attempt, turn by turn.

The protocol cannot reach into a turn, or give a refusal its reason. So whatever the agent must be told ends
its turn, and opens the next. Where our hook runs inside the agent, that delivers guidance and holds tools.
"""

import asyncio
import contextlib
import json
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from steersman import report
from steersman.acp import words
from steersman.acp.connection import AgentError, Connection, Overran
from steersman.acp.conversation import Conversation
from steersman.acp.people import People, Stop
from steersman.acp.transcript import Transcript
from steersman.acp.way import Agent
from steersman.agents import ASKED_FILE, HOOKED_FILE, park_after
from steersman.agents.told import Told
from steersman.errors import Refused
from steersman.runner.attempt import Attempt
from steersman.runner.command import MOST_DENIALS
from steersman.text import code_span, length_of_time

T = TypeVar("T")

# Claude says nothing for three minutes while it retries a request.
LONGEST_SILENCE = 15 * 60
# How long a tool that is still running can put off parking.
LONGEST_GRACE = 600
# How long an agent gets to end a cancelled turn: if it is to go on, and if it is about to be ended anyway.
LONGEST_CANCEL, HEAR_OUT = 30, 2
# How long it waits for the server alone, however soon it would park for a person.
LONGEST_SYNC = 60
_TICK = 0.2
_CUT_SHORT = {
    "refusal": "refused to go on",
    "max_tokens": "reached its limit of tokens",
    "max_turn_requests": "reached its limit of requests in one turn",
    "cancelled": "cancelled its own turn",
}


class Pilot:
    connection: Connection

    def __init__(self, agent: Agent, attempt: Attempt, conversation: Conversation) -> None:
        self.agent, self.attempt, self.conversation = agent, attempt, conversation
        self.people, self.transcript = People(attempt), Transcript(attempt.activity)
        self._turn: asyncio.Task[str] | None = None
        self._cancelled_at: float | None = None
        self._requests: set[asyncio.Task[Any]] = set()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._over: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._held_file = Path(f"{attempt.journal.report_file}{report.HELD_SUFFIX}")

    async def steer(self, work: Coroutine[Any, Any, T]) -> T:
        """Do `work`, unless a stop, a limit or an error comes first."""
        self._start(self.people.follow(self.reconsider))
        self._start(self._keep_time())
        self._start(work, last=True)
        try:
            result: T = await self._over
            return result
        finally:
            for task in self._tasks:
                task.cancel()
            if self._turn:
                await self._cancel()
                # The turn's cost comes at its end.
                await asyncio.wait([self._turn], timeout=HEAR_OUT)
                self._turn.cancel()
                await asyncio.gather(self._turn, return_exceptions=True)

    def _start(self, work: Coroutine[Any, Any, Any], *, last: bool = False) -> asyncio.Task[Any]:
        def ended(task: asyncio.Task[Any]) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                return
            if error := task.exception():
                self.fail(error)
            elif last and not self._over.done():
                self._over.set_result(task.result())

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(ended)
        return task

    def fail(self, error: BaseException) -> None:
        if not self._over.done():
            self._over.set_exception(error)

    # Turns.

    async def converse(self, preface: str) -> str:
        """Returns the agent's final message, once it has ended a turn with nothing left to hear."""
        if not self.agent.profile.reports_cost:
            await self._warn_of_no_cost()
        whole, reminded = True, False
        while True:
            self._stop_at_the_budget()
            prompt = self._prompt(preface, await self.people.clearance(), whole=whole)
            try:
                reason = await self._take_turn(prompt)
            except AgentError:
                # To Claude, reaching the limit that we gave it is an error.
                self._stop_at_the_budget()
                raise
            interrupted = self._cancelled_at is not None
            # An agent that was cancelled in mid-thought may have forgotten the whole turn.
            whole = interrupted and not self._stops_before_tools
            preface = "" if self.conversation.unsent or not interrupted else words.GO_ON
            if interrupted:
                continue
            if reason != "end_turn":
                raise AgentError(_CUT_SHORT[reason])
            if self.transcript.failed:
                raise AgentError(f"reported an error: {code_span(self.transcript.final_message[-1000:])}")
            await self._await_answers()
            # Like a command, an agent that ends during a pause has finished.
            if await self.people.clearance(waits_out_a_pause=False) != self._told().text:
                continue
            if self.transcript.final_message:
                break
            # So ends a turn in which the model's answer was empty or broken.
            if reminded:
                raise AgentError("keeps ending its turn without a word")
            preface, reminded = words.NO_MESSAGE, True
        if not self.conversation.cost:
            await self._warn_of_no_cost()
        # A hook that was cancelled while it waited leaves this behind.
        self._held_file.unlink(missing_ok=True)
        return self.transcript.final_message

    def _stop_at_the_budget(self) -> None:
        """The run then waits for approval, after which the conversation goes on."""
        if self.attempt.budget_left == 0:
            raise Stop("the budget is used up")

    def _prompt(self, preface: str, guidance: str, *, whole: bool) -> str:
        step, told = self.attempt.step, self._told()
        task = (self.agent.prompt, step.task, words.setting(step.phase, self.agent.allow)) if whole else ()
        is_new = guidance != told.text or (whole and guidance)
        steering = told.tell(guidance, capped=False) if is_new else ""
        parts = (preface, *task, *self.conversation.unsent, steering)
        return "\n\n".join(filter(None, (part.strip() for part in parts)))

    async def _take_turn(self, prompt: str) -> str:
        self.transcript.begin_turn()
        self.conversation.unsent, self.conversation.in_mid_step, self._cancelled_at = [], True, None
        # Claude reads in any file that a prompt's last block names after an @, so that block is our own.
        self._turn = asyncio.create_task(self.connection.turn(f"{prompt}\n\n", words.FINAL_MESSAGE))
        # Shielded, so that a stop can still hear the turn out.
        reason = await asyncio.shield(self._turn)
        self._turn = None
        self.transcript.line("", tool="")
        self._drop_requests()
        return reason

    async def _await_answers(self) -> None:
        """For what the agent asked through our MCP server. The answers come in the fenced text."""
        asked = self.attempt.folder / ASKED_FILE
        for line in asked.read_text().split("\n") if asked.exists() else ():
            if line:
                await self.people.answer(json.loads(line)["id"])

    async def _warn_of_no_cost(self) -> None:
        if (run := self.attempt.step.state.run) and run.budget:
            reason = (
                f"The agent for phase {self.attempt.step.phase} reports no cost, so the budget cannot limit it. "
                "Only the phase's `timeout` does, and any limit that you set with the model's provider."
            )
            with contextlib.suppress(Refused):
                await self.people.flag(reason, key="agent-reports-no-cost")

    def _told(self) -> Told:
        """Shared with the hook, so that whichever comes first delivers the guidance, and the other does not."""
        return Told(self.connection.session, "main", beside=str(self.attempt.journal.report_file))

    @property
    def in_turn(self) -> bool:
        return self._turn is not None

    @property
    def _hooked(self) -> bool:
        """Seen, not assumed: a user's settings can switch hooks off."""
        return (self.attempt.folder / HOOKED_FILE).exists()

    @property
    def _stops_before_tools(self) -> bool:
        return self.agent.profile.asks_for_all or self._hooked

    # Ending a turn early.

    def has_missed(self, guidance: str) -> bool:
        return not self._hooked and guidance != self._told().text

    def reconsider(self) -> None:
        """An agent that nothing holds before its tools is interrupted between them."""
        if not self.in_turn or self._cancelled_at or self._requests or self._stops_before_tools:
            return
        if self.transcript.latest_tool_runs or self.transcript.allowed_tool_runs:
            return
        if self.people.hold not in (None, "syncing") or self.has_missed(self.people.guidance):
            self._start(self._cancel())

    async def interrupt(self, message: str) -> None:
        """End the turn, once no tool that we allowed is running, and open the next with `message`."""
        if message not in self.conversation.unsent:
            self.conversation.unsent.append(message)
            self.conversation.save()
        give_up = time.monotonic() + LONGEST_GRACE
        while self.transcript.allowed_tool_runs and time.monotonic() < give_up:
            await asyncio.sleep(_TICK)
        await self._cancel()

    async def _cancel(self) -> None:
        if self._turn and self._cancelled_at is None:
            self._cancelled_at = time.monotonic()
            await self.connection.cancel()
            self._drop_requests()

    def _drop_requests(self) -> None:
        for task in self._requests:
            task.cancel()

    async def serve(self, request: Coroutine[Any, Any, T | None], cancelled: T) -> T:
        """The answer to one of the agent's requests, or `cancelled` if its turn ends first."""
        if not self.in_turn or self._cancelled_at or self._over.done():
            request.close()
            return cancelled
        self._requests.add(task := asyncio.create_task(request))
        try:
            return await task or cancelled
        except asyncio.CancelledError:
            return cancelled
        except Exception as error:
            self.fail(error)
            # The agent must hear of the stop first, or it would take this for a refusal and go on.
            await self._cancel()
            return cancelled
        finally:
            self._requests.discard(task)

    # Time.

    async def _keep_time(self) -> None:
        """Parks an agent that waits, and ends one that overruns or hangs. Waiting is neither work nor silence."""
        held = silent = 0.0
        before, heard, hold = time.monotonic(), 0, park_after()
        while True:
            await asyncio.sleep(_TICK)
            passed = time.monotonic() - before
            before += passed
            self.attempt.check()
            if self.attempt.suspended:
                continue
            if awaited := self._awaited():
                held, silent = held + passed, 0
                overdue = held - hold - LONGEST_GRACE * self.transcript.allowed_tool_runs
                # A slow answer, or a moment of `syncing`, looks the same from here as a wait for people.
                if overdue >= 0 and (
                    held >= LONGEST_SYNC or await asyncio.to_thread(self.attempt.waits_for_people)
                ):
                    raise Stop(awaited)
                continue
            held, silent = 0, silent + passed if heard == self.connection.messages else 0
            heard = self.connection.messages
            self.conversation.worked += passed
            self._check_limits(silent)

    def _awaited(self) -> str | None:
        if self.people.awaited:
            return self.people.awaited[0]
        return self.people.hold if self._held_file.exists() else None

    def _check_limits(self, silent: float) -> None:
        if self.conversation.worked > self.agent.timeout:
            raise Overran(f"ran past its timeout of {length_of_time(self.agent.timeout)}")
        if silent > LONGEST_SILENCE and not self.transcript.tool_is_open:
            raise AgentError(f"showed no sign of life for {length_of_time(LONGEST_SILENCE)}")
        if self._turn and self._cancelled_at and time.monotonic() > self._cancelled_at + LONGEST_CANCEL:
            raise Stop("it did not end its turn when asked")
        if self._hooked and self.attempt.journal.report().denied > MOST_DENIALS:
            raise Stop("it keeps trying tools that are denied")
