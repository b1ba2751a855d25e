"""What an agent's updates add up to: its tool calls, its activity and its final message."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from acp import schema

from steersman.text import LONGEST_SUMMARY, plain

# Cutting one of these short could leave its work half done.
_WRITES = ("execute", "edit", "delete", "move")
_LONGEST_OUTPUT = 4000


@dataclass(frozen=True)
class ToolCall:
    id: str
    kind: str = "other"
    title: str = ""
    status: str = "pending"
    input: dict[str, Any] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    content: tuple[Any, ...] = ()

    def updated(self, update: Any) -> Self:
        """An update carries only what has changed."""
        diffs = [each for each in update.content or () if isinstance(each, schema.FileEditToolCallContent)]
        paths = dict.fromkeys(each.path for each in (*(update.locations or ()), *diffs))
        given = update.raw_input if isinstance(update.raw_input, dict) else {}
        return replace(
            self,
            kind=update.kind or self.kind,
            title=update.title or self.title,
            status=update.status or self.status,
            input=self.input | given,
            paths=tuple(paths) or self.paths,
            content=tuple(update.content or self.content),
        )

    @property
    def text(self) -> str:
        return _text_of(self.content)


def _text_of(content: Any) -> str:
    blocks = (each.content for each in content or () if isinstance(each, schema.ContentToolCallContent))
    return "\n".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))


class Transcript:
    def __init__(self, show: Callable[..., None]) -> None:
        """`show` is an attempt's `activity`."""
        self._show = show
        # Those that have not ended, oldest first.
        self._calls: dict[str, ToolCall] = {}
        self._shown: set[str] = set()
        self._allowed: set[str] = set()
        # Those that were put to a person, and are not allowed so far.
        self._held: set[str] = set()
        self._latest = ""
        self._message: list[str] = []
        self._length = 0
        self._message_id: str | None = None
        self._mid_line = False
        self.failed = False

    def begin_turn(self) -> None:
        self.failed = False
        for each in (self._calls, self._shown, self._allowed, self._held):
            each.clear()
        self._begin_message()

    def _begin_message(self) -> None:
        self._message, self._length = [], 0
        self.line("")

    def line(self, text: str, *, tool: str | None = None) -> None:
        self._show(("\n" if self._mid_line else "") + (f"{text}\n" if text else ""), tool=tool)
        self._mid_line = False

    def add(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                if update.message_id != self._message_id:
                    self._message_id = update.message_id
                    self._begin_message()
                if self._length <= 2 * LONGEST_SUMMARY:
                    self._message.append(text)
                    self._length += len(text)
                self._show(text)
                self._mid_line = not text.endswith("\n")
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._add_call(update)
            # Codex ends such a turn as if all were well, with the error as its last message.
            case schema.SessionInfoUpdate(field_meta={"codex": {"threadStatus": {"type": "systemError"}}}):
                self.failed = True

    def _add_call(self, update: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        id_ = update.tool_call_id
        if isinstance(update, schema.ToolCallStart):
            self._latest = id_
            self._begin_message()
        elif id_ not in self._calls:
            return
        call = self._calls[id_] = self.call(update)
        ended = call.status in ("completed", "failed")
        # Some agents announce a call before they know its input.
        if id_ not in self._shown and (ended or call.input.keys() - {"cwd"} or call.content):
            self._shown.add(id_)
            self.line(f"> {plain(call.title):.500}", tool="" if id_ in self._held else _name(call))
        if ended:
            output = _text_of(update.content) if call.kind == "execute" or call.status == "failed" else ""
            # Claude says that the user rejected it, even when it is only parked until they decide.
            output = "It has not run." if id_ in self._held and call.status == "failed" else output
            self.line(output[-_LONGEST_OUTPUT:].rstrip(), tool="")
            del self._calls[id_]
            self._shown.discard(id_)
            self._allowed.discard(id_)
            self._held.discard(id_)

    def call(self, update: Any) -> ToolCall:
        """All that is known of the call that an update or a request is about."""
        return self._calls.get(update.tool_call_id, ToolCall(update.tool_call_id)).updated(update)

    def hold(self, call: ToolCall, why: str) -> None:
        self._held.add(call.id)
        self.line(why, tool="")

    def allow(self, call: ToolCall) -> None:
        if call.id in self._held:
            self._held.remove(call.id)
            self._show("", tool=_name(call))
        if call.kind in _WRITES and call.id in self._calls:
            self._allowed.add(call.id)

    def withdraw(self, id_: str) -> None:
        """An agent may ask twice for one call, which does not run in between."""
        self._allowed.discard(id_)

    @property
    def allowed_tool_runs(self) -> bool:
        return bool(self._allowed)

    @property
    def latest_tool_runs(self) -> bool:
        """The latest only, since a server that was left in the background never ends."""
        call = self._calls.get(self._latest)
        return call is not None and call.kind in _WRITES and call.status == "in_progress"

    @property
    def tool_is_open(self) -> bool:
        return bool(self._calls)

    @property
    def final_message(self) -> str:
        """No field holds it: it is the last message, or what follows the last tool call."""
        return "".join(self._message).strip()


def _name(call: ToolCall) -> str:
    """For the issue, where arguments may be private: the program alone, or else the kind of tool."""
    line = str(call.input.get("command") or call.title) if call.kind == "execute" else ""
    program = re.match(r"(?:[\w.-]*/)*([\w.-]{1,40})(?: |$)", line)
    return program[1] if program else call.kind.replace("other", "tool")
