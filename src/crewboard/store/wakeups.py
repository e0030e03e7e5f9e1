"""Wake-ups between the processes of one home. They are hints: the event log is the record.

Each listener owns a named pipe. Unlike a socket's, a pipe's path may be of any length.
"""

import errno
import os
import select
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_SUFFIX = ".wake"


def ring(folder: Path, board: str) -> None:
    """Tell every listener that the board has changed."""
    with suppress(FileNotFoundError):
        for name in os.listdir(folder):
            if name.endswith(_SUFFIX):
                _write(folder / name, f"{board}\n".encode())


def _write(pipe: Path, message: bytes) -> None:
    try:
        descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, message)
        finally:
            os.close(descriptor)
    except OSError as error:  # a full pipe has woken its listener already
        if error.errno == errno.ENXIO:  # its listener died
            pipe.unlink(missing_ok=True)


class Listener:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        draft = folder / os.urandom(8).hex()
        os.mkfifo(draft, 0o600)
        self._descriptor = os.open(draft, os.O_RDWR | os.O_NONBLOCK)
        self._pipe = draft.rename(draft.with_suffix(_SUFFIX))  # only now, or `ring` would take it for a dead one
        self.on_close: Callable[[], None] = lambda: None

    def ring(self, board: str) -> None:
        _write(self._pipe, f"{board}\n".encode())

    def fileno(self) -> int:
        return self._descriptor

    def drain(self) -> set[str]:
        """Return the boards that have changed since the last call."""
        try:
            return set(os.read(self._descriptor, 1 << 20).decode(errors="replace").split())
        except BlockingIOError:
            return set()

    def wait(self, timeout: float) -> set[str]:
        poll = select.poll()
        poll.register(self._descriptor, select.POLLIN)
        poll.poll(max(timeout, 0) * 1000)
        return self.drain()

    def close(self) -> None:
        self.on_close()
        self._pipe.unlink(missing_ok=True)
        os.close(self._descriptor)
