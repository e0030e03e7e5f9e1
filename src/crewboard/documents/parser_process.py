"""Running a parser in a process of its own, so that no file can hang, exhaust or crash the one that reads it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

from crewboard.documents import limits


class ParserProcess:
    """One run of `crewboard.documents.readers`. Its output can be read while it is still being written."""

    def __init__(self, path: Path, *request: str) -> None:
        bounds = [str(limits.SECONDS), str(limits.MEMORY_MEGABYTES)]
        command = [sys.executable, "-P", "-m", "crewboard.documents.readers", *bounds, *request]
        environment = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
        with path.open("rb") as document, ExitStack() as files:
            # They have no names, so a client's text is gone with this process, however it ends.
            self._output = files.enter_context(TemporaryFile())
            self._errors = files.enter_context(TemporaryFile())
            self._process = subprocess.Popen(
                command, stdin=document, stdout=self._output, stderr=self._errors, env=environment
            )
            self._files = files.pop_all()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def read(self, offset: int, size: int) -> bytes:
        """Return output from `offset` on, waiting until there is some. It is empty only at the end."""
        while True:
            was_running = self.is_running
            data = os.pread(self._output.fileno(), size, offset)
            if data or not was_running:
                return data
            time.sleep(0.005)

    def failure(self) -> str | None:
        """Wait for the end, and return what went wrong, as words to follow the file's name."""
        code = self._process.wait()
        if code == 0:
            return None
        if code == -signal.SIGALRM:
            return f"takes over {limits.SECONDS} seconds to read, which is the limit. Ask for it in smaller parts."
        if code == limits.REFUSED:
            self._errors.seek(0)
            return self._errors.readlines()[-1].decode(errors="replace").strip()
        return f"stopped its reader: it is damaged, or needs over {limits.MEMORY_MEGABYTES:,} MB of memory."

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._files.close()
