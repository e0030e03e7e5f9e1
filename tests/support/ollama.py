"""Serving a script as Ollama's own API does."""

import json

from tests.support.model import Raw


def refusal(status, message):
    return Raw(json.dumps({"error": message}).encode(), status)


def as_ollama(script, longest=131_072, capabilities=("completion", "tools", "thinking")):
    """Return a script for /api/show and /api/chat. `longest` is the model's own window."""

    def served(request):
        if request.path == "/api/show":
            facts = {"general.architecture": "llama", "llama.context_length": longest}
            shown = {"model_info": facts, "capabilities": capabilities}
            return Raw(json.dumps(shown).encode(), refused=True)
        assert request.path == "/api/chat"
        assert b"$ref" not in json.dumps(request.body.get("tools")).encode(), "Ollama would drop it"
        for message in request.messages:
            arguments = [made["function"]["arguments"] for made in message.get("tool_calls", ())]
            if not isinstance(message["content"], str) or not all(isinstance(one, dict) for one in arguments):
                return refusal(400, "json: cannot unmarshal into Go struct field ChatRequest.messages")
        if request.body.get("think") and "thinking" not in capabilities:
            return refusal(400, f'"{request.body["model"]}" does not support thinking')
        window = min(request.body.get("options", {}).get("num_ctx", 4096), longest)
        if request.size // 4 > window and request.body.get("truncate") is False:
            return refusal(400, "the input length exceeds the context length")
        reply = script(request)
        return reply if isinstance(reply, Raw) else _lines(reply, request, window)

    return served


def _lines(reply, request, window):
    """The reply, a JSON object a line. Of a prompt that was cut, only what was read is counted."""
    calls = [{"function": {"name": name, "arguments": json.loads(arguments)}} for name, arguments in reply.calls]
    pieces = [{"thinking": reply.extra.get("reasoning", "")}, {"content": reply.text}, {"tool_calls": calls}]
    head = {"model": request.body["model"], "created_at": "2026-01-01T00:00:00Z"}
    empty = {"role": "assistant", "content": ""}
    lines = [{**head, "message": empty | piece, "done": False} for piece in pieces if any(piece.values())]
    sent, received = reply.tokens or (request.size // 4, 10)
    counts = {"prompt_eval_count": min(sent, window), "eval_count": received}
    lines.append({**head, "message": empty, "done": True, "done_reason": reply.finish or "stop", **counts})
    body = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
    return Raw(body, headers={"Content-Type": "application/x-ndjson"}, tokens=sum(counts.values()))
