"""Crewboard: a durable Kanban board on which AI agents do the work."""

__all__ = ["Board", "Comment", "CrewboardError", "Event", "File", "Outcome", "Run", "Status", "Task"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crewboard.api import Board, Comment, CrewboardError, Event, File, Outcome, Run, Status, Task
else:

    def __getattr__(name):
        """The API brings in every verb, and a command needs only one."""
        if name not in __all__:
            raise AttributeError(name)
        import crewboard.api

        return getattr(crewboard.api, name)
