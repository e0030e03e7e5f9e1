"""The `kanban` command. Most of its time goes on starting and stopping Python, so both are cut short."""

import gc
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crewboard.cli.main import Sequel

_COMMANDS = ("gateway", "dispatch", "run", "setup", "doctor", "dashboard", "mcp", "demo", "completion")


def _see_through(verb_name: str) -> "Sequel | None":
    """A planning verb only puts up cards. At a command line, they are also followed to their end."""
    if verb_name not in ("specify", "decompose"):
        return None
    from crewboard.cli import follow

    return follow.see_specified if verb_name == "specify" else follow.see_decomposed


def main() -> None:
    gc.set_threshold(50_000)
    from crewboard.calls import registry
    from crewboard.cli import main as cli_main

    registry.MODULES += [f"crewboard.cli.commands.{name}" for name in _COMMANDS]
    os._exit(cli_main.run(sys.argv[1:], _see_through))


if __name__ == "__main__":
    main()
