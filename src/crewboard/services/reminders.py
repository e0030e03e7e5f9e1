"""Reminders: when one is due, and what a plain one does then. No model is called."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime, time, timedelta
from typing import Any

from crewboard.access.session import Session
from crewboard.board import notices, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.board.schedules import Schedule
from crewboard.domain import clock, zones
from crewboard.domain.errors import Invalid
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Json, Task
from crewboard.domain.states import TaskKind
from crewboard.domain.text import phrase
from crewboard.services import task_creation, task_options

_LATE_SECONDS = 300
_TIME_OF_DAY = re.compile(r"(?:(today|tomorrow) )?([01]?\d|2[0-3]):([0-5]\d)")
_DELAY = re.compile(r"\+?[\d.]+ ?[smhd]")
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[ t]\d\d:\d\d\S*")


def due_time(typed: str, zone: str, now: float) -> float:
    """Read when a reminder is due. A time that has passed is refused."""
    text = " ".join(unicodedata.normalize("NFKC", typed).lower().replace("\ufeff", "").split())
    if match := _TIME_OF_DAY.fullmatch(text):
        at = _on_day(match[1], time(int(match[2]), int(match[3])), zone, now)
    elif _DELAY.fullmatch(text) or _DATE_AND_TIME.fullmatch(text):
        at = clock.moment(text.upper(), now, zone)
    else:
        forms = '30m, 2h, 15:00, "tomorrow 15:00", "2030-01-31 09:00"'
        raise Invalid(
            phrase('"{typed}" is not a time. Write it like one of these: {forms}', typed=typed[:80], forms=forms)
        )
    if at <= now:
        raise Invalid(
            phrase(
                "{time} has passed: it is now {now} in {zone}. Give a later time.",
                time=zones.stamp(at, zone),
                now=zones.stamp(now, zone),
                zone=zone,
            )
        )
    return at


def _on_day(day: str | None, time_of_day: time, zone: str, now: float) -> float:
    """Return that time today or tomorrow. With no day, return the next time that the clock shows it."""
    loaded = zones.load(zone)
    today = datetime.combine(datetime.fromtimestamp(now, loaded).date(), time_of_day, loaded)
    if day == "tomorrow" or (day is None and today.timestamp() <= now):
        return (today + timedelta(days=1)).timestamp()
    return today.timestamp()


def plain(session: Session, title: str, options: Mapping[str, Any]) -> tuple[str, Json]:
    """Check a reminder that has no assignee. Return its text, and the work to store."""
    given = task_options.given(options)
    for name in given:
        if name not in ("tenant", "body"):
            raise Invalid(
                f'A plain reminder runs nothing, so it takes no "{name}". To have work done, name an assignee.'
            )
    spec = task_creation.parse(session, title, given)
    with session.read() as tx:
        own = session.own_card(tx)
    if own:
        task_creation.make_subtask(session, own, spec)
    card = {"tenant": spec.task.tenant, "body": spec.task.body}
    return spec.task.title, {"card": task_options.given(card), "host": session.home.host}


def send(tx: Tx, schedule: Schedule, task: Task) -> None:
    """Send a plain reminder, of which `task` is the record.

    With no chat of its own it goes to the board's subscribers, and its task stays open for a person to find.
    """
    assert schedule.once_at is not None
    tasks.update(tx, task, kind=TaskKind.REMINDER)
    text = "\n\n".join(filter(None, [task.title, task.body]))
    if tx.now - schedule.once_at > _LATE_SECONDS:
        reason = Reason(Code.LATE_REMINDER, text=text, time=zones.stamp(schedule.once_at, schedule.zone))
    else:
        reason = Reason(Code.REMINDER, text=text)
    chats = [schedule.chat] if schedule.chat else notices.subscribers(tx, notices.BOARD)
    for chat in chats:
        notices.post(tx, chat, NoticeKind.TEXT, task.id, {"text": str(reason), "cause": reason})
    if schedule.chat:
        transitions.complete(tx, task, str(reason), task.created_by)
