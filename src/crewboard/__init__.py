"""Crewboard: a durable Kanban board on which AI agents do the work."""

from typing import TYPE_CHECKING

from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.states import Outcome, Status

__all__ = ["Board", "Comment", "CrewboardError", "Event", "File", "Outcome", "Run", "Status", "Task"]

if TYPE_CHECKING:
    from crewboard.api import Board
else:

    def __getattr__(name):
        """`Board` brings in every verb, and a command needs only one."""
        if name != "Board":
            raise AttributeError(name)
        from crewboard.api import Board

        return Board
