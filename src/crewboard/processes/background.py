"""Confined commands that go on between an agent's calls, such as a development server."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from subprocess import Popen

from crewboard.processes import sandbox

OUTPUT_CHARS = 8000
_KEPT_BYTES = 4 * OUTPUT_CHARS + sandbox.SEAM


class Process:
    """A running command, and the newest of its output that nobody has taken."""

    def __init__(self, box: sandbox.Sandbox, command: str) -> None:
        self.code: int | None = None
        self._unread = bytearray()
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        started: Future[None] = Future()
        # A sandbox may die with the thread that started it, so one thread does all of it.
        self._thread = threading.Thread(target=self._attend, args=(box, command, started), daemon=True)
        self._thread.start()
        started.result()

    def _attend(self, box: sandbox.Sandbox, command: str, started: Future[None]) -> None:
        try:
            with sandbox.started(box, command) as process:
                started.set_result(None)
                self._gather(process)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)
            return
        with self._changed:
            self.code = process.returncode
            self._changed.notify_all()

    def _gather(self, process: "Popen[bytes]") -> None:
        for chunk in sandbox.output(process, until=self._stopping.is_set):
            with self._changed:
                sandbox.gather(self._unread, chunk)
                del self._unread[:-_KEPT_BYTES]
                self._changed.notify_all()

    def wait(self, seconds: float, text: str) -> None:
        """Wait until it ends or has printed a line that holds `text`, if that is given."""

        def is_over() -> bool:
            return self.code is not None or bool(text and text.encode() in self._unread[: self._whole_lines()])

        with self._changed:
            self._changed.wait_for(is_over, seconds)

    def take(self, mask: Callable[[str], str]) -> tuple[int | None, str]:
        """Return its exit code and its new output. An unfinished line stays, as it may end in half of a secret."""
        with self._changed:
            code = self.code
            end = self._whole_lines() if code is None else len(self._unread)
            text = sandbox.as_text(self._unread[:end], mask)
            del self._unread[:end]
        if len(text) > OUTPUT_CHARS:
            text = f"[Earlier output is left out.]\n{text[-OUTPUT_CHARS:]}"
        return code, text

    def _whole_lines(self) -> int:
        return max(self._unread.rfind(b"\n"), self._unread.rfind(b"\r")) + 1

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
