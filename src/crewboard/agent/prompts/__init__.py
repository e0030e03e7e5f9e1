"""What the agent is told, beside its card."""

from importlib.resources import files


def read(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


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
