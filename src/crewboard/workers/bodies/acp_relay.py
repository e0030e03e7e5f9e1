"""The MCP server that an outside agent starts. It only passes bytes to and from the run's supervisor.

It runs as a script, perhaps in a sandbox, and so imports nothing of the board's. `acp_tools.py` is its other end.
"""

import os
import sys
import threading
from pathlib import Path


def _take_line(folder: Path) -> Path:
    """Return a pair of pipes that no other relay has used."""
    for line in sorted(folder.iterdir()):
        try:
            (line / "taken").mkdir()
        except FileExistsError:
            continue
        return line
    sys.exit("The board's tools have been started too many times in this run.")


def _copy(source: int, target: int) -> None:
    """Copy until either side hangs up, and then end the process."""
    try:
        while data := os.read(source, 65_536):
            while data:
                data = data[os.write(target, data) :]
    finally:
        os._exit(0)


def main(folder: Path) -> None:
    line = _take_line(folder)
    requests = os.open(line / "requests", os.O_WRONLY)
    replies = os.open(line / "replies", os.O_RDONLY)
    threading.Thread(target=_copy, args=(replies, 1)).start()
    _copy(0, requests)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
