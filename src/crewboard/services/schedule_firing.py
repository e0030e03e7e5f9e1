"""What a schedule does when its time comes. All of it runs in one transaction, so none of it may run git."""

from crewboard.access import audit
from crewboard.access.actor import Actor
from crewboard.access.session import Session
from crewboard.board import events, notices, schedules, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.board.schedules import Firing, Schedule
from crewboard.domain import cron
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.records import Task
from crewboard.services import schedule_work

_QUIET = 6 * 3600  # a schedule that comes round sooner than this does not tell its chat the same trouble twice running


class Overlap(Conflict):
    pass


def on_time(session: Session, tx: Tx, schedule: Schedule) -> None:
    """Fire, and go on to the first time after now: however many were missed, they make one firing."""
    try:
        schedules.update(tx, schedule, next_at=None)  # one that has no next time stays paused
        schedules.update(tx, schedule, next_at=cron.following(schedule.expression, schedule.zone, tx.now))
        fire(session, tx, schedule)
    except CrewboardError as error:
        firing = Firing.SKIPPED if isinstance(error, Overlap) else Firing.FAILED
        told = schedule.last_reason == str(error) and tx.now - (schedule.last_at or 0) < _QUIET
        _note(tx, schedule, firing, reason=str(error))
        if schedule.chat and not told:
            text = f'The schedule "{schedule.name}" started nothing. {error}'
            notices.post(tx, schedule.chat, "text", None, {"text": text, "schedule": schedule.name})


def fire(session: Session, tx: Tx, schedule: Schedule) -> None:
    if not (schedule.ask and schedule.chat):
        start(session, tx, schedule)
        return
    _refuse_overlap(tx, schedule)
    text = f'{schedule.title}\n\nSay GO to start this ("{schedule.name}"). If you say nothing, nothing starts.'
    _note(tx, schedule, Firing.ASKED)
    actions = [{"words": "GO", "effect": "start it"}]
    notices.post(tx, schedule.chat, "text", None, {"text": text, "schedule": schedule.name, "actions": actions})


def withdraw(tx: Tx, schedule: Schedule) -> None:
    """Take back its ask. If that has not been sent yet, it never is."""
    if schedule.chat and schedule.last_firing is Firing.ASKED:
        schedules.update(tx, schedule, last_firing=Firing.WITHDRAWN)
        for notice in notices.unsent(tx, schedule.chat):
            if notice.content.get("schedule") == schedule.name:
                notices.close(tx, notice)


def start(session: Session, tx: Tx, schedule: Schedule) -> Task:
    _refuse_overlap(tx, schedule)
    actor = Actor.schedule(schedule.name)
    with transitions.tentatively(tx, keep=True):
        task = schedule_work.create(session, tx, schedule.title, schedule.work, actor.name)
    audit.record(tx, actor, "create", task.id)
    if schedule.chat:
        notices.subscribe(tx, task.id, schedule.chat)
    schedules.update(tx, schedule, last_task_id=task.id)
    _note(tx, schedule, Firing.STARTED, task.id)
    return task


def _refuse_overlap(tx: Tx, schedule: Schedule) -> None:
    if not schedule.overlap and schedule.last_task_id and not (last := tasks.get(tx, schedule.last_task_id)).ending:
        raise Overlap(f"Its last card, {last.id}, has not ended. `kanban why {last.id}` says what it waits for.")


def _note(tx: Tx, schedule: Schedule, firing: Firing, task_id: str | None = None, reason: str | None = None) -> None:
    withdraw(tx, schedule)
    schedules.update(tx, schedule, last_at=tx.now, last_firing=firing, last_reason=reason)
    events.record(tx, task_id, f"schedule_{firing}", schedule=schedule.name, reason=reason)
