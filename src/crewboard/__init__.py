"""Crewboard: a durable Kanban board on which AI agents do the work."""

from crewboard.api import Board
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.states import Outcome, Status

__all__ = ["Board", "Comment", "CrewboardError", "Event", "File", "Outcome", "Run", "Status", "Task"]
