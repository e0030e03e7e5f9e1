"""Working out why each task of a list is not running."""

from collections.abc import Sequence
from functools import cache

from crewboard.access.session import Session
from crewboard.board import gate
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.services import capacity

ABOUT_TO_START = "about to start"


class Explainer:
    """Fills in `Task.waiting`. Use it outside a transaction: it may have to look at other boards."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._crew = cache(lambda: capacity.survey(session))

    def __call__(self, cards: Sequence[Task]) -> Sequence[Task]:
        waiting = [task for task in cards if not task.ending and task.status is not Status.RUNNING]
        alike: dict[object, str] = {}
        present = self._crew() if waiting else None
        with self._session.read() as tx:
            for task in waiting:
                # Nothing in its own graph holds a ready card, so those that look alike wait for the same reason.
                kind = (
                    task.status is Status.READY
                    and task.assignee
                    and (task.assignee, task.model, task.workspace_path, task.host, task.chat)
                )
                if not (reason := alike.get(kind)):
                    ready = task.status is Status.READY
                    wait = (
                        gate.crew_wait(tx, task, present)
                        if present and ready
                        else gate.hold(tx, task, present, thorough=True)
                    )
                    reason = wait.reason if wait else ABOUT_TO_START
                if kind:
                    alike[kind] = reason
                task.waiting = reason
        return cards
