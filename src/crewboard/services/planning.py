"""What a person has asked a planning agent to do with a task."""

from crewboard.board import events, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.states import Ending
from crewboard.profiles.starters import ORCHESTRATOR

SPECIFIES, SPECIFYING, DECOMPOSING = "specifies", "specifying", "decomposing"


def subject(tx: Tx, task: Task) -> Task | None:
    """The card that a person asked this one to specify. No worker can write the event that says so."""
    return next((tasks.get(tx, e.payload["card"]) for e in events.of(tx, task.id) if e.kind == SPECIFIES), None)


def lacks_subtasks(tx: Tx, task: Task) -> bool:
    """Whether a person asked for it to be decomposed and it has not been. To finish it would pass it off as done."""
    asked = task.assignee == ORCHESTRATOR and events.happened(tx, task.id, DECOMPOSING, 0)
    return asked and all(step.ending is Ending.CANCELLED for step in task_trees.steps(tx, task.id))
