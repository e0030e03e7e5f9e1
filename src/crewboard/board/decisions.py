"""What follows from a reviewer's decision."""

from crewboard.board import comments, reviews, shown_work, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.text import clip


def decide(tx: Tx, card: Task, run_id: int, words: str | None, *, approves: bool) -> None:
    """Finish a reviewer's task, and act on its decision."""
    said = ": ".join(filter(None, ["Approved" if approves else "Changes requested", words]))
    transitions.succeed(tx, card, said)
    task = reviews.subject(tx, card)
    if not task:
        return
    by = card.assignee or ""
    comments.add(tx, task.id, by, said, run_id)
    if approves:
        shown_work.record_approval(tx, task, by, card.id, run_id)
        transitions.complete(tx, task, task.result, by)
        return
    shown_work.record_send_back(tx, task, by, card.id, run_id)
    tasks.update(tx, task, review_rounds=task.review_rounds + 1)
    if task.review_rounds < (task.goal_max_turns or tx.settings.review_rounds):
        transitions.requeue(tx, task, result=None)
    else:
        reason = Reason(Code.REVIEW_ROUNDS, reviewer=by, round=task.review_rounds, comments=clip(words or "", 2000))
        reviews.hand_to_person(tx, task, reason)
