"""A model on loopback, speaking Anthropic's, OpenAI's and Google's streams. The test answers each request."""

import itertools
import json
import queue
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


class Request:
    def __init__(self, body):
        self.body, self.reply, self.tokens = body, queue.Queue(), 10
        conversation = body.get("messages") or body.get("contents") or body["input"]
        self.text = json.dumps(conversation, ensure_ascii=False)

    def say(self, text="Done."):
        self.reply.put([text])

    def call(self, *tools):
        """Each tool is a name and its input, and for Codex perhaps a namespace."""
        self.reply.put(tools)


def _anthropic(request, parts):
    usage = {"input_tokens": request.tokens, "output_tokens": 1}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": request.body["model"], "usage": usage}}
    for index, part in enumerate(parts):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": part[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part[1])}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = "end_turn" if isinstance(parts[-1], str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(request, parts):
    response = {"id": f"resp_{next(_ids)}"}
    yield {"type": "response.created", "response": response}
    for part in parts:
        if isinstance(part, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": part}],
            }
        else:
            item = {
                "type": "function_call",
                "call_id": f"call_{next(_ids)}",
                "arguments": json.dumps(part[1]),
            }
            item |= dict(zip(("name", "namespace"), part[::2], strict=False))
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": request.tokens, "output_tokens": 1, "total_tokens": request.tokens + 1}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _google(request, parts):
    shown = [
        {"text": part} if isinstance(part, str) else {"functionCall": {"name": part[0], "args": part[1]}}
        for part in parts
    ]
    yield {
        "candidates": [{"content": {"role": "model", "parts": shown}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": request.tokens, "candidatesTokenCount": 1},
    }


_STREAMS = {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _google}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        stream = _STREAMS.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if not stream:
            return self.send_error(404)
        if self.server.refusal:
            return self._refuse(*self.server.refusal)
        request = Request(json.loads(body))
        if self.server.is_aside(request):
            request.say("A title")
        else:
            self.server.requests.put(request)
        events = stream(request, request.reply.get())
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def _refuse(self, status, message):
        error = {"type": "invalid_request_error", "code": status, "message": message}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, is_aside=lambda request: False):
        """An aside, such as a request for the conversation's title, is answered without the test."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.is_aside = is_aside
        # An HTTP status and a message, with which every request is then answered.
        self.refusal = None
        self.requests, self.url = queue.Queue(), f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
