"""The tasks whose work a task builds on, and the folders that its run may therefore read."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import chat_goals, files, links, task_trees, tasks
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
    goal = tasks.get(tx, task.root_id) if task.root_id else task
    works = [goal]
    for work in works:
        for earlier in filter(None, [tasks.followed(tx, work), *chat_goals.built_on(tx, work)]):
            is_new = all(earlier.tree != known.id for known in works)
            if is_new and earlier.tenant == task.tenant and len(works) <= _MOST_FOLLOWED:
                works.append(tasks.get(tx, earlier.tree))
    return _files_of(tx, works[1:], task.tenant)


def chat_files(tx: Tx, task: Task) -> list[File]:
    """Return the other files of its chat's latest work, if it is a turn. The person may mean them and quote nothing."""
    roots = chat_goals.with_files(tx, task)
    if not roots:
        return []
    handed = earlier_files(tx, task)
    return [file for file in _files_of(tx, roots, task.tenant) if file not in handed]


def _files_of(tx: Tx, roots: list[Task], tenant: str | None) -> list[File]:
    found: list[File] = []
    for root in roots:
        found += files.of_tree(tx, root.id, tenant, _MOST_EARLIER_FILES - len(found))
    return found


def _owners_in_tenant(tx: Tx, task: Task) -> list[Task]:
    """A workflow that has no tenant may give each step its own."""
    return [owner for owner in task_trees.owners(tx, task) if owner.tenant == task.tenant]


def readable(session: Session, tx: Tx, task: Task) -> list[Path]:
    """Return the workspaces and files of its sources, its own files, its goal's and those of earlier work."""
    found = sources(tx, task)
    workspaces = [folders.location(session.home, session.board, source) for source in found if source.workspace_path]
    stores = [session.file_store / one.id for one in (task, *found, *_owners_in_tenant(tx, task))]
    stores += [(session.file_store / file.key).parent for file in earlier_files(tx, task) + chat_files(tx, task)]
    return list(dict.fromkeys(workspaces + stores))
