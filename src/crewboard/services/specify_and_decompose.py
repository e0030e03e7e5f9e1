"""What a person has asked a planning agent to do with a task."""

from crewboard.board import task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.states import DROPPED, TaskKind
from crewboard.profiles.starters import ORCHESTRATOR


def subject(tx: Tx, task: Task) -> Task | None:
    """Return the idea that a person asked this task to specify, or None."""
    return tasks.get(tx, task.specifies) if task.specifies else None


def lacks_subtasks(tx: Tx, task: Task) -> bool:
    """Whether a person asked for it to be decomposed and it has not been. To finish it would pass it off as done."""
    asked = task.kind is TaskKind.DECOMPOSITION and task.assignee == ORCHESTRATOR
    return asked and all(step.ending in DROPPED for step in task_trees.steps(tx, task.id))
