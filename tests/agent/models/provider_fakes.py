"""Each provider's server, with the rules that its documentation and its users' reports give it.

Every fake thinks, calls `look` and then answers. It refuses what the real one refuses.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from tests.agent.wire import anthropic_call, anthropic_reply, responses_call, responses_reply
from tests.support import ollama
from tests.support.model import Raw, call, error, events, say

KEY = "sk-test-0123456789"
THOUGHT = "let me look"
ANSWER = "It is the sea."
_SEALED = [{"type": "reasoning.encrypted", "id": "r1", "data": THOUGHT, "format": "openai-responses-v1"}]
_SIGNATURE = {"google": {"thought_signature": THOUGHT}}


def _replies(request):
    return [message for message in request.messages if message["role"] == "assistant"]


def _next(request, **extra):
    reply = say(ANSWER) if request.turns else call("look", at="海")
    return replace(reply.using(1000, 100), extra=extra)


def reasoning_demanded(request):
    if any("reasoning_content" not in reply for reply in _replies(request) if reply.get("tool_calls")):
        return error(400, "thinking is enabled but reasoning_content is missing in assistant tool call message")
    return _next(request, reasoning_content=THOUGHT)


def reasoning_offered(request):
    return _next(request, reasoning_content=THOUGHT)


def qwen(request):
    if request.body.get("enable_thinking") and not request.body.get("stream"):
        return error(400, "parameter.enable_thinking only support stream call")
    return reasoning_offered(request)


def openrouter(request):
    return _next(request, reasoning_details=_SEALED)


def minimax(request):
    reply = _next(request)
    return replace(reply, text=f"<think>{THOUGHT}</think>{reply.text}")


def groq(request):
    if any("reasoning_content" in reply for reply in _replies(request)):
        return error(400, "'messages.2' : property 'reasoning_content' is unsupported")
    return _next(request, reasoning=THOUGHT)


def gemini(request):
    for reply in _replies(request):
        if reply.get("tool_calls") and "extra_content" not in reply["tool_calls"][0]:
            return error(400, "Function call is missing a thought_signature in functionCall parts.")
    if request.turns:
        return _next(request)
    function = {"name": "look", "arguments": json.dumps({"at": "海"})}
    whole = {"id": "jm4owj31", "type": "function", "function": function, "extra_content": _SIGNATURE}  # no index
    choice = {"index": 0, "delta": {"role": "assistant", "tool_calls": [whole]}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1100}
    return events({"id": "g", "created": 1, "model": request.body["model"], "choices": [choice], "usage": usage})


def mistral(request):
    roles = " ".join(message["role"] for message in request.messages)
    if "tool user" in roles:
        return error(400, "Unexpected role 'user' after role 'tool'")
    for reply in _replies(request):
        if reply.keys() - {"role", "content", "tool_calls"}:
            return error(422, "extra_forbidden: Extra inputs are not permitted")
        for made in reply.get("tool_calls", ()):
            if not re.fullmatch("[a-zA-Z0-9]{9}", made["id"]):
                return error(400, f"Tool call id was {made['id']} but must be a-z, A-Z, 0-9, with a length of 9.")
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]
    made = {"id": "D681PevKs", "index": 0, "function": {"name": "look", "arguments": json.dumps({"at": "海"})}}
    last = {"content": ANSWER} if request.turns else {"tool_calls": [made]}
    head = {"id": "m", "created": 1, "model": request.body["model"]}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    return events(
        {**head, "choices": [{"index": 0, "delta": {"content": thinking}}]},
        {**head, "choices": [{"index": 0, "delta": last, "finish_reason": "stop"}], "usage": usage},
        "[DONE]",
    )


def responses(request):
    if any(item.get("type") == "function_call_output" for item in request.body["input"]):
        text = [{"type": "output_text", "text": ANSWER, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": text}
        return responses_reply(request, message)
    sealed = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": THOUGHT}
    return responses_reply(request, sealed, responses_call("look", at="海"))


def anthropic(request):
    if request.turns:
        return anthropic_reply(request, {"type": "text", "text": ANSWER})
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": "signed"}
    return anthropic_reply(request, thinking, anthropic_call("look", at="海"))


def _thinking_ollama(request):
    return _next(request, reasoning=THOUGHT)


def _json(status, body):
    return Raw(json.dumps(body).encode(), status)


@dataclass(frozen=True)
class Fake:
    path: str
    script: Callable
    effort: dict  # what a request with the effort "low" holds
    bad_key: Raw = error(401, "Incorrect API key provided", code="invalid_api_key")  # noqa: RUF009 - it is frozen
    refused: tuple = ()  # fields of a request
    wants_reasoning: bool = True

    def __call__(self, request):
        if request.path != "/api/show" and request.path.split("?")[0] != self.path:
            return error(404, f"nothing at {request.path}")
        if KEY not in (
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.headers.get("x-api-key"),
        ):
            return self.bad_key
        for name in self.refused:
            if name in request.body:
                return error(422, f"extra_forbidden: body.{name}: Extra inputs are not permitted")
        return self.script(request)


_CHAT = "/v1/chat/completions"
_LOW = {"reasoning_effort": "low"}
_OPENAIS_OWN = ("max_completion_tokens", "store", "prompt_cache_key")
_GEMINI_KEY = [
    {"error": {"code": 400, "message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}}
]
_XAI_KEY = {"code": "Client specified an invalid argument", "error": "Incorrect API key provided: sk***ng."}
_AZURE_KEY = "Access denied due to invalid subscription key or wrong API endpoint."

FAKES = {
    "anthropic": Fake("/v1/messages", anthropic, {"output_config": {"effort": "low"}}),
    "openai": Fake("/v1/responses", responses, {"reasoning": {"effort": "low"}}),
    "azure": Fake("/openai/v1/responses", responses, {"reasoning": {"effort": "low"}}, error(401, _AZURE_KEY)),
    "deepseek": Fake("/chat/completions", reasoning_demanded, _LOW),
    "openrouter": Fake(f"/api{_CHAT}", openrouter, {"reasoning": {"effort": "low"}}),
    "ollama": Fake("/api/chat", ollama.as_ollama(_thinking_ollama), {"think": True}),
    "ollama-cloud": Fake(_CHAT, _thinking_ollama, _LOW),
    "gemini": Fake("/v1beta/openai/chat/completions", gemini, _LOW, _json(400, _GEMINI_KEY), _OPENAIS_OWN),
    "qwen": Fake(f"/compatible-mode{_CHAT}", qwen, {"enable_thinking": True, "thinking_budget": 2048}),
    "kimi": Fake(_CHAT, reasoning_demanded, _LOW, error(401, "Invalid Authentication")),
    "glm": Fake("/api/paas/v4/chat/completions", reasoning_offered, {"thinking": {"type": "enabled"}}),
    "minimax": Fake(_CHAT, minimax, {}, error(401, "login fail: Please carry the API secret key (1004)")),
    "xai": Fake(_CHAT, reasoning_offered, _LOW, _json(400, _XAI_KEY), wants_reasoning=False),
    "groq": Fake(f"/openai{_CHAT}", groq, _LOW, wants_reasoning=False),
    "mistral": Fake(
        _CHAT,
        mistral,
        {"reasoning_effort": "high"},
        _json(401, {"detail": "Unauthorized"}),
        refused=(*_OPENAIS_OWN, "stream_options"),
        wants_reasoning=False,
    ),
    "compatible": Fake(_CHAT, reasoning_offered, _LOW),
}
FAKES |= {f"{name}-cn": FAKES[name] for name in ("qwen", "kimi", "glm", "minimax")}
