"""`kanban dispatch`."""

from dataclasses import dataclass, field
from typing import Annotated

from crewboard.access.session import Session
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section
from crewboard.services import input_limits


@dataclass
class Dispatched:
    message: str
    spawned: list[dict[str, str | None]] = field(default_factory=list)  # the task_id and assignee of each run

    def __str__(self) -> str:
        return self.message


@verb(
    permission=Permission.ADMIN,
    surfaces=TERMINAL_ONLY,
    section=Section.CREW,
    audit_subject=lambda given: None if given.get("dry_run") else "",
)
def dispatch(
    session: Session,
    *,
    dry_run: bool = False,
    most: Annotated[int | None, Traits(flag="--max")] = None,
    failure_limit: int | None = None,
) -> Dispatched:
    """Wake the gateway. With none, work this board in the foreground until nothing can run.

    Args:
        dry_run: Only say which cards would start now.
        most: Start at most this many runs, when there is no gateway.
        failure_limit: Failures in a row that block a card, in place of the setting, when there is no gateway.
    """
    from crewboard.cli.dispatch import preview, until_idle
    from crewboard.cli.failure_limit import override_max_failures

    input_limits.number("--max", most, least=0)
    override_max_failures(session, failure_limit)
    message, started = preview(session, most) if dry_run else until_idle(session, most)
    return Dispatched(message, [{"task_id": task.id, "assignee": task.assignee} for task in started])
