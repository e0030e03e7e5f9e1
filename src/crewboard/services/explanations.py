"""Working out why each task of a list is not running."""

from collections.abc import Sequence
from functools import cache

from crewboard.access.session import Session
from crewboard.board import gate
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.services import capacity


def reason_of(wait: gate.Wait | None) -> Reason:
    """Return the gate's reason, or that the task is about to start."""
    return wait.reason if wait else Reason(Code.ABOUT_TO_START)


def why_held(session: Session, tx: Tx, task: Task) -> gate.Wait | None:
    """Return what holds a task in a write, in words that name no work which the actor may not see."""
    wait = gate.hold(tx, task, thorough=True)
    if not wait or not session.actor.tenants:
        return wait
    return gate.hold(session.view(tx), task, thorough=True) or gate.Wait(Reason(Code.PARENTS_UNFINISHED))


class Explainer:
    """Fills in why each task waits. Use it outside a transaction: it may have to look at other boards."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._crew = cache(lambda: capacity.survey(session))

    def __call__(self, cards: Sequence[Task]) -> Sequence[Task]:
        waiting = [task for task in cards if not task.ending and task.status is not Status.RUNNING]
        alike: dict[object, tuple[Reason, str]] = {}
        present = self._crew() if waiting else None
        with self._session.read() as tx:
            for task in waiting:
                likeness = _likeness(task)
                if likeness not in alike:
                    reason = _explain(tx, task, present)
                    alike[likeness] = (reason, str(reason))
                task.waiting_cause, task.waiting = alike[likeness]
        return cards

    def troubles(self, cards: Sequence[Task]) -> list[Reason | None]:
        """Return why each task's role cannot work, if so. A pause or a parent would hide that until its turn."""
        found: dict[object, Reason | None] = {}
        assigned = [task for task in cards if task.assignee and not task.awaiting]
        present = self._crew() if assigned else None
        with self._session.read() as tx:
            for task in assigned:
                if present and _role(task) not in found:
                    wait = gate.worker_wait(tx, task, present)
                    found[_role(task)] = wait.reason if wait and _is_trouble(wait) else None
        return [None if task.awaiting else found.get(_role(task)) for task in cards]


def _is_trouble(wait: gate.Wait) -> bool:
    return wait.scope in (gate.Scope.PROFILE, gate.Scope.MODEL) and wait.reason.code is not Code.PROFILE_FULL


def _role(task: Task) -> object:
    return (task.assignee, task.model, task.host)


def _likeness(task: Task) -> object:
    """Return what tasks that wait for the same reason share. Nothing in its own graph holds a ready task."""
    if task.status is Status.READY and task.assignee:
        return (task.assignee, task.model, task.workspace_path, task.host, task.chat)
    return task.id


def _explain(tx: Tx, task: Task, present: Capacity | None) -> Reason:
    if present and task.status is Status.READY:
        return reason_of(gate.crew_wait(tx, task, present))
    return reason_of(gate.hold(tx, task, present, thorough=True))
