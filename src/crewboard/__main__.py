"""The `kanban` command. Most of its time goes on starting and stopping Python, so both are cut short."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(50_000)
    from crewboard.cli import command
    from crewboard.ops import verbs

    verbs.MODULES += ["crewboard.gateway.commands", "crewboard.cli.completion"]
    os._exit(command.run(sys.argv[1:]))


if __name__ == "__main__":
    main()
