"""The tasks whose work a task builds on, and the folders that its run may therefore read."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import links, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.workspaces import folders


def sources(tx: Tx, task: Task) -> list[Task]:
    """Return its parents, its subtasks, the work that it reviews and the task that it is part of."""
    direct = [*tasks.several(tx, links.parents(tx, task.id)), *task_trees.subtasks(tx, task.id)]
    if task.review_of:
        direct.append(tasks.get(tx, task.review_of))
    deliverers = [deliverer for source in direct for deliverer in task_trees.deliverers(tx, source)]
    return deliverers + task_trees.owners(tx, task)[:1]


def readable(session: Session, tx: Tx, task: Task) -> list[Path]:
    """Return the workspaces and files of its sources, and its own files."""
    found = sources(tx, task)
    workspaces = [folders.location(session.home, session.board, source) for source in found if source.workspace_path]
    stores = [session.file_store / one.id for one in (task, *found)]
    return list(dict.fromkeys(workspaces + stores))
