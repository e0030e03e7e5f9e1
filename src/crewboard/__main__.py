"""The `kanban` command. Most of its time goes on starting and stopping Python, so both are cut short."""

import gc
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crewboard.cli.command import Sequel


def _see_through(verb_name: str) -> "Sequel | None":
    """A planning verb only puts up cards. At a command line, they are also followed to their end."""
    if verb_name not in ("specify", "decompose"):
        return None
    from crewboard.gateway import goals

    return goals.see_specified if verb_name == "specify" else goals.see_decomposed


def main() -> None:
    gc.set_threshold(50_000)
    from crewboard.cli import command
    from crewboard.ops import verbs

    verbs.MODULES += ["crewboard.gateway.commands", "crewboard.cli.completion"]
    os._exit(command.run(sys.argv[1:], _see_through))


if __name__ == "__main__":
    main()
