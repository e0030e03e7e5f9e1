"""Warning whoever changes a task that a running command, or a planner that waits, will not hear of it."""

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import news
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.text import phrase


def warn(session: Session, tx: Tx, task: Task) -> None:
    """Tell whoever has just changed the task which of the running workers will not hear of it."""
    if not news.steers(tx, task, session.run_id):
        return
    if task.awaiting and not tx.may_start_work:
        remark(
            phrase(
                "A reviewer's comment starts no work, so only agents that run anyway will see it. "
                "To have {task} changed, ask a member.",
                task=task.id,
            )
        )
    for task_id in news.out_of_reach(tx, task):
        remark(
            phrase(
                "{task} is being run by a command, which reads its card only when it starts. "
                "Only a restart will deliver this: kanban reclaim {task}",
                task=task_id,
            )
        )
