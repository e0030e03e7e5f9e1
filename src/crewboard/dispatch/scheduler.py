"""Firing the schedules whose time has come."""

from math import inf

from crewboard.access.session import Session
from crewboard.board import schedules
from crewboard.services import schedule_firing


def fire_due(session: Session) -> float:
    """Fire one schedule, if one is due. Returns the seconds until this board's schedules next need a look."""
    with session.read() as tx:
        at = schedules.next_time(tx)
        now = tx.now
    if at is None:
        return inf
    if at > now:
        return at - now
    with session.unfenced() as tx:
        if schedule := schedules.due(tx):  # asked again under the lock: another host may have been first
            schedule_firing.on_time(session, tx, schedule)
    return 0
