"""An error's next step, put in the tools that an agent has. Errors are written for a person with a shell."""

import re
from collections.abc import Collection

_CLAUSE_END = re.compile(r"(?<=[.;?])(?= )")
_COMMAND = re.compile(r"`kanban ([a-z][^`]*)`|(?<=: )kanban ([a-z].*?)(?=[.;]?$)", re.MULTILINE)
_BOARD_TOOL = re.compile(r"\bkanban_[a-z_]+\b(?![./]\w)")  # not a file's name
_ASK = "If you cannot go on without a person, ask with kanban_block."
# The commands whose tool does the same for any card. `kanban_block`, for one, acts only on the agent's own.
_TOOL_OF = {
    "list": "kanban_list",
    "show": "kanban_show",
    "why": "kanban_show",
    "graph": "kanban_show",
    "attachments": "kanban_show",
    "comment": "kanban_comment",
    "retry": "kanban_retry",
    "skip": "kanban_skip",
    "cron list": "schedule_list",
}


def in_tools(error: str, tools: Collection[str]) -> str:
    """Return the error with each command replaced by its tool, and without the advice that these tools cannot follow.

    The first clause is the cause, and always stays.
    """
    clauses = [_with_tools(clause, tools) for clause in _CLAUSE_END.split(error)]
    advice = [clause for clause in clauses[1:] if _can_follow(clause, tools)]
    cause = _COMMAND.sub(lambda command: f'"{_words(command)}"', clauses[0])
    text = "".join([cause, *advice])
    if len(advice) == len(clauses) - 1:
        return text
    text = re.sub(";$", ".", text)
    return f"{text} {_ASK}" if "kanban_block" in tools else text


def _words(command: re.Match[str]) -> str:
    return command[1] or command[2]


def _with_tools(clause: str, tools: Collection[str]) -> str:
    def replaced(command: re.Match[str]) -> str:
        for name, tool in _TOOL_OF.items():
            if tool in tools and f"{_words(command)} ".startswith(f"{name} "):
                arguments = _words(command).removeprefix(name).replace("--", "").strip()
                return f"{tool} ({arguments})" if arguments else tool
        return command[0]

    return _COMMAND.sub(replaced, clause)


def _can_follow(clause: str, tools: Collection[str]) -> bool:
    return not _COMMAND.search(clause) and all(name in tools for name in _BOARD_TOOL.findall(clause))
