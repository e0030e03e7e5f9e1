"""Telling people that their cards wait for disk space. The cards start by themselves once there is some."""

from contextlib import suppress

from crewboard.access.session import Session
from crewboard.board import gate, notices, queue
from crewboard.domain.chat import Address
from crewboard.domain.errors import StorageError
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.services.capacity import LocalCapacity

_CARDS = 200  # the ready cards whose subscribers are looked for

Listener = tuple[Address, str | None]  # with a tenant, since a chat may hear of only one


class DiskAlarm:
    """Tells each subscriber once, and again only after their cards have stopped waiting."""

    def __init__(self) -> None:
        self._told: dict[str, set[Listener]] = {}

    def inspect(self, session: Session, crew: LocalCapacity) -> None:
        """Call this when the board has no more cards that may start."""
        waiting = _waiting(session, crew) if crew.profiles.has_met_a_full_disk else {}
        told = self._told.setdefault(session.board, set())
        told.intersection_update(waiting)
        untold = {listener: news for listener, news in waiting.items() if listener not in told}
        if not untold:
            return
        with suppress(StorageError):  # the disk has no room even for this, so the next turn tries again
            with session.unfenced() as tx:
                for (to, _), (task, reason) in untold.items():
                    content = {"title": task.title, "text": str(reason), "cause": reason}
                    notices.post(tx, to, NoticeKind.PAUSED, task.id, content)
            told.update(untold)


def _waiting(session: Session, crew: LocalCapacity) -> dict[Listener, tuple[Task, Reason]]:
    """Return for each subscriber the first of their cards that waits for space, and its reason."""
    found: dict[Listener, tuple[Task, Reason]] = {}
    with session.read() as tx:
        for task in queue.first_ready(tx, _CARDS):
            wait = gate.disk_wait(task, crew)
            if wait and task.host in (None, session.home.host):
                for to in notices.listeners(tx, task, NoticeKind.PAUSED, upward=True):
                    found.setdefault((to, task.tenant), (task, wait.reason))
    return found
