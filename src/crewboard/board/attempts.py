"""The one way a run starts, and the one way it ends."""

from dataclasses import replace
from typing import NamedTuple

from crewboard.board import allowances, events, files, flow, outages, requests, runs, tasks, transcripts, trees
from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import FAILURES, HANDED_ON, Awaiting, BlockKind, Move, Outcome, Status
from crewboard.domain.text import clip, count

_LONGEST_BACKOFF = 900
_FINISHED = (Outcome.COMPLETED, Outcome.REVIEW)


class Worker(NamedTuple):
    host: str
    pid: int
    born: float


def claim(tx: Tx, task: Task, workspace: str, lease: float, worker: Worker | None) -> Run:
    """The worker's process exists before its claim, so no run is ever on record without it."""
    flow.check(task, Move.CLAIM)
    details: dict[str, object] = {}
    if worker:
        deadline = tx.now + (task.max_runtime_seconds or tx.settings.run_seconds)
        details = {"host": worker.host, "worker_pid": worker.pid, "worker_born": worker.born, "deadline_at": deadline}
    run = runs.open_for(tx, task, lease, **details)
    changes: dict[str, object] = {
        "started_at": task.started_at or tx.now,
        "attempts": task.attempts + 1,
        "workspace_path": workspace,
    }
    first = task.started_at is None
    changes["priority"] = 0 if task.priority == tasks.FIRST else task.priority
    flow.move(tx, task, Move.CLAIM, {"profile": task.assignee}, current_run_id=run.id, **changes)
    if worker:
        events.record(tx, task.id, "spawned", run.id, pid=worker.pid, host=worker.host)
    if not first and not transcripts.resumable(tx, task):
        start_over(tx, task.id)
    return run


def start_over(tx: Tx, task_id: str) -> None:
    transcripts.clear(tx, task_id)
    flow.drop_held(tx, task_id, f"{task_id} started over")


def close(tx: Tx, run: Run, verdict: Verdict) -> None:
    status = "done" if verdict.outcome is Outcome.COMPLETED else verdict.outcome
    report = {"summary": verdict.summary, "error": verdict.error, "metadata": verdict.metadata}
    runs.update(tx, run, status=status, outcome=verdict.outcome, ended_at=tx.now, verdict=None, **report)


def needs_check(task: Task, verdict: Verdict) -> bool:
    return bool(task.verify) and verdict.outcome in _FINISHED and not (verdict.by or verdict.checked)


def checks_later(tx: Tx, task: Task, verdict: Verdict) -> bool:
    """The check must see what the subtasks make, so the card runs again after them."""
    return needs_check(task, verdict) and bool(trees.unfinished(tx, task.id, 1))


def _earned(tx: Tx, task: Task, verdict: Verdict, otherwise: Verdict) -> Verdict:
    """Whoever closes the run, work is not finished without its check, nor a review without its decision."""
    if checks_later(tx, task, verdict):
        return replace(verdict, outcome=Outcome.WAITING)
    if needs_check(task, verdict):
        outcome = Outcome.FAILED if otherwise.outcome in _FINISHED else otherwise.outcome
        error = f"The run ended before its check had passed. {otherwise.error or ''}".strip()
        return replace(otherwise, outcome=outcome, summary=verdict.summary, error=error)
    if task.review_of and verdict.outcome in _FINISHED and verdict.approves is None and not verdict.by:
        error = "The reviewer gave no decision. A review ends with approve or request-changes."
        return Verdict(Outcome.FAILED, verdict.summary, error)
    return verdict


def _delivered(tx: Tx, run: Run, verdict: Verdict) -> Verdict:
    """Where hosts share files, work is not finished until its files are in the store: its host may be gone."""
    shared = run.snapshot_bytes is not None or not (tx.settings.files_url and run.worker_pid)
    if shared or verdict.by or verdict.outcome not in HANDED_ON:
        return verdict
    files.drop_artifacts(tx, run)
    return Verdict(Outcome.RECLAIMED, verdict.summary, f"The run's files on {run.host} did not reach the file store.")


def finish(tx: Tx, run_id: int, otherwise: Verdict, snapshot_bytes: int | None = None) -> None:
    """End the run by its stored verdict, or `otherwise`. Its processes must be gone. A second call does nothing."""
    run = runs.get(tx, run_id)
    if not run or run.ended_at:
        return
    if snapshot_bytes is not None:
        runs.update(tx, run, snapshot_bytes=snapshot_bytes)
    end(tx, run, tasks.get(tx, run.task_id), otherwise)


def end(tx: Tx, run: Run, task: Task, otherwise: Verdict) -> None:
    verdict = _delivered(tx, run, _earned(tx, task, run.verdict or otherwise, otherwise))
    requests.count_unanswered(tx, run)
    close(tx, run, verdict)
    (files.drop_artifacts if verdict.outcome in FAILURES else files.keep_artifacts)(tx, run)
    outages.return_probe(tx, run.id)
    reason = verdict.summary or verdict.error or ""
    match verdict.outcome:
        case Outcome.COMPLETED if verdict.approves is not None:
            flow.decide(tx, task, run.id, verdict.summary, approves=verdict.approves)
        case Outcome.COMPLETED:
            flow.complete(tx, task, verdict.result or verdict.summary, verdict.by)
        case Outcome.BLOCKED:
            flow.block(tx, task, verdict.block_kind or BlockKind.QUESTION, reason, verdict.by, failures=0)
        case Outcome.WAITING:
            flow.release(tx, task.id)
            flow.requeue(tx, task, awaiting=Awaiting.RERUN, failures=0)
        case Outcome.REVIEW:
            changes = {"result": verdict.summary, "review_note": verdict.error, "failures": 0}
            flow.move(tx, task, Move.SUBMIT, {"summary": verdict.summary}, **changes)
        case Outcome.CANCELLED:
            flow.abandon(tx, task, verdict.summary, verdict.by)
        case Outcome.LIMITED:
            _stop_at_limit(tx, task, verdict.block_kind or BlockKind.LIMIT, reason)
        case outcome:
            reason = verdict.error or reason
            events.record(tx, task.id, outcome, run.id, error=reason, by=verdict.by)
            if outcome in FAILURES:
                _fail(tx, task, reason, backs_off=outcome is not Outcome.CHECK_FAILED)
            else:
                allowances.pause_if_day_spent(tx, task)  # a lowered limit is reached with no request
                free = outcome is Outcome.RATE_LIMITED and outages.only_met(tx, run)
                flow.requeue(tx, task, attempts=0 if verdict.by else max(task.attempts - free, 0))


def _fail(tx: Tx, task: Task, error: str, *, backs_off: bool) -> None:
    failures = task.failures + 1
    if failures >= (task.max_retries or tx.settings.max_failures):
        reason = f"Gave up after {count(failures, 'failure')} in a row. The last: {clip(error, 2000)}"
        if task.review_of:  # what a person is then asked for is the decision itself
            flow.abandon(tx, task, reason, None)
        else:
            flow.block(tx, task, BlockKind.GAVE_UP, reason, failures=failures)
        return
    delay = min(tx.settings.backoff_seconds * 2 ** min(failures - 2, 20), _LONGEST_BACKOFF)
    flow.requeue(tx, task, failures=failures, start_at=tx.now + delay if backs_off and failures > 1 else None)


def _stop_at_limit(tx: Tx, task: Task, kind: BlockKind, reason: str) -> None:
    """A tree's limit blocks its root, which holds the rest: one question for a person, however wide the tree."""
    reason = f"{reason} Unblock to grant it afresh."
    root = tasks.get(tx, task.tree)
    if kind is BlockKind.TREE_LIMIT and root.status is Status.TODO:
        flow.block(tx, root, kind, reason)
    if kind is BlockKind.TREE_LIMIT and root.block_kind is kind:
        flow.requeue(tx, task)
    else:
        flow.block(tx, task, kind, reason)
