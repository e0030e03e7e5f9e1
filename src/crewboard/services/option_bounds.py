"""The bounds within which a run may set an option. It can never give a subtask more than its own task has."""

from crewboard.access.session import Session
from crewboard.domain.errors import Forbidden
from crewboard.domain.records import Task, is_human
from crewboard.profiles import profile
from crewboard.services import assignees


def any_value(session: Session, own: Task, new: Task) -> None:
    """Allow every value that the option's parser accepts."""


def own_tenant(session: Session, own: Task, new: Task) -> None:
    if new.tenant not in (None, own.tenant):
        raise Forbidden("A worker's cards belong to its own tenant. Leave the tenant out.")


def own_runtime(session: Session, own: Task, new: Task) -> None:
    if (new.max_runtime_seconds or 0) > (own.max_runtime_seconds or session.settings.run_seconds):
        raise Forbidden("A subtask cannot run for longer than your own card may.")


def own_retries(session: Session, own: Task, new: Task) -> None:
    if (new.max_retries or 0) > (own.max_retries or session.settings.max_failures):
        raise Forbidden("A subtask cannot have more retries than your own card.")


def own_budget(session: Session, own: Task, new: Task) -> None:
    more_dollars = (new.budget_usd or 0) > (own.budget_usd or session.settings.tree_usd)
    more_tokens = (new.budget_tokens or 0) > (own.budget_tokens or session.settings.tree_tokens)
    if more_dollars or more_tokens:
        raise Forbidden("A subtask cannot have a bigger budget than your own card.")


def permitted_assignee(session: Session, own: Task, new: Task) -> None:
    if new.assignee:
        _require_permitted(session, own, new.assignee)


def permitted_reviewer(session: Session, own: Task, new: Task) -> None:
    if new.reviewer and not is_human(new.reviewer):
        _require_permitted(session, own, new.reviewer)


def _require_permitted(session: Session, own: Task, name: str) -> None:
    """Refuse a profile that runs a program, unless the worker's profile may assign to it."""
    wanted = assignees.find(session, name)
    if wanted.is_agent:
        return
    assigner = own.assignee or "worker"
    if not assignees.may_assign(profile.load(session.home, assigner), wanted):
        raise Forbidden(
            f'"{name}" runs a program outside the sandbox, and your profile may not assign to it. '
            f"A person can allow it: kanban profiles edit {assigner} --may-assign {name}"
        )
