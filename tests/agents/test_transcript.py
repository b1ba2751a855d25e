import pytest
from acp import schema

from steersman.acp.transcript import Transcript


class Held:
    """A command that waits for a person."""

    def __init__(self):
        self.log, self.tool = "", None
        self.transcript = Transcript(self._show)
        start = schema.ToolCallStart(
            session_update="tool_call",
            tool_call_id="1",
            title="./migrate",
            kind="execute",
            raw_input={"command": "./migrate"},
        )
        self.transcript.add(start)
        self.call = self.transcript.call(schema.ToolCallUpdate(tool_call_id="1"))
        self.transcript.hold(self.call, "Waits for /approve a-3xp9z")

    def _show(self, text, tool=None):
        self.log, self.tool = self.log + text, self.tool if tool is None else tool

    def fails(self, output):
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        self.transcript.add(
            schema.ToolCallProgress(
                session_update="tool_call_update", tool_call_id="1", status="failed", content=content
            )
        )


@pytest.fixture
def held():
    return Held()


def test_a_command_is_shown_as_running_only_once_it_is_allowed(held):
    assert held.tool == ""
    held.transcript.allow(held.call)
    assert held.tool == "migrate"
    held.fails("No such table.")
    assert held.log.endswith("No such table.\n")


def test_the_log_does_not_call_a_parked_command_rejected(held):
    held.fails("The tool use was rejected.")
    assert held.log == "> ./migrate\nWaits for /approve a-3xp9z\nIt has not run.\n"
