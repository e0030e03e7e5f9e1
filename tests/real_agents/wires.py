"""The four wires that the real agents speak. Each reads a request into one form, and writes an answer."""

import json
import uuid
from dataclasses import dataclass, field

from tests.support import model
from tests.support.model import Raw, events


@dataclass(frozen=True)
class Tool:
    name: str
    parameters: dict = field(default_factory=dict)
    namespace: str | None = None
    kind: str = "function"  # Responses also has custom tools, which take plain text, and tool_search


@dataclass(frozen=True)
class Message:
    role: str  # system, user, assistant or tool
    text: str = ""
    calls: tuple = ()  # the tools' names


@dataclass(frozen=True)
class Answer:
    """One call, or else text."""

    text: str = ""
    tool: Tool | None = None
    arguments: dict = field(default_factory=dict)


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content or ())


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _json(body):
    return Raw(json.dumps(body).encode())


class Chat:
    def tools(self, body):
        return [Tool(t["function"]["name"], t["function"].get("parameters", {})) for t in body.get("tools", ())]

    def messages(self, body):
        for message in body["messages"]:
            calls = tuple(made["function"]["name"] for made in message.get("tool_calls") or ())
            yield Message(message["role"], _text(message.get("content")), calls)

    def write(self, answer, request, tokens):
        reply = model.call(answer.tool.name, **answer.arguments) if answer.tool else model.say(answer.text)
        return reply.using(*tokens)


class Messages:
    def tools(self, body):
        return [Tool(tool["name"], tool.get("input_schema", {})) for tool in body.get("tools", ())]

    def messages(self, body):
        yield Message("system", _text(body.get("system")))
        for message in body["messages"]:
            blocks = [] if isinstance(message["content"], str) else message["content"]
            yield from (Message("tool", _text(b.get("content"))) for b in blocks if b["type"] == "tool_result")
            calls = tuple(block["name"] for block in blocks if block["type"] == "tool_use")
            yield Message(message["role"], _text(message["content"]), calls)

    def write(self, answer, request, tokens):
        if answer.tool:
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": answer.tool.name, "input": answer.arguments}
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
        else:
            block = {"type": "text", "text": answer.text}
            empty = {**block, "text": ""}
            delta = {"type": "text_delta", "text": answer.text}
        head = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": request.body["model"]}
        stop = {"stop_reason": "tool_use" if answer.tool else "end_turn", "stop_sequence": None}
        usage = {"input_tokens": tokens[0], "output_tokens": tokens[1]}
        if not request.body.get("stream"):
            return _json({**head, **stop, "content": [block], "usage": usage})
        return events(
            {"type": "message_start", "message": {**head, "content": [], "usage": {**usage, "output_tokens": 1}}},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": tokens[1]}},
            {"type": "message_stop"},
        )


class Responses:
    def tools(self, body):
        searched = [
            tool for item in body["input"] if item.get("type") == "tool_search_output" for tool in item["tools"]
        ]
        found = []
        for tool in [*body.get("tools", ()), *searched]:
            if tool["type"] == "namespace":
                found += [Tool(inner["name"], inner.get("parameters", {}), tool["name"]) for inner in tool["tools"]]
            else:
                found.append(Tool(tool.get("name", tool["type"]), tool.get("parameters", {}), kind=tool["type"]))
        return found

    def messages(self, body):
        yield Message("system", body.get("instructions", ""))
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind == "message":
                yield Message(item["role"].replace("developer", "system"), _text(item["content"]))
            elif kind.endswith("_call"):
                yield Message("assistant", calls=(item.get("name", kind.removesuffix("_call")),))
            elif kind.endswith("_output"):
                yield Message("tool", _text(item.get("output")))

    def _item(self, answer):
        tool = answer.tool
        if not tool:
            content = [{"type": "output_text", "text": answer.text, "annotations": []}]
            return {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
        call = {"id": _new_id("fc"), "call_id": _new_id("call")}
        if tool.kind == "tool_search":
            return {**call, "type": "tool_search_call", "execution": "client", "arguments": answer.arguments}
        if tool.kind == "custom":
            return {**call, "type": "custom_tool_call", "name": tool.name, "input": answer.arguments["input"]}
        if tool.namespace:
            call["namespace"] = tool.namespace
        return {**call, "type": "function_call", "name": tool.name, "arguments": json.dumps(answer.arguments)}

    def write(self, answer, request, tokens):
        item = self._item(answer)
        opening = [{"type": "response.output_item.added", "output_index": 0, "item": item}]
        if not answer.tool:
            place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
            opening[0]["item"] = {**item, "content": []}
            opening.append({"type": "response.output_text.delta", **place, "delta": answer.text})
        head = {"id": _new_id("resp"), "object": "response", "model": request.body["model"]}
        usage = {"input_tokens": tokens[0], "output_tokens": tokens[1], "total_tokens": sum(tokens)}
        return events(
            {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
            *opening,
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {
                "type": "response.completed",
                "response": {**head, "status": "completed", "output": [item], "usage": usage},
            },
        )


class Gemini:
    def tools(self, body):
        declared = [each for group in body.get("tools", ()) for each in group.get("functionDeclarations", ())]
        return [Tool(each["name"], each.get("parametersJsonSchema") or each.get("parameters", {})) for each in declared]

    def messages(self, body):
        yield Message("system", _text(body.get("systemInstruction", {}).get("parts")))
        for content in body["contents"]:
            parts = content["parts"]
            for result in (part["functionResponse"]["response"] for part in parts if "functionResponse" in part):
                yield Message("tool", "\n".join(map(str, result.values())))
            calls = tuple(part["functionCall"]["name"] for part in parts if "functionCall" in part)
            yield Message(content["role"].replace("model", "assistant"), _text(parts), calls)

    def write(self, answer, request, tokens):
        part = {"text": answer.text}
        if answer.tool:
            part = {"functionCall": {"name": answer.tool.name, "args": answer.arguments}}
        usage = {"promptTokenCount": tokens[0], "candidatesTokenCount": tokens[1], "totalTokenCount": sum(tokens)}
        candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        body = {"candidates": [candidate], "usageMetadata": usage}
        return events(body) if ":streamGenerateContent" in request.path else _json(body)


_BY_ENDING = {
    "/chat/completions": Chat(),
    "/messages": Messages(),
    "/responses": Responses(),
    ":generateContent": Gemini(),
    ":streamGenerateContent": Gemini(),
}


def at(path):
    """The wire that is spoken at this path, or None if no model answers there."""
    return next((wire for ending, wire in _BY_ENDING.items() if path.split("?")[0].endswith(ending)), None)
