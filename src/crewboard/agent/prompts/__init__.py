"""What the agent is told, beside its card."""

import re
from collections.abc import Collection
from importlib.resources import files

_ABOUT_A_TOOL = re.compile(r"(?:- |Use )`(kanban_\w+)`")


def read(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


def board(tools: Collection[str]) -> str:
    """Return how to work a card, without the lines that begin with a tool which is not among these."""
    kept = []
    for line in BOARD.split("\n"):
        subject = _ABOUT_A_TOOL.match(line)
        if not subject or subject[1] in tools:
            kept.append(line)
    return "\n".join(kept).replace("\n\n\n", "\n\n")


BOARD = read("board")
VERDICT = read("verdict")
DELEGATE = read("delegate")
PROBE = read("probe")
COMPACT = read("compact")
NOTES = read("notes")
RESUMED = read("resumed")
CUT_OFF = read("cut_off")
SCHEMA_CALLS = read("schema_calls")
TOOL_PROBE = read("tool_probe")
