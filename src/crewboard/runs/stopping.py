"""The session of a chat message."""

from typing import Any

from crewboard.access.actor import Actor, Surface
from crewboard.runs.sessions import BoardSession


class StoppingSession(BoardSession):
    is_remote = True

    def __init__(self, board: str, *, home: Any, name: str) -> None:
        super().__init__(board, home=home, actor=Actor.person(Surface.CHAT, name))

    around_write = property(None, lambda self, hook: self._thread.hooks.append(hook))
