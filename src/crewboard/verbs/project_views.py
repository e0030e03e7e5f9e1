"""Verbs behind the dashboard's page of projects. No other surface offers them."""

from dataclasses import dataclass

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import forge_polls, landings, merge_queue, projects, tasks
from crewboard.board.connection import Tx
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.projects import Project
from crewboard.domain.reasons import Reason
from crewboard.services import health, project_edits

_SHOWN = 20


@dataclass
class Queued:
    task_id: str
    title: str
    since: float
    reason: Reason
    is_held: bool


@dataclass
class ProjectView:
    project: Project
    queue: list[Queued]
    has_more: bool
    forge_trouble: str | None


@verb("dashboard-projects", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def project_views(session: Session) -> list[ProjectView]:
    """Return each project, with the first cards that wait to land and why they wait."""
    is_dispatched = health.is_worked(session)
    with session.read() as tx:
        return [_view(tx, project, is_dispatched) for project in projects.everything(tx)]


def _view(tx: Tx, project: Project, is_dispatched: bool) -> ProjectView:
    waiting = merge_queue.first_waiting(tx, project.name, _SHOWN + 1)
    queue = []
    for landing in waiting[:_SHOWN]:
        task = tasks.get(tx, landing.task_id)
        reason = landings.wait(tx, task, is_dispatched=is_dispatched)
        queue.append(Queued(task.id, task.title, landing.since, reason, landing.held is not None))
    return ProjectView(project, queue, len(waiting) > _SHOWN, forge_polls.get(tx, project.name).trouble)


@verb("dashboard-project-proposal", permission=Permission.ADMIN, reads=True, section=None, surfaces={Surface.HTTP})
def project_proposal(session: Session, path: str) -> Project:
    """Return the project that a folder would become. None of its commands is run.

    Args:
        path: A folder of the repository.
    """
    return project_edits.proposed(session, path, None, None)
