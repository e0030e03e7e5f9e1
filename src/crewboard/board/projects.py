"""Reading and storing a board's projects."""

from crewboard.board import tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, stored
from crewboard.domain.errors import NotFound, phrase, suggestion
from crewboard.domain.projects import Project
from crewboard.domain.records import Task

PROJECTS = Table("projects", Project)


def named(tx: Tx, name: str) -> Project | None:
    return PROJECTS.first(tx, "WHERE name = ?", name)


def find(tx: Tx, typed: str) -> Project:
    """Return the project that a person named, or refuse."""
    if project := named(tx, typed.strip().lower()):
        return project
    hint = suggestion(typed[:60], [one.name for one in everything(tx)])
    raise NotFound(
        phrase('There is no project "{name}".{hint} `kanban projects` lists them.', name=typed[:60], hint=hint)
    )


def unfinished(tx: Tx, name: str) -> list[Task]:
    return tasks.TASKS.select(tx, "WHERE project = ? AND ending IS NULL ORDER BY created_at, id", name)


def of(tx: Tx, task: Task) -> Project | None:
    return named(tx, task.project) if task.project else None


def worked_on(tx: Tx, task: Task) -> Project | None:
    """Return the project of the task, or of the task that it reviews."""
    return of(tx, tasks.get(tx, task.review_of) if task.review_of else task)


def everything(tx: Tx) -> list[Project]:
    return PROJECTS.select(tx, "ORDER BY name")


def add(tx: Tx, project: Project) -> Project:
    return PROJECTS.add(tx, project)


def update(tx: Tx, project: Project) -> None:
    values = (stored(getattr(project, column)) for column in PROJECTS.columns)
    tx.rows(f"UPDATE projects SET {' = ?, '.join(PROJECTS.columns)} = ? WHERE name = ?", *values, project.name)


def remove(tx: Tx, name: str) -> None:
    tx.rows("DELETE FROM merge_queues WHERE project = ?", name)
    tx.rows("DELETE FROM forge_polls WHERE project = ?", name)
    tx.rows("DELETE FROM projects WHERE name = ?", name)
