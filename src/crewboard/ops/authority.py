"""What a worker may do beyond the verbs that it is offered. It can never give a card more than it has itself."""

from crewboard.board.connection import Tx
from crewboard.domain.errors import Forbidden
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.ops.session import Session
from crewboard.profiles import profile
from crewboard.profiles.profile import Profile


def own_only(session: Session, task: Task, action: str) -> None:
    if session.run_id and task.current_run_id != session.run_id:
        raise Forbidden(f"A worker may {action} only its own card, and {task.id} is not it.")


def may_assign(assigner: Profile, role: Profile) -> bool:
    return role.is_agent or "*" in assigner.may_assign or role.name in assigner.may_assign


def confine(session: Session, tx: Tx, own: Task, new: Task, role: Profile | None) -> None:
    """Make `new` a held subtask of the worker's card, or refuse it."""
    if new.tenant not in (None, own.tenant):
        raise Forbidden("A worker's cards belong to its own tenant. Leave the tenant out.")
    if new.workspace_kind is not WorkspaceKind.SCRATCH:
        raise Forbidden("A subtask gets its own workspace, and can read yours. Leave the workspace out.")
    if (new.max_runtime_seconds or 0) > (own.max_runtime_seconds or tx.settings.run_seconds):
        raise Forbidden("A subtask cannot run for longer than your own card may.")
    if (new.budget_usd or 0) > (own.budget_usd or tx.settings.tree_usd) or (new.budget_tokens or 0) > (
        own.budget_tokens or tx.settings.tree_tokens
    ):
        raise Forbidden("A subtask cannot have a bigger budget than your own card.")
    if new.cancel_rest:
        raise Forbidden("Only a person may have cards cancelled. Leave cancel_rest out.")
    if (new.max_retries or 0) > (own.max_retries or tx.settings.max_failures):
        raise Forbidden("A subtask cannot have more retries than your own card.")
    if role and not role.is_agent and not may_assign(profile.load(session.home, session.actor(tx)), role):
        raise Forbidden(
            f'"{role.name}" runs a program outside the sandbox, and your profile may not assign to it. '
            f"A person can allow it: kanban profiles edit {session.actor(tx)} --may-assign {role.name}"
        )
    new.tenant, new.part_of, new.held_by, new.root_id, new.depth = own.tenant, own.id, own.id, own.tree, own.depth + 1
    new.max_runtime_seconds = new.max_runtime_seconds or own.max_runtime_seconds
    new.max_retries = new.max_retries or own.max_retries
    if own.repository:
        new.workspace_kind, new.repository = own.workspace_kind, own.repository
