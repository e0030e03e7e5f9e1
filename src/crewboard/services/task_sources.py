"""The tasks whose work a task builds on, and the folders that its run may therefore read."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import files, links, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import File, Task
from crewboard.workspaces import folders

_MOST_FOLLOWED = 20
_MOST_EARLIER_FILES = 100


def sources(tx: Tx, task: Task) -> list[Task]:
    """Return its parents, its subtasks, the work that it reviews and the task that it is part of."""
    direct = [*tasks.several(tx, links.parents(tx, task.id)), *task_trees.subtasks(tx, task.id)]
    if task.review_of:
        direct.append(tasks.get(tx, task.review_of))
    deliverers = [deliverer for source in direct for deliverer in task_trees.deliverers(tx, source)]
    return deliverers + _owners_in_tenant(tx, task)[:1]


def goal_files(tx: Tx, task: Task) -> list[File]:
    """Return the attachments of the tasks that it is part of, at every level, within its tenant."""
    return [file for owner in _owners_in_tenant(tx, task) for file in files.attachments(tx, owner.id)]


def earlier_files(tx: Tx, task: Task) -> list[File]:
    """Return the files of the work that its goal follows up, and of the work that this followed up in its turn."""
    found: list[File] = []
    goal = tasks.get(tx, task.root_id) if task.root_id else task
    for _ in range(_MOST_FOLLOWED):
        followed = tasks.followed(tx, goal)
        if not followed or followed.tenant != task.tenant:
            break
        found += files.of_tree(tx, followed, _MOST_EARLIER_FILES - len(found))
        goal = tasks.get(tx, followed.tree)
    return found


def _owners_in_tenant(tx: Tx, task: Task) -> list[Task]:
    """A workflow that has no tenant may give each step its own."""
    return [owner for owner in task_trees.owners(tx, task) if owner.tenant == task.tenant]


def readable(session: Session, tx: Tx, task: Task) -> list[Path]:
    """Return the workspaces and files of its sources, its own files, its goal's and those of earlier work."""
    found = sources(tx, task)
    workspaces = [folders.location(session.home, session.board, source) for source in found if source.workspace_path]
    stores = [session.file_store / one.id for one in (task, *found, *_owners_in_tenant(tx, task))]
    stores += [(session.file_store / file.key).parent for file in earlier_files(tx, task)]
    return list(dict.fromkeys(workspaces + stores))
