"""Giving a run its verdict."""

from crewboard.access.session import Session
from crewboard.board import run_ending, runs
from crewboard.board.connection import Tx
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.runs import telling


def give(session: Session, tx: Tx, task: Task, verdict: Verdict) -> bool:
    """Give the task's run its verdict, or return False if it has none. A worker's own run ends by its supervisor."""
    run = runs.current(tx, task)
    if not run:
        return False
    is_question = verdict.block_kind is BlockKind.QUESTION  # the news may be its answer
    if (verdict.outcome is Outcome.COMPLETED or is_question) and not verdict.by:
        telling.refuse_if_unseen(session, tx, task, run)
    is_by_hand = not run.worker_pid
    if is_by_hand and not run.verdict and not run_ending.has_files_to_deliver(tx, task, verdict):
        run.verdict = verdict
        run_ending.end(tx, run, task, Verdict(Outcome.RECLAIMED))
    elif run.worker_pid and run.id == session.run_id:
        runs.decide(tx, run, verdict)
    else:
        runs.stop(tx, task, verdict)
    return True
