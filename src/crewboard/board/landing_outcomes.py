"""How a wait to land ends, or goes on. Each takes the attempt as it was read, and spares a task that has moved on."""

from dataclasses import replace

from crewboard.board import events, gate, landings, notices, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.board.landings import Landing, Stage
from crewboard.domain.kinds import EventKind, NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Awaiting, BlockKind
from crewboard.domain.text import clip


def _current(tx: Tx, seen: Landing) -> Task | None:
    """Return the task, if this is still its attempt."""
    now = landings.get(tx, seen.task_id)
    if not now or (now.ticket, now.stage) != (seen.ticket, Stage.WAITING):
        return None
    return tasks.get(tx, seen.task_id)


def waiting(tx: Tx, seen: Landing) -> Task | None:
    """Return the task, if this is still its attempt and nothing else holds it."""
    task = _current(tx, seen)
    return task if task and gate.only_waits_to_land(tx, task) else None


def landed(tx: Tx, seen: Landing, base: str, commit: str) -> None:
    """Finish a task whose work is on the base. One that was withdrawn too late only gets the record."""
    task = _current(tx, seen)
    if not task:
        return
    _record_landed(tx, seen, base, commit)
    if task.awaiting is Awaiting.LAND:
        transitions.succeed(tx, task, task.result)


def merged(tx: Tx, task: Task, base: str, commit: str) -> None:
    """Finish a task whose work a person has merged, even if it had been sent back or stopped. It must have no run."""
    _record_landed(tx, landings.get(tx, task.id) or Landing(task.id, task.project or ""), base, commit)
    if not task.ending:
        transitions.succeed(tx, task, task.result)


def _record_landed(tx: Tx, seen: Landing, base: str, commit: str) -> None:
    landings.put(tx, replace(seen, stage=Stage.LANDED, held=None, base=base, landed_as=commit))
    events.record(tx, seen.task_id, EventKind.LANDED, base=base, commit=commit[:12])


def left_on_branch(tx: Tx, seen: Landing) -> None:
    """Finish a task whose project no longer lands work, or that has none for a pull request."""
    if task := waiting(tx, seen):
        landings.forget(tx, task.id)
        transitions.succeed(tx, task, task.result)


def send_back(tx: Tx, seen: Landing, facts: str) -> None:
    """Have the task's worker put right what kept it from landing. After `landing_rounds` times a person is asked."""
    task = waiting(tx, seen)
    if not task:
        return
    asks_person = seen.rounds >= tx.settings.landing_rounds or not task.assignee
    rounds = 0 if asks_person else seen.rounds + 1
    earlier = list(seen.commits.values())
    landings.put(tx, replace(seen, stage=Stage.SENT_BACK, held=None, rounds=rounds, facts=facts, earlier=earlier))
    events.record(tx, task.id, EventKind.SENT_BACK, facts=facts)
    if asks_person:
        reason = Reason(Code.NOT_LANDED, count=seen.rounds + 1, facts=clip(facts, 2000))
        transitions.block(tx, task, BlockKind.OBSTACLE, reason, awaiting=None, result=None)
    else:
        transitions.requeue(tx, task, awaiting=None, result=None)


def hold(tx: Tx, seen: Landing, reason: Reason, seconds: float, held_on: str | None = None) -> None:
    """Keep the task waiting for something that is not its fault, to be tried again in `seconds`. It says so once."""
    task = waiting(tx, seen)
    if not task:
        return
    landings.put(tx, replace(seen, held=reason, held_on=held_on, told=reason.code, look_at=tx.now + seconds))
    if seen.told != reason.code:
        events.record(tx, task.id, EventKind.LANDING_HELD, reason=str(reason))
        notices.announce(tx, task, NoticeKind.PAUSED, upward=True, text=str(reason), cause=reason)
