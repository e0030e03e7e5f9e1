"""The verb that lists the cards which are stuck."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from crewboard.access.session import Session
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain.errors import Invalid
from crewboard.domain.states import Status
from crewboard.rendering.style import Style, line
from crewboard.services.doctor.tasks import NO_LIFE, Trouble, troubles

Severity = Literal["warning", "error", "critical"]
_SEVERITIES = get_args(Severity)


@dataclass
class Diagnostic:
    kind: str
    severity: Severity
    title: str
    detail: str


@dataclass
class StuckCard:
    task_id: str
    title: str
    status: Status
    assignee: str | None
    diagnostics: list[Diagnostic]


def _render(cards: Sequence[StuckCard], style: Style) -> Iterator[str]:
    if not cards:
        yield "Nothing to report."
    for card in cards:
        yield f"{style(card.task_id, 'strong')} ({card.status}): {line(card.title)}"
        for one in card.diagnostics:
            yield f"  {one.severity}: {line(one.detail, 1000)}"


@verb(permission=Permission.READ, section=Section.LOOK, aliases=["diag"], render=_render)
def diagnostics(
    session: Session, *, severity: Severity = "warning", task: Annotated[str, Traits("ID")] | None = None
) -> list[StuckCard]:
    """List the cards that will not move by themselves, and why.

    Args:
        severity: The least to show. A warning waits for a person, an error is a fault, and critical is a dead worker.
        task: Only this card.
    """
    if severity not in _SEVERITIES:
        raise Invalid(f'"{severity}" is not a severity. There are: {", ".join(_SEVERITIES)}.')
    shown = _SEVERITIES[_SEVERITIES.index(severity) :]
    with session.read() as tx:
        only = session.card(tx, task).id if task else None
    return [_describe(one) for one in troubles(session, only) if _severity(one) in shown]


def _severity(trouble: Trouble) -> Severity:
    if trouble.kind == NO_LIFE:
        return "critical"
    return "error" if trouble.group.is_problem else "warning"


def _describe(trouble: Trouble) -> StuckCard:
    task = trouble.task
    found = Diagnostic(trouble.kind, _severity(trouble), trouble.group.heading, trouble.detail)
    return StuckCard(task.id, task.title, task.status, task.assignee, [found])
