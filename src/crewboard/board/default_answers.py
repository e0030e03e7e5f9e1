"""Answering a question with its default once its deadline has passed."""

from crewboard.board import comments, events, notices, questions, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.kinds import EventKind, NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason

AUTHOR = "the default"
_TO_WORKER = (
    'Nobody answered in time, so the default was taken: "{}". No person chose it. Go on, and say so in the result.'
)


def give_due(tx: Tx) -> None:
    """Give each overdue question its default."""
    for asked in questions.due(tx):
        task = tasks.get(tx, asked.task_id)
        questions.mark_defaulted(tx, task.id)
        events.record(tx, task.id, EventKind.DEFAULTED, asked.run_id, choice=asked.default_choice)
        # A comment with no run would count as a person's.
        comments.add(tx, task.id, AUTHOR, _TO_WORKER.format(asked.default_choice), asked.run_id)
        notice = Reason(Code.DEFAULT_TAKEN, task=task.id, title=task.title, choice=asked.default_choice)
        notices.announce(tx, task, NoticeKind.DEFAULTED, upward=True, text=str(notice), cause=notice)
        transitions.requeue(tx, task)  # `unblock` is a person's act, and resets the count of runs
