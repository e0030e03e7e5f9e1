"""The script that puts this installation's `kanban` on a worker's PATH."""

import shlex
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

from crewboard.settings import disk
from crewboard.settings.home import Home


def folder(home: Home) -> Path:
    """Return a folder with only `kanban`. It can lead PATH and hide no other program."""
    script = home.live.resolve() / "bin/kanban"
    with suppress(OSError):  # PATH ends with the program's own folder
        if not script.is_file() or script.read_bytes() != _script():
            script.parent.mkdir(parents=True, exist_ok=True)
            with disk.whole(script, mode=0o700) as file:
                file.write(_script())
    return script.parent


@cache
def _script() -> bytes:
    client = Path(__file__).with_name("kanban_client.py")
    program = Path(sysconfig.get_path("scripts"), "kanban")
    command = shlex.join([sys.executable, "-I", "-S", str(client), str(program)])
    return f'#!/bin/sh\nexec {command} "$@"\n'.encode(errors="surrogateescape")
