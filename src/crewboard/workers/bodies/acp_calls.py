"""Reading an ACP agent's tool calls, which every agent describes in its own way."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from acp import schema

from crewboard.agent.tool_server import NAME

Call = dict[str, Any]

_ON_FILES = ("read", "edit", "delete", "move")
# A tool's name, perhaps after its server's, and perhaps before its arguments or server in brackets.
_TOOL = re.compile(rf"(?:mcp[_.]+)?(?:{NAME}[_./: ]+)?(kanban_[a-z_]+)(?:\(.*| \({NAME} MCP Server\))?", re.DOTALL)


def is_to_the_board(call: Call, options: Sequence[schema.PermissionOption], tools: Collection[str]) -> bool:
    """Return whether it calls one of `tools`. A command or a file with such a name does not."""
    is_marked = call.get("field_meta", {}).get("is_mcp_tool_call")  # by Codex, whose tools are of the kind `execute`
    if _paths(call) or (call.get("kind") == "execute" and not is_marked):
        return False
    # Qwen Code names the tool only in its options: "Always Allow for user: kanban_complete".
    labels = [call.get("name") or call.get("title", ""), *(option.name.partition(": ")[2] for option in options)]
    return any(match and match[1] in tools for match in map(_TOOL.fullmatch, labels))


def subject(call: Call) -> str:
    """Return what a permission covers, less what a model words anew each time: a file's text, a description."""
    paths = _paths(call)
    if paths and call.get("kind") in _ON_FILES:
        return ", ".join(sorted(paths))
    given = call.get("raw_input")
    if isinstance(given, dict):
        if call.get("kind") == "execute" and "command" in given:
            return as_text(given["command"])
        given = {name: value for name, value in given.items() if name != "description"}
    return f"{call.get('title', '')} {as_text(given or '')}".strip()


def _paths(call: Call) -> set[str]:
    return {part["path"] for part in (*call.get("locations", ()), *call.get("content", ())) if "path" in part}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
