"""A task that has been asked for, checked and not yet stored."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from crewboard.access.session import Session
from crewboard.board.connection import Tx
from crewboard.domain.lazy_dataclasses import dataclass, field
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.profiles.profile import Profile


class TaskOptions(TypedDict, total=False):
    """What may be asked for besides the title."""

    # Generated from the options in services/task_options.py by `make docs`.
    body: str
    assignee: str | None
    parents: Sequence[str]
    quorum: int | None
    cancel_rest: bool
    priority: int
    tenant: str | None
    triage: bool
    at: str | float | None
    project: str | None
    workspace: str | None
    branch: str | None
    host: str | None
    model: str | None
    skills: Sequence[str]
    max_runtime: str | float | None
    max_retries: int | None
    budget: str | float | None
    verify: str | None
    reviewer: str | None
    initial_status: Literal["blocked"] | None
    idempotency_key: str | None
    created_by: str | None
    # End of the generated lines.


@dataclass(eq=False, repr=False)
class TaskSpec:
    """What the options' parsers fill in: the task's columns, and what is stored beside them."""

    task: Task
    profile: Profile | None = None  # of the assignee
    parents: list[str] = field(default_factory=list)  # ids as typed
    idempotency_key: str | None = None
    given: list[str] = field(default_factory=list)  # the names of the options that were set


def fill_from_project(session: Session, tx: Tx, spec: TaskSpec) -> None:
    """Give a project's task its worktree, check and reviewer."""
    if spec.task.project:
        from crewboard.services import project_cards

        project_cards.equip(session, tx, spec.task, keeps_workspace="workspace" in spec.given)


def fill_workspace_defaults(task: Task, host: str) -> None:
    """Give a worktree its branch, and tie a task to the host that has its folder, unless those were named."""
    if task.repository and not task.branch_name:
        task.branch_name = f"kanban/{task.id}"
    if task.workspace_kind is not WorkspaceKind.SCRATCH and not task.host:
        task.host = host
