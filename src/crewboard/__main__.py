"""The `kanban` command."""

import sys

import crewboard.gateway.commands  # noqa: F401  (registers the host's verbs)
from crewboard.cli import command


def main() -> None:
    sys.exit(command.run(sys.argv[1:]))


if __name__ == "__main__":
    main()
