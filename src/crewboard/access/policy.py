"""What a worker may do beyond the verbs that it is offered. It can never give a card more than it has itself."""

from crewboard.access.session import Session
from crewboard.board import reviews, tasks
from crewboard.board.connection import Tx
from crewboard.domain.errors import Forbidden, Invalid
from crewboard.domain.records import HUMAN, Task
from crewboard.domain.states import WorkspaceKind
from crewboard.profiles import profile
from crewboard.profiles.profile import Profile
from crewboard.services import assignees


def own_only(session: Session, task: Task, action: str) -> None:
    if session.actor.is_run and task.current_run_id != session.run_id:
        raise Forbidden(f"A worker may {action} only its own card, and {task.id} is not it.")


def may_assign(assigner: Profile, role: Profile) -> bool:
    return role.is_agent or "*" in assigner.may_assign or role.name in assigner.may_assign


def no_self_review(tx: Tx, task: Task, assignee: str | None) -> None:
    if task.review_of:
        both = assignee in reviews.authors(tx, tasks.get(tx, task.review_of))
    else:
        both = assignee == task.reviewer != HUMAN
    if assignee and both:
        raise Invalid(f'"{assignee}" cannot review its own work. Choose another profile, or the reviewer "human".')


def confine(session: Session, tx: Tx, own: Task, new: Task, role: Profile | None) -> None:
    """Make `new` a held subtask of the worker's card, or refuse it."""
    if own.review_of:
        raise Forbidden("A reviewer creates no cards. Put what is needed in your feedback.")
    if new.verify:
        raise Forbidden("Only a person may give a card a check command. Leave it out.")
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
    reviewer = assignees.find(session, new.reviewer) if new.reviewer and new.reviewer != HUMAN else None
    for one in filter(None, (role, reviewer)):
        if not one.is_agent and not may_assign(profile.load(session.home, session.actor_name(tx)), one):
            raise Forbidden(
                f'"{one.name}" runs a program outside the sandbox, and your profile may not assign to it. '
                f"A person can allow it: kanban profiles edit {session.actor_name(tx)} --may-assign {one.name}"
            )
    new.tenant, new.part_of, new.held_by, new.root_id, new.depth = own.tenant, own.id, own.id, own.tree, own.depth + 1
    new.max_runtime_seconds = new.max_runtime_seconds or own.max_runtime_seconds
    new.max_retries = new.max_retries or own.max_retries
    if own.repository:
        new.workspace_kind, new.repository, new.host = own.workspace_kind, own.repository, own.host
