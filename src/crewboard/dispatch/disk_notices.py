"""Telling people that their cards wait for disk space. The cards start by themselves once there is some."""

from collections import defaultdict
from contextlib import suppress

from crewboard.access.session import Session
from crewboard.board import gate, notices, queue
from crewboard.board.connection import Tx
from crewboard.domain.chat import Address
from crewboard.domain.errors import StorageError
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.services.capacity import LocalCapacity

_CARDS = 200  # the ready cards whose subscribers are looked for


def tell(session: Session, crew: LocalCapacity) -> None:
    """Tell each subscriber once. Call this when the board has no more cards that may start."""
    if not crew.profiles.has_met_a_full_disk:
        return
    with session.read() as tx:
        if not _untold(tx, crew):
            return
    with suppress(StorageError), session.unfenced() as tx:  # with no room even for this, the next turn tries again
        for to, task, reason in _untold(tx, crew):
            content = {"title": task.title, "text": str(reason), "cause": reason}
            notices.post(tx, to, NoticeKind.PAUSED, task.id, content, _key(to, task))


def _untold(tx: Tx, crew: LocalCapacity) -> list[tuple[Address, Task, Reason]]:
    """Return one waiting card for each subscriber who has heard of none. A chat may hear of only one tenant."""
    waiting: dict[tuple[Address, str | None], list[tuple[Address, Task, Reason]]] = defaultdict(list)
    for task in queue.first_ready(tx, _CARDS):
        wait = gate.disk_wait(task, crew)
        if wait and (not crew.host or task.host in (None, crew.host)):
            for to in notices.listeners(tx, task, NoticeKind.PAUSED, upward=True):
                waiting[to, task.tenant].append((to, task, wait.reason))
    return [
        cards[0] for cards in waiting.values() if not any(notices.was_said(tx, _key(to, task)) for to, task, _ in cards)
    ]


def _key(to: Address, task: Task) -> str:
    return f"disk {task.id} {task.moved_at} {to}"
