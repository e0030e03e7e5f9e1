"""A run's background processes. They stand still while a tool uses a path that it has checked.

Otherwise one could put a link in the path's place, and the tool, which is not confined, would follow it.
"""

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crewboard.processes.background import Process


class Running:
    def __init__(self) -> None:
        self.by_name: dict[str, Process] = {}
        self._paused = False
        self._lock = threading.Lock()

    def pause(self) -> None:
        with self._lock:
            if not self._paused:
                for process in self.by_name.values():
                    process.pause()
            self._paused = True

    def go_on(self) -> None:
        with self._lock:
            for process in self.by_name.values():
                process.go_on()
            self._paused = False
