"""Putting a streamed reply together, in each wire format.

An SDK builds and validates objects for every few characters of a stream, and trusts the server to keep to the format.
So events are joined here as plain JSON, and the SDK reads one whole reply.
"""

import json
import os
from typing import Any

from crewboard.domain.records import Json

_JOINED = ("content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "summary")
_WRITTEN = ("text", "thinking", "partial_json")
_RESPONSE_ENDS = ("response.completed", "response.incomplete", "response.failed")


class Stream:
    """A stream in a format that its own SDK reads, such as Anthropic's. It is only watched."""

    options: tuple[tuple[str, Any], ...] = ()  # what a request carries to be streamed, the most needed first
    starts: tuple[bytes, ...] = (b"d", b"e", b"i", b"r", b":")  # its first byte: that of a field, or of a comment

    def __init__(self) -> None:
        self.written = 0  # bytes of text, reasoning and arguments
        self.progress = 0  # events that did more than keep the connection open
        self.done = False  # the server has sent [DONE]

    def translate(self, data: bytes | bytearray) -> bytes | bytearray:
        """Return an event's bytes in the format that `add` takes."""
        return data

    def add(self, event: Json) -> str:
        """Take in one event, and return the text that it adds for a reader."""
        if event.get("type") != "ping":
            self.progress += 1
        piece = event.get("delta") or event.get("content_block") or {}
        for name in _WRITTEN:
            self._count(piece.get(name) or "")
        return piece.get("text") or ""

    def whole(self) -> Json | None:
        """Return the reply as it would have come without streaming, or None if it has not ended."""
        return None

    def _count(self, text: str) -> None:
        self.written += len(text.encode(errors="replace"))


class ResponsesStream(Stream):
    """OpenAI's Responses format, whose last event repeats the whole reply."""

    options = (("stream", True),)
    _reply: Json | None = None

    def add(self, event: Json) -> str:
        kind = event.get("type")
        if kind != "keepalive":
            self.progress += 1
        if kind in _RESPONSE_ENDS:
            self._reply = event["response"]
        delta = event.get("delta") or ""
        self._count(delta)
        return delta if kind == "response.output_text.delta" else ""

    def whole(self) -> Json | None:
        return self._reply


class ChatStream(Stream):
    """Chat completions, where each event holds a piece of the message."""

    options: tuple[tuple[str, Any], ...] = (("stream", True), ("stream_options", {"include_usage": True}))

    def __init__(self) -> None:
        super().__init__()
        self._reply: Json = {}
        self._choice: Json = {}
        self._message: Json = {}
        self._calls: list[Json] = []
        self._call_at: dict[object, Json] = {}
        self._details: list[Json] = []

    def add(self, event: Json) -> str:
        choices = event.pop("choices", None)
        self._reply.update(_filled(event))
        if not choices:
            return ""
        choice = choices[0]
        delta = _filled(choice.pop("delta", None) or {})
        if not delta and not self.progress:  # a whole reply may follow keepalives, and MiniMax repeats one at the end
            delta = _filled(choice.get("message") or {})
        self._choice.update(_filled(choice))
        delta.pop("role", None)
        if not delta:
            return ""
        self.progress += 1
        for piece in delta.pop("tool_calls", ()):
            self._add_call(_filled(piece))
        for piece in delta.pop("reasoning_details", ()):
            self._add_detail(_filled(piece))
        if isinstance(delta.get("content"), list):
            delta = _from_blocks(delta)
        self._join(self._message, delta)
        return str(delta.get("content", ""))

    def _add_call(self, piece: Json) -> None:
        """Add to the call at the piece's index. Gemini gives every call one index, so a name there starts another."""
        index = piece.pop("index", None)
        function = _filled(piece.pop("function", {}))
        call = self._call_at.get(index)
        if call is None or ("name" in function and _is_complete(call, piece.get("id"), function)):
            call = {"function": {}}
            self._call_at[index] = call
            self._calls.append(call)
        if not isinstance(function.get("arguments", ""), str):
            function["arguments"] = json.dumps(function["arguments"])
        self._join(call["function"], function)
        call.update(piece)

    def _add_detail(self, piece: Json) -> None:
        """Add to OpenRouter's record of the reasoning, whose signature holds only for a block's whole text."""
        last = self._details[-1] if self._details else {}
        same_block = all(last.get(name) == piece.get(name) for name in ("type", "index"))
        if not last or not same_block or "data" in piece:
            self._details.append({})
        written = self.written
        self._join(self._details[-1], piece)
        self.written = written  # the same text comes as `reasoning`

    def _join(self, whole: Json, piece: Json) -> None:
        for name, value in piece.items():
            if name in _JOINED:
                self._count(value)
                whole.setdefault(name, []).append(value)
            else:
                whole[name] = value

    def whole(self) -> Json | None:
        if not (self.done or self._choice.get("finish_reason")):
            return None
        message = {"role": "assistant", "content": None, **_joined(self._message)}
        if self._calls:
            message["tool_calls"] = [{**call, "function": _joined(call["function"])} for call in self._calls]
        if self._details:
            message["reasoning_details"] = [_joined(detail) for detail in self._details]
        choice = {"finish_reason": "stop", **self._choice, "index": 0, "message": message}
        usage = choice.pop("usage", None)  # Kimi reports it here
        return {"id": "", "model": "", "usage": usage, **self._reply, "object": "chat.completion", "choices": [choice]}


class OllamaStream(ChatStream):
    """Ollama's own format: a JSON object a line, which is read as a piece of a chat completion."""

    options = ()  # it streams unless told not to
    starts = (b"{",)

    def translate(self, data: bytes | bytearray) -> bytes | bytearray:
        line = json.loads(data)
        if "message" not in line:  # an error
            return data
        message = line["message"]
        calls = [
            {"id": f"call_{os.urandom(4).hex()}", **call, "type": "function"}  # older servers give no id
            for call in message.get("tool_calls") or ()
        ]
        delta = {"content": message.get("content"), "reasoning": message.get("thinking"), "tool_calls": calls}
        choice: Json = {"delta": delta}
        event = {"model": line.get("model"), "choices": [choice]}
        if line.get("done"):
            choice["finish_reason"] = "length" if line.get("done_reason") == "length" else "stop"
            counts = {"prompt_tokens": line.get("prompt_eval_count", 0), "completion_tokens": line.get("eval_count", 0)}
            event["usage"] = {**counts, "total_tokens": sum(counts.values())}
        return json.dumps(event).encode()


def as_anthropic_events(message: Json) -> bytes:
    """Return a whole message as the stream that Anthropic's SDK is waiting for."""
    events: list[Json] = [{"type": "message_start", "message": {**message, "content": []}}]
    for index, block in enumerate(message["content"]):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": message["stop_reason"]}
    events.append({"type": "message_delta", "delta": ending, "usage": message["usage"]})
    events.append({"type": "message_stop"})
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


def for_path(path: str) -> Stream:
    """Return a new stream of the format that is served at a URL's path."""
    if path.endswith("/chat/completions"):
        return ChatStream()
    if path.endswith("/api/chat"):
        return OllamaStream()
    return ResponsesStream() if path.endswith("/responses") else Stream()


def _filled(piece: Json) -> Json:
    """Return the fields that say something. Servers repeat the others as null or empty in every event."""
    return {name: value for name, value in piece.items() if value not in (None, "", [])}


def _joined(pieces: Json) -> Json:
    return {name: "".join(value) if name in _JOINED else value for name, value in pieces.items()}


def _from_blocks(delta: Json) -> Json:
    """Return a delta whose content is Mistral's list of text and thinking blocks as plain fields."""
    blocks = delta["content"]
    text = "".join(block.get("text", "") for block in blocks)
    thinking = "".join(part.get("text", "") for block in blocks for part in block.get("thinking", ()))
    return _filled({**delta, "content": text, "reasoning": thinking})


def _is_complete(call: Json, next_id: str | None, next_function: Json) -> bool:
    """Say whether a piece with a name follows this call. Some servers repeat the name in each piece of one call."""
    if "name" not in call["function"]:
        return False
    if next_id and next_id != call.get("id"):
        return True
    try:
        json.loads("".join(call["function"].get("arguments", ())))
    except ValueError:
        return False
    return "arguments" in next_function
