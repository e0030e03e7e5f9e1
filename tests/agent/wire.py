"""Replies in the two wire formats that are not chat completions."""

import hashlib
import json

from tests.support.model import error, events, raw


def anthropic_reply(request, *blocks):
    usage = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 500}
    stop = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.body["model"], "usage": usage}
    if not request.body.get("stream"):
        return raw(json.dumps({**message, "content": blocks, "stop_reason": stop}).encode())
    return events(
        {"type": "message_start", "message": {**message, "content": []}},
        *(event for index, block in enumerate(blocks) for event in _anthropic_block(index, block)),
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    )


def _anthropic_block(index, block):
    is_call = block["type"] == "tool_use"
    yield {"type": "content_block_start", "index": index, "content_block": {**block, "input": {}} if is_call else block}
    if is_call:
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def anthropic_call(name, **arguments):
    return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}


def responses_reply(request, *items):
    usage = {
        "input_tokens": 1000,
        "output_tokens": 100,
        "total_tokens": 1100,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    head = {"id": "resp_1", "object": "response", "created_at": int(request.time), "status": "completed"}
    whole = {**head, "model": request.body["model"], "output": items, "usage": usage}
    if not request.body.get("stream"):
        return raw(json.dumps(whole).encode())
    return events(
        {"type": "response.created", "response": {**whole, "status": "in_progress", "output": [], "usage": None}},
        *(event for item in items for event in _responses_item(item)),
        {"type": "response.completed", "response": whole},
    )


def _responses_item(item):
    if "arguments" in item:
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
    for part in item.get("content", ()):
        yield {"type": "response.output_text.delta", "delta": part["text"]}
    yield {"type": "response.output_item.done", "item": item}


def responses_call(name, **arguments):
    ids = {"id": f"fc_{name}", "call_id": f"call_{name}"}
    return {"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments), "status": "completed"}


def thinking_claude(script):
    """Serve a script's blocks after a thinking block, and refuse thinking whose conversation has changed since."""

    def served(request):
        for position, message in enumerate(request.messages):
            signatures = {block["signature"] for block in message["content"] if "signature" in block}
            if signatures - {_signature(request, position)}:
                words = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                return error(400, words, code="invalid_request_error")
        thought = {"type": "thinking", "thinking": "hm", "signature": _signature(request, len(request.messages))}
        return anthropic_reply(request, thought, script(request))

    return served


def _signature(request, position):
    prefix = [*map(request.body.get, ("model", "system", "tools")), request.messages[:position]]
    uncached = json.loads(json.dumps(prefix), object_hook=lambda d: {k: d[k] for k in d if k != "cache_control"})
    return hashlib.sha256(json.dumps(uncached).encode()).hexdigest()
