"""The board from Python."""

import os
from collections.abc import Mapping

from crewboard.access.actor import Actor, Surface
from crewboard.api.methods import VerbMethods
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.states import Outcome, Status
from crewboard.settings.home import Home

__all__ = ["Board", "Comment", "CrewboardError", "Event", "File", "Outcome", "Run", "Status", "Task"]


class Board(VerbMethods):
    """The verbs of the `kanban` command, as methods. A refusal raises `CrewboardError`.

    >>> with Board("default") as board:
    ...     card = board.create("Summarise the report", assignee="writer")
    ...     print(board.wait(card.id)[0].result)
    """

    def __init__(
        self,
        board: str | None = None,
        *,
        home: Home | str | os.PathLike[str] | None = None,
        name: str | None = None,
        run_id: int | None = None,
        private: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        actor = Actor.run(run_id, Surface.PYTHON) if run_id else Actor.person(Surface.PYTHON, name)
        super().__init__(board, actor=actor, home=home, private=private, timeout=timeout)
