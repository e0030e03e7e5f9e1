"""Verbs that redo or skip a step."""

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import retries, rework, run_lifecycle
from crewboard.calls.parameters import Sentence, TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain.records import Task
from crewboard.domain.text import one_line, some
from crewboard.rendering import tasks as task_text
from crewboard.services import input_limits
from crewboard.services.hand_edits import share_changes


@verb(permission=Permission.WORK, section=Section.STEER, render=task_text.done("Reopened"), warns_if_unattended=True)
def retry(session: Session, task_id: TaskId, *, fresh: bool = False, downstream: bool = False) -> Task:
    """Run a card again that is blocked, in review or has ended. An agent carries on from where it was.

    A workflow's root reopens its cancelled steps or, if it had finished, all of them. Holds and start times stay.
    A cancelled card gets its cancelled subtasks back. Earlier results stay, and `history` shows them.

    Args:
        task_id: The card.
        fresh: Start over, without the agent's earlier steps.
        downstream: Also redo what was built on it, and refresh its goal's result.
    """
    share_changes(session, [task_id])
    with session.write() as tx:
        task = session.card(tx, task_id)
        by = session.actor_name(tx)
        stale = rework.built_on(tx, task)
        if downstream:
            reopened = rework.redo(tx, task, stale, by, fresh=fresh)
        else:
            reopened = retries.retry(tx, task, by, fresh=fresh)
        if fresh:
            for card in reopened:
                run_lifecycle.start_over(tx, card.id)
    if stale and not downstream:
        remark(f"Now stale: {_named(stale)}. To redo that too: kanban retry {task.id} --downstream")
    return session.fresh([task])[0]


@verb(permission=Permission.WORK, section=Section.STEER, render=task_text.done("Skipped"), warns_if_unattended=True)
def skip(session: Session, task_id: TaskId, *, reason: Sentence | None = None) -> Task:
    """Drop a step. The cards after it go on, and they and the goal's result say that it is missing.

    Args:
        task_id: The card.
        reason: Why, for the record.
    """
    input_limits.text(session.settings, "reason", reason)
    with session.write() as tx:
        task = session.card(tx, task_id)
        stale = rework.built_on(tx, task)
        rework.skip(tx, task, reason, session.actor_name(tx))
    if stale:
        remark(f"Now stale: {_named(stale)}. To redo that: kanban retry {stale[0].id} --downstream")
    return session.fresh([task])[0]


def _named(cards: list[Task]) -> str:
    return some([f"{card.id} ({one_line(card.title, 40)})" for card in cards])
