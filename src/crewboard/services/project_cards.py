"""What a project gives its cards. A card whose profile can run code gets a worktree, the check and the reviewer."""

from contextlib import suppress

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import projects
from crewboard.board.connection import Tx
from crewboard.domain.errors import Invalid, NotFound, phrase
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.profiles.starters import ORCHESTRATOR
from crewboard.services import assignees

COLUMNS = ("project", "workspace_kind", "repository", "branch_name", "host", "verify", "reviewer")


def equip(session: Session, tx: Tx, task: Task, *, keeps_workspace: bool = False) -> None:
    """Give a new task what it lacks of its project's. Only a person can choose another reviewer."""
    project = projects.find(tx, task.project or "")
    if not keeps_workspace and task.workspace_kind is WorkspaceKind.SCRATCH and is_coding(session, task):
        task.workspace_kind = WorkspaceKind.WORKTREE
        task.repository = project.repository
    if not task.repository:
        if session.in_fleet and task.assignee == ORCHESTRATOR:  # it reads the repository as it plans
            task.host = task.host or project.host
        return
    if task.repository != project.repository:
        raise Invalid(
            phrase(
                'The project "{name}" is in {own}, not {other}.',
                name=project.name,
                own=project.repository,
                other=task.repository,
            )
        )
    task.host = project.host
    task.verify = task.verify or project.verify
    is_an_agents_choice = session.actor.is_run or session.actor.surface is Surface.MCP
    if project.reviewer and (is_an_agents_choice or not task.reviewer):
        task.reviewer = project.reviewer
    if task.reviewer and task.reviewer == task.assignee:
        raise assignees.self_review(task.reviewer)


def strip(session: Session, tx: Tx, task: Task) -> None:
    """Take from a task that has not started what `equip` gave it."""
    project = projects.of(tx, task)
    if not project:
        return
    if not task.repository:
        if task.assignee == ORCHESTRATOR and task.workspace_kind is WorkspaceKind.SCRATCH and task.host == project.host:
            task.host = None
        return
    if task.verify == project.verify:
        task.verify = None
    if task.reviewer == project.reviewer:
        task.reviewer = None
    if is_coding(session, task) and task.branch_name == f"kanban/{task.id}":
        task.workspace_kind = WorkspaceKind.SCRATCH
        task.repository = None
        task.branch_name = None
        task.host = None


def is_coding(session: Session, task: Task) -> bool:
    """Whether its profile can run code. A goal is never a coding card, whatever tools its planner has."""
    if task.assignee and task.assignee != ORCHESTRATOR:
        with suppress(NotFound):  # it is gone, or is a starter that a workflow has yet to create
            return assignees.find(session, task.assignee).runs_code
    return False
