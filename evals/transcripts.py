"""Chat-completion requests as text that a player can read."""

import json
from typing import Any

Json = dict[str, Any]


def whole(request: Json) -> str:
    """Return everything that a request holds."""
    tools = [_tool(tool) for tool in request.get("tools", [])]
    messages = [_message(message) for message in request["messages"]]
    return "\n\n".join([*tools, *messages, *_demands(request)])


class Reader:
    """Remembers what a player has been shown, so that each request needs only what is new in it."""

    def __init__(self) -> None:
        self._requests: dict[int, Json] = {}
        self._first_in: dict[str, int] = {}  # a tool or a paragraph of instructions: the request that showed it

    def news(self, number: int, request: Json) -> str:
        earlier = self._continued(request)
        self._requests[number] = request
        before = self._requests[earlier] if earlier else {"messages": []}
        parts = [f"===== Request {number}: " + (f"continues request {earlier}" if earlier else "a new conversation")]
        if request.get("tools") != before.get("tools"):
            parts += self._tools(number, request.get("tools", []))
        for message in request["messages"][len(before["messages"]) :]:
            if message["role"] in ("system", "developer"):
                parts.append(self._instructions(number, _content(message)))
            elif message["role"] != "assistant" or not earlier:
                parts.append(_message(message))
        return "\n\n".join([*parts, *_demands(request)])

    def _continued(self, request: Json) -> int | None:
        """Return the latest request whose messages this one starts with."""
        for number, earlier in reversed(self._requests.items()):
            length = len(earlier["messages"])
            if length < len(request["messages"]) and request["messages"][:length] == earlier["messages"]:
                return number
        return None

    def _tools(self, number: int, tools: list[Json]) -> list[str]:
        names = ", ".join(tool["function"]["name"] for tool in tools)
        new = [text for text in map(_tool, tools) if self._first_in.setdefault(text, number) == number]
        return [f"[tools] {names or 'none'}", *new]

    def _instructions(self, number: int, text: str) -> str:
        lines = ["[system]"]
        for paragraph in text.split("\n\n"):
            first = self._first_in.setdefault(paragraph, number)
            is_long_repeat = first != number and len(paragraph) > 80
            lines.append(
                f"{' '.join(paragraph[:40].split())}… (as in request {first})" if is_long_repeat else paragraph
            )
        return "\n".join(lines)


def _tool(tool: Json) -> str:
    function = tool["function"]
    return f"[tool {function['name']}] {function.get('description', '')}\n{_compact(function.get('parameters'))}"


def _message(message: Json) -> str:
    lines = [f"[result of {message['tool_call_id']}]" if message["role"] == "tool" else f"[{message['role']}]"]
    lines.append(_content(message))
    for call in message.get("tool_calls") or []:
        lines.append(f"{call['id']}: {call['function']['name']} {call['function']['arguments']}")
    return "\n".join(filter(None, lines))


def _content(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or _compact(part) for part in content)


def _demands(request: Json) -> list[str]:
    """Return what the request says about the form of its reply."""
    names = [name for name in ("tool_choice", "response_format") if request.get(name, "auto") != "auto"]
    return [f"[{name}] {_compact(request[name])}" for name in names]


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
