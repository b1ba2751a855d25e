"""A coding agent with a script in place of a model: `python -m sandbox.agent SCRIPT`.

It speaks version 1 of the Agent Client Protocol. SCRIPT is a Python file that is run once for each prompt,
with the public attributes and methods of `Turn` as its global names.
"""

import itertools
import json
import os
import runpy
import subprocess
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

Message = dict[str, Any]
_OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]


class _TurnOver(BaseException):
    """Its argument is the stop reason."""


class _Peer:
    def __init__(self) -> None:
        self._lock, self._ids = threading.Lock(), itertools.count()
        self.asked: dict[int, Future[Message]] = {}

    def send(self, **message: object) -> None:
        with self._lock:
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    def request(self, method: str, params: Message) -> Message:
        id_ = next(self._ids)
        answer = self.asked[id_] = Future[Message]()
        self.send(id=id_, method=method, params=params)
        return answer.result()


class Turn:
    """What a script can do. After a cancel, its next call ends the turn."""

    def __init__(self, peer: _Peer, session: "_Session", prompt: str) -> None:
        self._peer, self._session = peer, session
        self.prompt = prompt
        # The conversation's prompts, this one included, and whatever the script keeps. Both outlive the process.
        self.prompts: list[str] = session.kept["prompts"]
        self.memory: dict[str, Any] = session.kept["memory"]

    def say(self, text: str) -> None:
        """A script that ends with this has given its final message. For any other, that is "Done."."""
        self._update(
            "agent_message_chunk", messageId=uuid.uuid4().hex, content={"type": "text", "text": text}
        )

    def think(self, seconds: float) -> None:
        self._session.cancelled.wait(seconds)
        self._check()

    def spend(self, dollars: float) -> None:
        self._session.kept["cost"] += dollars
        self._update(
            "usage_update", used=1, size=100, cost={"amount": self._session.kept["cost"], "currency": "USD"}
        )

    def run(self, command: str, *, ask: bool = True) -> str | None:
        """A shell command's output, or None if it was not permitted."""

        def execute() -> str:
            return subprocess.getoutput(f"exec </dev/null\n{command}")

        return self.tool(execute, ask=ask, kind="execute", title=command, rawInput={"command": command})

    def write(self, path: str, text: str) -> str | None:
        file = Path(path).absolute()

        def save() -> str:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            return ""

        diff = {"type": "diff", "path": str(file), "newText": text}
        return self.tool(save, kind="edit", title=f"Write {path}", content=[diff])

    def tool(
        self, act: Callable[[], str], *, ask: bool = True, options: Any = _OPTIONS, **call: object
    ) -> str | None:
        """Any tool call, with the protocol's own fields."""
        call = {"toolCallId": uuid.uuid4().hex, **call}
        self._update("tool_call", status="pending", **call)
        chosen = "allow_once"
        if ask:
            outcome = self._request("session/request_permission", toolCall=call, options=options)["outcome"]
            self.memory["chosen"] = chosen = outcome.get("optionId", "")
        if not chosen.startswith("allow"):
            self._update("tool_call_update", toolCallId=call["toolCallId"], status="failed")
            return None
        self._update("tool_call_update", toolCallId=call["toolCallId"], status="in_progress")
        output = act()
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        self._update("tool_call_update", toolCallId=call["toolCallId"], status="completed", content=content)
        return output

    def ask(self, question: str, options: list[str]) -> str | None:
        """The option that a person picked."""
        form = {"type": "object", "properties": {"answer": {"type": "string", "enum": options}}}
        self.say(question)
        self._session.spoke_last = False
        answer = self._request("elicitation/create", mode="form", message=question, requestedSchema=form)
        picked: str | None = (answer.get("content") or {}).get("answer")
        return picked

    def stop(self, reason: str) -> None:
        """End the turn with another stop reason than `end_turn`."""
        raise _TurnOver(reason)

    def _check(self) -> None:
        self._session.save()
        if self._session.cancelled.is_set():
            raise _TurnOver("cancelled")

    def _update(self, name: str, /, **fields: object) -> None:
        self._check()
        if name != "usage_update":
            self._session.spoke_last = name == "agent_message_chunk"
        update = {"sessionUpdate": name, **fields}
        self._peer.send(method="session/update", params={"sessionId": self._session.id, "update": update})

    def _request(self, method: str, **params: object) -> Message:
        answer = self._peer.request(method, {"sessionId": self._session.id, **params})
        self._check()
        return answer


class _Session:
    def __init__(self, id_: str | None = None) -> None:
        self.id, self.cancelled = id_ or uuid.uuid4().hex, threading.Event()
        self.spoke_last = False
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        self._path = state / "steersman/scripted-agent" / f"{self.id}.json"
        self.kept: Message = (
            json.loads(self._path.read_text()) if id_ else {"prompts": [], "memory": {}, "cost": 0}
        )

    def save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        (draft := self._path.with_suffix(".draft")).write_text(json.dumps(self.kept))
        draft.replace(self._path)


def _play(script: str, peer: _Peer, session: _Session, request: Message) -> None:
    prompt = "\n".join(block.get("text", "") for block in request["params"]["prompt"])
    session.kept["prompts"].append(prompt)
    turn, session.spoke_last = Turn(peer, session, prompt), False
    answer: Message = {"result": {"stopReason": "end_turn"}}
    try:
        runpy.run_path(script, {name: getattr(turn, name) for name in dir(turn) if name[0] != "_"})
        if not session.spoke_last:
            turn.say("Done.")
    except _TurnOver as over:
        answer = {"result": {"stopReason": over.args[0]}}
    except Exception as error:
        traceback.print_exc()
        answer = {"error": {"code": getattr(error, "code", -32603), "message": str(error)}}
    session.save()
    peer.send(id=request["id"], **answer)


def serve(script: str) -> None:
    peer, session = _Peer(), _Session()
    for line in sys.stdin:
        message = json.loads(line)
        answer: Message = {"result": {}}
        match message.get("method"):
            case None:
                peer.asked.pop(message["id"]).set_result(message.get("result") or {})
                continue
            case "session/cancel":
                session.cancelled.set()
            case "session/prompt":
                session.cancelled.clear()
                threading.Thread(target=_play, args=(script, peer, session, message), daemon=True).start()
                continue
            case "initialize":
                answer = {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}
            case "session/new":
                answer = {"result": {"sessionId": session.id}}
            case "session/set_mode":
                pass  # It always asks, so it can stand in for an agent that must be told to.
            case "session/load":
                try:
                    session = _Session(message["params"]["sessionId"])
                except FileNotFoundError:
                    answer = {"error": {"code": -32002, "message": "No such session"}}
            case _:
                answer = {"error": {"code": -32601, "message": "Method not found"}}
        if "id" in message:
            peer.send(id=message["id"], **answer)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit("usage: python -m sandbox.agent SCRIPT")
    serve(sys.argv[1])
