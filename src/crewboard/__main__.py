"""The `kanban` command. Most of its time goes on starting and stopping Python, so both are cut short."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(50_000)
    from crewboard.cli.main import run

    os._exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
