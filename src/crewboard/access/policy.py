"""What a worker may do with the verbs that it is offered. The bounds on its options are in `services/task_options`."""

from crewboard.access.session import Session
from crewboard.domain.errors import Forbidden
from crewboard.domain.records import Task


def own_only(session: Session, task: Task, action: str) -> None:
    """Refuse a run that acts on a task other than its own."""
    if session.actor.is_run and task.current_run_id != session.run_id:
        raise Forbidden(f"A worker may {action} only its own card, and {task.id} is not it.")
