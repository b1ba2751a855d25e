"""Our side of the protocol: what an agent sends, and how its requests are answered."""

import asyncio
import math
from typing import Any

from acp import schema

from steersman.acp import forms, words
from steersman.acp.connection import AgentError
from steersman.acp.people import Stop
from steersman.acp.permissions import Permissions
from steersman.acp.pilot import Pilot
from steersman.acp.transcript import ToolCall
from steersman.agents import why_not_asked
from steersman.calls import unique
from steersman.errors import BadInput, Refused

# Nobody hears of these requests, so an agent that repeats one would work unseen until its timeout.
MOST_UNASKABLE = 10


class Requests:
    """The SDK calls the public methods by their names."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._people, self._conversation = pilot, pilot.people, pilot.conversation
        self._permissions = Permissions(pilot.agent, pilot.attempt.cwd)
        # One approval at a time, so that a plain `/approve` means something.
        self._asking = asyncio.Lock()
        self._unaskable = 0

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        # Outside a turn it is the replay of a loaded session.
        if not self._pilot.in_turn:
            return
        try:
            self._remember(update)
            self._pilot.transcript.add(update)
            self._pilot.reconsider()
        except Exception as error:
            self._pilot.fail(error)

    def _remember(self, update: object) -> None:
        match update:
            case schema.UsageUpdate(cost=schema.Cost(amount=total)) if 0 <= total < math.inf:
                self._pilot.attempt.report(cost=self._conversation.spent(total))
                self._conversation.save()
            # No sooner, because a session in which nothing has happened cannot be resumed.
            case schema.ToolCallStart() | schema.AgentMessageChunk() if not self._conversation.session:
                self._conversation.session = self._pilot.connection.session
                self._conversation.save()

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: object,
    ) -> schema.RequestPermissionResponse:
        cancelled = schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return await self._pilot.serve(self._permit(tool_call, options), cancelled)

    async def _permit(
        self, asked: schema.ToolCallUpdate, options: list[schema.PermissionOption]
    ) -> schema.RequestPermissionResponse | None:
        transcript = self._pilot.transcript
        transcript.withdraw(asked.tool_call_id)
        # Never `allow_always`, which outlives the run.
        once = next((option for option in options if option.kind == "allow_once"), None)
        if self._pilot.has_missed(await self._people.clearance()):
            objection: str | None = words.TURNED_BACK
        elif once is None:
            objection = self._cannot_ask(words.NO_SINGLE_PERMISSION)
        else:
            call = transcript.call(asked)
            routine = self._permissions.is_routine(call)
            objection = None if routine else await self._objection(call)
            if objection is None:
                transcript.allow(call)
                allowed = schema.AllowedOutcome(outcome="selected", option_id=once.option_id)
                return schema.RequestPermissionResponse(outcome=allowed)
        await self._pilot.interrupt(objection or "")
        return None

    def _cannot_ask(self, told: str) -> str:
        self._pilot.transcript.line(told)
        self._unaskable += 1
        if self._unaskable > MOST_UNASKABLE:
            raise AgentError(
                f"keeps making requests that cannot be put to a person. It was last told: {told}"
            )
        return told

    async def _objection(self, call: ToolCall) -> str | None:
        """Ask a person, unless that was done before the agent was parked."""
        action = self._permissions.action(call)
        if action.summary is None:
            return self._cannot_ask(words.TOO_LONG)
        approvals = self._conversation.approvals
        async with self._asking:
            if action.digest not in approvals:
                try:
                    id_ = (await self._people.request(action.summary)).id
                except BadInput as error:
                    return self._cannot_ask(words.not_asked(str(error)))
                except Refused as refusal:
                    if refusal.status != 422:
                        raise
                    return self._cannot_ask(words.not_asked(refusal.detail))
                approvals[action.digest] = [id_, action.summary]
                self._conversation.save()
                self._pilot.transcript.hold(call, f"Waits for /approve {id_}")
            decided = await self._people.decision(approvals[action.digest][0])
            if decided.state == "approved":
                await self._people.clearance()
            # Forgotten before it is used, so that a crash cannot let it be used again.
            del approvals[action.digest]
            self._conversation.save()
        if decided.state == "abandoned":
            raise Stop("its approval was abandoned")
        return None if decided.state == "approved" else words.rejected(action.summary)

    async def recall_decisions(self) -> None:
        """What people decided while the agent was parked is told in its next prompt."""
        conversation = self._conversation
        for digest, (id_, summary) in list(conversation.approvals.items()):
            state = (await self._people.decision(id_)).state
            if state != "approved":
                del conversation.approvals[digest]
            told = {"approved": words.approved, "rejected": words.rejected}.get(state)
            if told and told(summary) not in conversation.unsent:
                conversation.unsent.append(told(summary))

    async def create_elicitation(self, message: str, mode: object, **_: object) -> object:
        if not isinstance(mode, schema.ElicitationFormSessionMode):
            return schema.DeclineElicitationResponse(action="decline")
        return await self._pilot.serve(
            self._fill_in(message, mode), schema.CancelElicitationResponse(action="cancel")
        )

    async def _fill_in(self, message: str, form: schema.ElicitationFormSessionMode) -> object:
        fields = forms.fields(message, form.requested_schema.model_dump(by_alias=True, exclude_none=True))
        call = f"{form.session_id:.80} {form.tool_call_id or unique():.80}"
        try:
            posted = [
                await self._people.ask(**field.question, key=f"{call} {number}")
                for number, field in enumerate(fields)
            ]
        except (BadInput, Refused) as error:
            if (why := why_not_asked(error)) is None:
                raise
            await self._pilot.interrupt(self._cannot_ask(words.not_asked(why)))
            return None
        answers = [await self._people.answer(question.id) for question in posted]
        await self._people.clearance()
        if any(answer.state != "answered" for answer in answers):
            return schema.DeclineElicitationResponse(action="decline")
        content: dict[str, Any] = {}
        for field, answer in zip(fields, answers, strict=True):
            content |= field.filled(answer)
        return schema.AcceptElicitationResponse(action="accept", content=content)
