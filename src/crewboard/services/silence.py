"""When a task may end with nothing to report."""

from crewboard.board import firings, past, task_trees
from crewboard.board.connection import Tx
from crewboard.domain.errors import Invalid
from crewboard.domain.records import Task
from crewboard.domain.states import TaskKind


def is_offered(tx: Tx, task: Task) -> bool:
    return task.kind is not TaskKind.REVIEW and firings.is_scheduled(tx, task)


def declare(tx: Tx, task: Task) -> str:
    """Mark the task as having nothing to report, and return the result to complete it with."""
    if not is_offered(tx, task):
        raise Invalid(f"No schedule put up {task.id}, so somebody waits for its answer. Complete it with a summary.")
    if task_trees.unfinished(tx, task.id, 1):
        raise Invalid(f"{task.id} has unfinished subtasks, which may have something to report. Wait for them first.")
    if missing := task_trees.skipped(tx, task):
        raise Invalid(f"The step {missing[0].id} was skipped. Complete {task.id} with a summary that says so.")
    past.mark_silent(tx, task)
    return past.NOTHING_TO_REPORT
