"""The two decisions on finished work, and who may be asked for them."""

from crewboard.board import comments, events, flow, reopening, reviews, tasks
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict, Forbidden
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Outcome, Status
from crewboard.ops import limits, verdicts
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, verb


@verb(access=Access.WORKER, ends_run=True)
def approve(session: Session, task_id: str | None = None, *, note: str | None = None) -> Task:
    """Accept the work of a card in review. The cards that depend on it can then start.

    Args:
        task_id: The card. Its reviewer may leave this out.
        note: What was checked, for the record.
    """
    limits.text(session.settings, "note", note)
    return _decide(session, task_id, note, approves=True)


@verb(access=Access.WORKER, ends_run=True)
def request_changes(session: Session, task_id: str, feedback: str) -> Task:
    """Send a card in review back to its worker.

    Args:
        task_id: The card.
        feedback: What is wrong, and what would put it right.
    """
    limits.text(session.settings, "feedback", limits.required("feedback", feedback))
    return _decide(session, task_id, feedback, approves=False)


def _decide(session: Session, typed: str | None, words: str | None, *, approves: bool) -> Task:
    """A reviewer's decision is its run's verdict, so it takes effect when the run has ended."""
    with session.write() as tx:
        task, by = _in_review(session, tx, typed), session.actor(tx)
        if own := session.own_card(tx):
            verdicts.give(session, tx, own, Verdict(Outcome.COMPLETED, words, approves=approves))
            return task
        if words:
            comments.add(tx, task.id, by, words, None)
        events.record(tx, task.id, "approved" if approves else "changes_requested", by=by)
        if approves:
            flow.complete(tx, task, task.result, by)
        else:
            reopening.retry(tx, task, by)
    return session.fresh([task])[0]


def _in_review(session: Session, tx: Tx, typed: str | None) -> Task:
    task = session.card(tx, typed)
    if task.review_of:
        task = tasks.get(tx, task.review_of)
    if (own := session.own_card(tx)) and not (reviews.subject(tx, own) and own.review_of == task.id):
        raise Forbidden(f"Only a person, or the run that was started to review {task.id}, may decide on it.")
    if task.status is not Status.REVIEW:
        raise Conflict(f"{task.id} is {task.status}, not in review. `kanban show {task.id}` has its history.")
    return task
