"""What a schedule does when its time comes. All of it runs in one transaction, so none of it may run git."""

from crewboard.access import audit
from crewboard.access.actor import Actor
from crewboard.access.session import Session
from crewboard.board import events, firings, notices, schedules, tasks
from crewboard.board.connection import Tx, undone_if_refused
from crewboard.board.schedules import Firing, Schedule
from crewboard.domain import cron, reasons
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.kinds import EventKind, NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.services import reminders, schedule_work

_QUIET = 6 * 3600  # a schedule that comes round sooner than this does not tell its chat the same trouble twice running


class Overlap(Conflict):
    """The schedule's last task has not ended."""


def on_time(session: Session, tx: Tx, schedule: Schedule) -> None:
    """Fire, and go on to the first time after now: however many were missed, they make one firing."""
    try:
        schedules.update(tx, schedule, next_at=None)  # one that has no next time stays paused
        if schedule.once_at is None:
            schedules.update(tx, schedule, next_at=cron.following(schedule.expression, schedule.zone, tx.now))
        fire(session, tx, schedule)
    except CrewboardError as error:
        firing = Firing.SKIPPED if isinstance(error, Overlap) else Firing.FAILED
        reason = reasons.of_error(error, Code.SCHEDULE_REFUSED)
        was_told = schedule.last_cause == reason and tx.now - (schedule.last_at or 0) < _QUIET
        _note(tx, schedule, firing, reason=reason)
        if schedule.chat and not was_told:
            notice = Reason(Code.SCHEDULE_NOTICE, schedule=schedule.name, reason=reason)
            content = {"text": str(notice), "cause": notice, "schedule": schedule.name}
            notices.post(tx, schedule.chat, NoticeKind.TEXT, None, content)


def fire(session: Session, tx: Tx, schedule: Schedule) -> None:
    """Start the schedule's work or, if it asks first, ask its chat."""
    if not (schedule.ask and schedule.chat):
        start(session, tx, schedule)
        return
    _refuse_overlap(tx, schedule)
    ask = Reason(Code.SCHEDULE_ASK, schedule=schedule.name)
    _note(tx, schedule, Firing.ASKED)
    actions = [{"words": "GO", "effect": "start it"}]
    content = {"text": f"{schedule.title}\n\n{ask}", "cause": ask, "schedule": schedule.name, "actions": actions}
    notices.post(tx, schedule.chat, NoticeKind.TEXT, None, content)


def withdraw(tx: Tx, schedule: Schedule) -> None:
    """Take back its ask. If that has not been sent yet, it never is."""
    if schedule.chat and schedule.last_firing is Firing.ASKED:
        schedules.update(tx, schedule, last_firing=Firing.WITHDRAWN)
        for notice in notices.unsent(tx, schedule.chat):
            if notice.content.get("schedule") == schedule.name:
                notices.close(tx, notice)


def start(session: Session, tx: Tx, schedule: Schedule) -> Task:
    """Create the schedule's work, and subscribe its chat to it. A schedule that fires once is then removed."""
    _refuse_overlap(tx, schedule)
    actor = Actor.schedule(schedule.name)
    with undone_if_refused(tx), session.unrestricted():  # its work was checked for whoever added it
        task = schedule_work.create(session, tx, schedule.title, schedule.work, actor.name)
    audit.record(tx, actor, "create", task.id)
    firings.add(tx, task, schedule.id)
    if schedule.chat:
        notices.subscribe(tx, task.id, schedule.chat)
    schedules.update(tx, schedule, last_task_id=task.id)
    _note(tx, schedule, Firing.STARTED, task.id)
    if schedule.is_plain_reminder:
        reminders.send(tx, schedule, task)
    if schedule.once_at is not None:
        schedules.remove(tx, schedule)
    return task


def _refuse_overlap(tx: Tx, schedule: Schedule) -> None:
    if schedule.overlap or not schedule.last_task_id:
        return
    last = tasks.get(tx, schedule.last_task_id)
    if not last.ending:
        raise Overlap(Reason(Code.SCHEDULE_OVERLAP, task=last.id))


def _note(tx: Tx, schedule: Schedule, firing: Firing, task_id: str | None = None, reason: Reason | None = None) -> None:
    """Record how this firing went, in place of any ask that is still open."""
    withdraw(tx, schedule)
    text = str(reason) if reason else None
    schedules.update(tx, schedule, last_at=tx.now, last_firing=firing, last_reason=text, last_cause=reason)
    events.record(tx, task_id, EventKind(f"schedule_{firing}"), schedule=schedule.name, reason=text)
