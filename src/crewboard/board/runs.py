"""Runs: one row for each attempt at a task. A run may write only until it has a verdict."""

import json
from typing import Any

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain import reasons
from crewboard.domain.errors import RunOver
from crewboard.domain.records import Question, Run, Task, Verdict
from crewboard.domain.states import BlockKind, Canceller, Outcome


def _verdict(text: str) -> Verdict:
    fields = json.loads(text)
    if fields.get("cause"):
        fields["cause"] = reasons.from_json(fields["cause"])
    if fields.get("question"):
        fields["question"] = Question(**fields["question"])
    verdict = Verdict(**fields)
    verdict.outcome = Outcome(verdict.outcome)
    verdict.block_kind = verdict.block_kind and BlockKind(verdict.block_kind)
    verdict.canceller = verdict.canceller and Canceller(verdict.canceller)
    return verdict


RUNS = Table("runs", Run, verdict=_verdict)
update = RUNS.update


def open_for(tx: Tx, task: Task, lease: float, **details: Any) -> Run:
    values = {"profile": task.assignee, "status": "running", "lease_seconds": lease, "lease_ends_at": tx.now + lease}
    details |= _id_after_purge(tx)
    return RUNS.insert(tx, task_id=task.id, started_at=tx.now, **(values | details))


def _id_after_purge(tx: Tx) -> dict[str, int]:
    """SQLite would give out a purged run's id again, and so would a copy of the board in either database."""
    last_purged = tx.value("SELECT last_run FROM board")
    if not last_purged:
        return {}
    return {"id": max(last_purged, tx.value("SELECT MAX(id) FROM runs") or 0) + 1}


def get(tx: Tx, run_id: int) -> Run | None:
    return RUNS.first(tx, "WHERE id = ?", run_id)


def current(tx: Tx, task: Task) -> Run | None:
    return get(tx, task.current_run_id) if task.current_run_id else None


def of(tx: Tx, task_id: str) -> list[Run]:
    return RUNS.select(tx, "WHERE task_id = ? ORDER BY id", task_id)


def with_snapshot(tx: Tx, task_id: str) -> list[Run]:
    """Return the task's runs whose files reached the shared store, oldest first."""
    return RUNS.select(tx, "WHERE task_id = ? AND snapshot_bytes IS NOT NULL ORDER BY id", task_id)


def newest(tx: Tx, task_id: str, limit: int) -> list[Run]:
    return RUNS.select(tx, "WHERE task_id = ? ORDER BY id DESC LIMIT ?", task_id, limit)


def last_completed(tx: Tx, task_id: str) -> Run | None:
    return RUNS.first(tx, "WHERE task_id = ? AND outcome = 'completed' ORDER BY id DESC", task_id)


def unchecked(tx: Tx, task_id: str) -> Run | None:
    """Return the task's ended run whose work was finished, but whose check was cut off."""
    return RUNS.first(tx, "WHERE task_id = ? AND ended_at IS NOT NULL AND verdict IS NOT NULL", task_id)


def live(tx: Tx) -> list[Run]:
    return RUNS.select(tx, "WHERE ended_at IS NULL")


def fence(tx: Tx, run_id: int) -> Run:
    run = get(tx, run_id)
    if not run or run.ended_at or run.verdict:
        how = f" ({run.verdict.outcome if run.verdict else run.outcome})" if run else ""
        raise RunOver(f"Run {run_id} is over{how}, so it can change nothing more.")
    return run


def renew(tx: Tx, run: Run) -> None:
    update(tx, run, lease_ends_at=tx.now + run.lease_seconds)


def decide(tx: Tx, run: Run, verdict: Verdict) -> None:
    """Store a verdict. The first stands, except against a person who completes, blocks or cancels the task."""
    if not run.verdict or (verdict.by and verdict.outcome is not Outcome.RECLAIMED):
        update(tx, run, verdict=verdict)


def stop(tx: Tx, task: Task, verdict: Verdict) -> bool:
    """Give the task's run, if it has one, a verdict from outside. The task moves when the run has been ended."""
    if run := current(tx, task):
        decide(tx, run, verdict)
        tx.stopped.append(run)
        tx.changed = True
    return run is not None


def waiting_with_shared_files(tx: Tx, host: str) -> list[str]:
    """Return the tasks that wait for a person, and whose last run was on this host and had its files uploaded."""
    sql = """SELECT tasks.id FROM tasks JOIN runs ON runs.id = (SELECT MAX(id) FROM runs WHERE task_id = tasks.id)
             WHERE tasks.status IN ('blocked', 'review') AND review_id IS NULL
             AND runs.host = ? AND snapshot_bytes IS NOT NULL"""
    return tx.column(sql, host)
