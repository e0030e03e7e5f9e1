"""What the agent is told, beside its card."""

from importlib.resources import files

BOARD, VERDICT = ((files(__name__) / name).read_text(encoding="utf-8").strip() for name in ("board.md", "verdict.md"))
