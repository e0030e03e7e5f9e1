"""When a task that waits for its subtasks, or to land, runs again, because it has been changed."""

from crewboard.board import news, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import ORCHESTRATOR, Task
from crewboard.domain.states import Awaiting


def wake_if_changed(tx: Tx, task: Task) -> None:
    """Stop the task from waiting for its subtasks, if its planner has news to see.

    Only an orchestrator can change a plan that is under way, so any other planner hears when the subtasks are through.
    """
    if task.awaiting not in (Awaiting.COMPLETE, Awaiting.RERUN, Awaiting.LAND):
        return
    if task.assignee != ORCHESTRATOR and task_trees.unfinished(tx, task.id, 1):
        return
    if not news.awaits_planner(tx, task):
        return
    if any(one.run_id is None for one in news.worth_a_run(tx, task)):  # `max_runs` counts from a person's last act
        tasks.update(tx, task, attempts=0)
    tasks.update(tx, task, awaiting=Awaiting.REPLAN if task.awaiting is Awaiting.COMPLETE else None)
