"""A scripted model behind a real OpenAI-compatible chat-completions server on loopback.

    def script(request):
        if request.turns == 0:
            return call("write_file", path="a.txt", content="hi")
        return call("kanban_complete", summary=request.results[-1])

    with ScriptedModel(script) as model:
        ...  # point a profile at model.url, then look at model.requests

A script runs on its request's own thread, so it may block or sleep. One that raises answers 500 and fails the `with`.
"""

import json
import re
import sys
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CARD_LINE = re.compile(r"# (t_[0-9a-f]{8}): (.*)")
TIMEOUTS = (408, 504, 524, 598)  # a request that is answered with one of these is billed for its prompt


@dataclass
class Request:
    path: str
    headers: dict  # with lower-case names
    raw: bytes
    time: float  # time.time() on arrival
    monotonic: float  # time.monotonic() on arrival
    billed: int | None = None  # tokens in and out; None if it was refused

    @property
    def size(self):
        return len(self.raw)

    @cached_property
    def body(self):
        return json.loads(self.raw)

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        """The text of every message."""
        return "\n".join(map(_text_of, self.messages))

    @property
    def system(self):
        return "\n".join(_text_of(m) for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def context(self):
        """The first user message: the card as the worker sees it."""
        return next(_text_of(m) for m in self.messages if m["role"] == "user")

    @property
    def task_id(self):
        return CARD_LINE.match(self.context)[1]

    @property
    def title(self):
        return CARD_LINE.match(self.context)[2]

    @property
    def tools(self):
        """The names of the tools on offer."""
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def turns(self):
        """How many replies the model has given in this conversation."""
        return sum(m["role"] == "assistant" for m in self.messages)

    @property
    def results(self):
        """What the calls of the previous reply returned, in the order of the calls."""
        last = max((i for i, m in enumerate(self.messages) if m["role"] == "assistant"), default=0)
        return [_text_of(m) for m in self.messages[last:] if m["role"] == "tool"]


def _text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


@dataclass(frozen=True)
class Raw:
    """An HTTP response, byte for byte."""

    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    tokens: int | None = None  # billed with a status of 200; by default a quarter of the bytes both ways
    missing: int = 0  # bytes at the end that never come, as the connection closes first
    refused: bool = False  # it is not billed, although its status is 200
    pace: Callable | None = None  # is given each event of a stream just before that is sent, and may block


@dataclass(frozen=True)
class Reply:
    """An assistant message. `call(...) + call(...)` makes several calls at once."""

    text: str = ""
    calls: tuple = ()  # (name, arguments as JSON text)
    tokens: tuple | None = None  # (input, output); by default a quarter of the bytes
    finish: str | None = None
    extra: dict = field(default_factory=dict)  # more keys of the message, such as reasoning_content
    thinking: int = 0  # tokens that are billed, and reported only in total_tokens
    spoil: Callable | None = None  # changes the encoded response, after it has been billed
    plain: bool = False  # it is sent as one JSON object, even if a stream was asked for
    ids: tuple = ()  # the calls' ids; by default each has a new one
    cached: int = 0  # of the input tokens

    def __add__(self, other):
        return replace(self, text=self.text + other.text, calls=self.calls + other.calls)

    def using(self, input_tokens, output_tokens, cached=0):
        return replace(self, tokens=(input_tokens, output_tokens), cached=cached)


def say(text):
    return Reply(text=text)


def call(tool, /, **arguments):
    return raw_call(tool, json.dumps(arguments))


def raw_call(tool, arguments):
    """A call whose arguments are sent as given, valid JSON or not."""
    return Reply(calls=((tool, arguments),))


def together(*replies):
    return sum(replies, Reply())


def error(status, message, headers=None, *, code=None):
    body = {"error": {"message": message, "type": code or "error", "code": code}}
    return Raw(json.dumps(body).encode(), status, headers or {})


def raw(body, status=200, headers=None):
    return Raw(body, status, headers or {})


def cut_off(reply, share=0.5):
    """The reply is made and billed, and the connection closes before this share of it, and any [DONE], is sent."""
    ending = len(b"data: [DONE]\n\n")
    return replace(reply, spoil=lambda whole: replace(whole, missing=max(int(len(whole.body) * share), ending)))


def garbled(reply):
    """The reply is made and billed, and arrives whole, but is not JSON."""
    return replace(reply, spoil=lambda whole: replace(whole, body=whole.body.replace(b'"choices":', b"choices", 1)))


def paced(reply, pace):
    """The reply is streamed, and `pace` is given each event just before that is sent."""
    return replace(reply, spoil=lambda whole: replace(whole, pace=pace))


def busy(request, message=None):
    """DeepSeek under load: HTTP 200 and keepalives, then a close, or an error that has no code."""
    streamed = request.body.get("stream")
    waiting = b": keep-alive\n\n" if streamed else b"\n"
    ending = json.dumps({"error": {"message": message}}).encode() if message else b""
    headers = {"Content-Type": "text/event-stream"} if streamed else {}
    return Raw(waiting * 3 + ending, headers=headers, refused=True)


def failing_midway(reply, code, message):
    """OpenRouter when the provider behind it fails: the text so far, then an event with the error, and no usage."""
    choice = {"index": 0, "delta": {"content": ""}, "finish_reason": "error"}
    failure = events({"error": {"code": code, "message": message}, "choices": [choice]}).body

    def spoil(whole):
        begun = [event for event in _events_of(whole.body) if b'"finish_reason": null' in event]
        return replace(whole, body=b": OPENROUTER PROCESSING\n\n" + b"".join(begun) + failure)

    return replace(reply, spoil=spoil)


def base_resp(code, message):
    """MiniMax's refusal, which has the status 200."""
    body = {"choices": None, "base_resp": {"status_code": code, "status_msg": message}}
    return Raw(json.dumps(body).encode(), refused=True)


def relay_timeout(status=524):
    """A relay's page for a server that has been silent for too long. The prompt is billed."""
    page = f"<html><title>{status}: A timeout occurred</title>{'<p>Try again later.</p>' * 300}</html>"
    return Raw(page.encode(), status, {"Content-Type": "text/html"})


def _events_of(body):
    return re.findall(rb"(?s).+?(?:\n\n|\Z)", body) if len(body) < 2**20 else [body]


def events(*payloads):
    """A server-sent event stream. A payload with a `type` is also named by it, as Anthropic and Responses do."""
    lines = []
    for payload in payloads:
        name = f"event: {payload['type']}\n" if isinstance(payload, dict) and "type" in payload else ""
        lines.append(f"{name}data: {payload if isinstance(payload, str) else json.dumps(payload)}\n\n")
    return Raw("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def steps(*replies):
    """A script that gives each conversation these replies in turn, then repeats the last."""
    return lambda request: replies[min(request.turns, len(replies) - 1)]


def complete_at_once(request):
    return call("kanban_complete", summary=f"did {request.title}")


def dropping_tools(script):
    """Serve a script as llama.cpp serves a model whose template has no tools.

    The model is not shown them, and they are not counted in the prompt. The script's call is given as JSON text,
    which only a request with a schema gets.
    """

    def served(request):
        reply = script(request)
        if isinstance(reply, Raw):
            return reply
        if reply.calls:
            assert "response_format" in request.body, "a model that has seen no tools calls none"
            [(name, arguments)] = reply.calls
            reply = say(json.dumps({"tool": name, "arguments": json.loads(arguments)}))
        return reply.using(len(request.text.encode()) // 4, len(reply.text.encode()) // 4)

    return served


def _encode(reply, request):
    calls = [
        {"index": i, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": {"name": n, "arguments": a}}
        for i, (n, a) in enumerate(reply.calls)
    ]
    for made, given in zip(calls, reply.ids, strict=False):
        made["id"] = given
    message = {"role": "assistant", "content": reply.text or None, **reply.extra}
    if calls:
        message["tool_calls"] = calls
    sent, received = reply.tokens or (request.size // 4, len(json.dumps(message)) // 4)
    usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received + reply.thinking}
    if reply.cached:
        usage["prompt_tokens_details"] = {"cached_tokens": reply.cached}
    response = replace(_frame(reply, request, message, usage), tokens=usage["total_tokens"])
    return reply.spoil(response) if reply.spoil else response


def _frame(reply, request, message, usage):
    head = {"id": "chatcmpl-scripted", "created": int(request.time), "model": request.body["model"]}
    head["provider"] = "scripted"  # OpenRouter's client insists on it
    finish = reply.finish or ("tool_calls" if reply.calls else "stop")
    if reply.plain or not request.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return Raw(json.dumps({**head, "object": "chat.completion", "choices": [choice], "usage": usage}).encode())
    head["object"] = "chat.completion.chunk"
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(message)]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    chunks = [{**head, "choices": [choice], "usage": None} for choice in choices]
    if request.body.get("stream_options", {}).get("include_usage"):
        chunks.append({**head, "choices": [], "usage": usage})
    return events(*chunks, "[DONE]")


def _deltas(message):
    """A message in the pieces that a server streams: reasoning, then text, then each call's name and arguments."""
    yield {"role": "assistant", "content": ""}
    for name in sorted(message.keys() - {"role", "tool_calls"}, key=lambda name: name == "content"):
        for piece in _pieces(message[name]):
            yield {name: piece}
    for made in message.get("tool_calls", ()):
        yield {"tool_calls": [{**made, "function": {**made["function"], "arguments": ""}}]}
        for piece in _pieces(made["function"]["arguments"]):
            yield {"tool_calls": [{"index": made["index"], "function": {"arguments": piece}}]}


def _pieces(value):
    if not value or not isinstance(value, str):
        return [value]
    size = max(8, len(value) // 50)
    return [value[start : start + size] for start in range(0, len(value), size)]


def _faults(messages):
    """What the strictest servers refuse in a conversation."""
    used = set()
    unanswered = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                yield "A message with role 'tool' must be a response to a preceding message with 'tool_calls'."
            unanswered.discard(message["tool_call_id"])
            continue
        if unanswered:
            yield "An assistant message with 'tool_calls' must be followed by a tool message for each 'tool_call_id'."
        calls = message.get("tool_calls") or ()
        if message["role"] == "assistant" and not calls and not _text_of(message).strip():
            yield "The message with role 'assistant' must not be empty."
        for made in calls:
            yield from _call_faults(made, used)
            used.add(made["id"])
            unanswered.add(made["id"])


def _call_faults(made, used):
    if made["id"] in used:
        yield f"Duplicate value for 'tool_call_id' of {made['id']}."
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,40}", made["id"]):
        yield f"Invalid 'tool_calls.id': {made['id']!r}."
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", made["function"]["name"]):
        yield "Invalid 'function.name': it does not match '^[a-zA-Z0-9_-]{1,64}$'."
    try:
        {**json.loads(made["function"]["arguments"])}
    except (ValueError, TypeError):
        yield "The 'function.arguments' parameter must be a JSON object."


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:  # the worker was killed while sending
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.model.answer(Request(self.path, headers, body, time.time(), time.monotonic())))

    def do_GET(self):
        page = self.server.model.pages.get(self.path)
        self._send(Raw(json.dumps(page).encode()) if page else error(404, f"nothing at {self.path}"))

    def _send(self, response):
        streamed = response.headers.get("Content-Type") == "text/event-stream"
        framing = {"Transfer-Encoding": "chunked"} if streamed else {"Content-Length": len(response.body)}
        headers = {"Content-Type": "application/json", **framing, **response.headers}
        phrase = HTTPStatus(response.status).phrase if response.status in list(HTTPStatus) else "Error"
        fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"HTTP/1.1 {response.status} {phrase}\r\n{fields}\r\n".encode()
        body = response.body[: len(response.body) - response.missing]
        if streamed:
            self.wfile.write(head)
            self._send_events(body, response)
        else:
            self.wfile.write(head + body)
        if response.missing:
            self.close_connection = True

    def _send_events(self, body, response):
        for event in _events_of(body):
            if response.pace:
                response.pace(event)
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
        if not response.missing:
            self.wfile.write(b"0\r\n\r\n")


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill workers in mid-request
            super().handle_error(request, client_address)


class ScriptedModel:
    def __init__(self, script=complete_at_once, port=0):
        self.script = script
        self.requests = []
        self.pages = {}  # the JSON that a GET of each path returns
        self._failures = []
        self._arrived = threading.Condition()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, kind, value, traceback):
        self._server.shutdown()
        self._server.server_close()
        if self._failures and value is None:
            raise self._failures[0]

    @property
    def bill(self):
        """The requests and tokens that a provider would charge for: all that it did not refuse."""
        billed = [request.billed for request in self.requests if request.billed is not None]
        return len(billed), sum(billed)

    def answer(self, request):
        request.billed = request.size // 4  # the prompt is read even if nobody waits for the reply
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
        response = self._respond(request)
        if response.status in TIMEOUTS:
            return response
        if response.refused or response.status != 200:
            request.billed = None
        elif response.tokens is None:
            request.billed += len(response.body) // 4
        else:
            request.billed = response.tokens
        return response

    def _respond(self, request):
        try:
            faults = list(_faults(request.messages)) if request.path.endswith("/chat/completions") else []
            if faults:
                return error(400, faults[0], code="invalid_request_error")
            reply = self.script(request)
            return reply if isinstance(reply, Raw) else _encode(reply, request)
        except Exception as failure:  # noqa: BLE001 - raised again when the server closes
            self._failures.append(failure)
            return error(500, f"the script failed: {failure!r}")

    def wait_for(self, count, timeout=30):
        """Wait until `count` requests have arrived, and return the last of those."""
        with self._arrived:
            if not self._arrived.wait_for(lambda: len(self.requests) >= count, timeout):
                raise TimeoutError(f"{len(self.requests)} of {count} model requests arrived in {timeout} s")
            return self.requests[count - 1]
