"""What the agent is told, beside its card."""

from importlib.resources import files


def read(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


BOARD, VERDICT, DELEGATE, PROBE = read("board"), read("verdict"), read("delegate"), read("probe")
COMPACT, NOTES, RESUMED, CUT_OFF = read("compact"), read("notes"), read("resumed"), read("cut_off")
SCHEMA_CALLS = read("schema_calls")
TOOL_PROBE = read("tool_probe")
