"""The one way a run starts, and the one way it ends."""

from dataclasses import replace
from typing import NamedTuple

from crewboard.board import (
    budgets,
    events,
    files,
    outages,
    requests,
    runs,
    shortages,
    task_trees,
    tasks,
    transcripts,
    transitions,
)
from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import FAILURES, HANDED_ON, Awaiting, BlockKind, Move, Outcome, Status, TaskKind
from crewboard.domain.text import clip, count

_LONGEST_BACKOFF = 900
_FINISHED = (Outcome.COMPLETED, Outcome.REVIEW)


class Worker(NamedTuple):
    host: str
    pid: int
    born: float


def claim(tx: Tx, task: Task, workspace: str, lease: float, worker: Worker | None) -> Run:
    """The worker's process exists before its claim, so no run is ever on record without it."""
    transitions.check(task, Move.CLAIM)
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
    transitions.move(tx, task, Move.CLAIM, {"profile": task.assignee}, current_run_id=run.id, **changes)
    if worker:
        events.record(tx, task.id, "spawned", run.id, pid=worker.pid, host=worker.host)
    if not first and not _only_check_is_left(tx, task, run) and not transcripts.resumable(tx, task):
        start_over(tx, task.id)
    return run


def _only_check_is_left(tx: Tx, task: Task, run: Run) -> bool:
    """Whether an earlier run's finished work still stands. It does not once anyone has said or changed anything."""
    earlier = runs.unchecked(tx, task.id) if task.verify else None
    if not earlier:
        return False
    since = [event for event in events.of(tx, task.id) if event.created_at >= earlier.started_at]
    is_changed = any(not event.run_id and event.kind != Move.PROMOTE for event in since)
    if is_changed or not run.worker_pid or run.profile != earlier.profile:
        runs.update(tx, earlier, verdict=None)
        return False
    return True


def take_over_check(tx: Tx, run: Run) -> bool:
    """Give the run the verdict and artifacts of the earlier one whose check was cut off. False if there is none."""
    earlier = runs.unchecked(tx, run.task_id)
    if not earlier:
        return False
    runs.update(tx, run, verdict=earlier.verdict, step="Checking the work of the run before")
    runs.update(tx, earlier, verdict=None)
    files.move_artifacts(tx, earlier, run)
    return True


def start_over(tx: Tx, task_id: str) -> None:
    transcripts.clear(tx, task_id)
    if earlier := runs.unchecked(tx, task_id):
        runs.update(tx, earlier, verdict=None)
    transitions.drop_held(tx, task_id, f"{task_id} started over")


def close(tx: Tx, run: Run, verdict: Verdict) -> None:
    status = "done" if verdict.outcome is Outcome.COMPLETED else verdict.outcome
    report = {"summary": verdict.summary, "error": verdict.error, "metadata": verdict.metadata}
    runs.update(tx, run, status=status, outcome=verdict.outcome, ended_at=tx.now, verdict=None, **report)


def needs_check(task: Task, verdict: Verdict) -> bool:
    return bool(task.verify) and verdict.outcome in _FINISHED and not (verdict.by or verdict.checked)


def checks_later(tx: Tx, task: Task, verdict: Verdict) -> bool:
    """The check must see what the subtasks make, so the card runs again after them."""
    return needs_check(task, verdict) and bool(task_trees.unfinished(tx, task.id, 1))


def needs_save(task: Task, verdict: Verdict) -> bool:
    return bool(task.repository) and verdict.outcome in HANDED_ON and not verdict.saved


def _needs_upload(tx: Tx, run: Run, verdict: Verdict) -> bool:
    is_shared = bool(tx.settings.files_url and run.worker_pid)
    return is_shared and verdict.outcome in HANDED_ON and run.snapshot_bytes is None


def has_files_to_deliver(tx: Tx, task: Task, verdict: Verdict) -> bool:
    """Whether a run that was claimed by hand has work to save or upload, which no transaction may wait for."""
    return verdict.outcome in HANDED_ON and bool(task.repository or tx.settings.files_url)


def held_back(verdict: Verdict, trouble: str) -> Verdict:
    """What takes the place of a verdict whose work cannot be handed on."""
    advice = "Complete it again" if verdict.by else "Continue"
    reason = f"{trouble}\n{advice} once that is fixed."
    if verdict.summary or verdict.result:
        reason += f"\n\nThe summary: {clip(verdict.summary or verdict.result or '', 4000)}"
    return Verdict(Outcome.BLOCKED, reason, metadata=verdict.metadata, block_kind=BlockKind.OBSTACLE)


def _missed_step(tx: Tx, run: Run, task: Task, verdict: Verdict) -> str | None:
    """Return what is still to do before the work may be handed on, or None."""
    if _needs_upload(tx, run, verdict):
        return f"The run's files on {run.host} did not reach the file store."
    if needs_check(task, verdict):
        return "The run ended before its check had passed."
    if needs_save(task, verdict):
        return f"The run ended before its work was saved to {task.branch_name}."
    return None


def _final_verdict(tx: Tx, run: Run, task: Task, otherwise: Verdict) -> Verdict:
    """Whoever closes the run, no work is handed on that missed a step, and no review ends without a decision."""
    verdict = run.verdict or otherwise
    if checks_later(tx, task, verdict):
        verdict = replace(verdict, outcome=Outcome.WAITING)
    if task.kind is TaskKind.REVIEW and verdict.outcome in _FINISHED and verdict.approves is None and not verdict.by:
        error = "The reviewer gave no decision. A review ends with approve or request-changes."
        return Verdict(Outcome.FAILED, verdict.summary, error)
    missed = _missed_step(tx, run, task, verdict)
    if not missed:
        return verdict
    if verdict.by:
        return held_back(verdict, missed)
    return Verdict(Outcome.RECLAIMED, verdict.summary, f"{missed} {otherwise.error or ''}".strip(), by=otherwise.by)


def finish(tx: Tx, run_id: int, otherwise: Verdict) -> None:
    """End the run by its stored verdict, or `otherwise`. Its processes must be gone. A second call does nothing."""
    run = runs.get(tx, run_id)
    if run and not run.ended_at:
        end(tx, run, tasks.get(tx, run.task_id), otherwise)


def finish_by_hand(tx: Tx, run_id: int) -> None:
    """End a stopped run that was claimed by hand, unless it has files to deliver first."""
    run = runs.get(tx, run_id)
    if run and run.verdict and not has_files_to_deliver(tx, tasks.get(tx, run.task_id), run.verdict):
        finish(tx, run_id, Verdict(Outcome.RECLAIMED))


def end(tx: Tx, run: Run, task: Task, otherwise: Verdict) -> None:
    claimed = run.verdict or otherwise
    verdict = shortages.excused(tx, run, _final_verdict(tx, run, task, otherwise))
    requests.count_unanswered(tx, run)
    close(tx, run, verdict)
    is_lost = _needs_upload(tx, run, claimed) and not claimed.by  # a person's files are uploaded at once
    if is_lost or verdict.outcome in FAILURES:
        files.drop_artifacts(tx, run)
    elif verdict.outcome is Outcome.RECLAIMED and needs_check(task, claimed) and not verdict.by:
        runs.update(tx, run, verdict=replace(claimed, saved=False))
    else:
        files.keep_artifacts(tx, run)
    outages.return_probe(tx, run.id)
    reason = verdict.summary or verdict.error or ""
    match verdict.outcome:
        case Outcome.COMPLETED if verdict.approves is not None:
            transitions.decide(tx, task, run.id, verdict.summary, approves=verdict.approves)
        case Outcome.COMPLETED:
            transitions.complete(tx, task, verdict.result or verdict.summary, verdict.by)
        case Outcome.BLOCKED:
            transitions.block(tx, task, verdict.block_kind or BlockKind.QUESTION, reason, verdict.by, failures=0)
        case Outcome.WAITING:
            transitions.release(tx, task.id)
            transitions.requeue(tx, task, awaiting=Awaiting.RERUN, failures=0)
        case Outcome.REVIEW:
            changes = {"result": verdict.summary, "review_note": verdict.error, "failures": 0}
            transitions.move(tx, task, Move.SUBMIT, {"summary": verdict.summary}, **changes)
        case Outcome.CANCELLED:
            transitions.abandon(tx, task, verdict.summary, verdict.by)
        case Outcome.LIMITED:
            _stop_at_limit(tx, task, verdict.block_kind or BlockKind.LIMIT, reason)
        case outcome:
            reason = verdict.error or reason
            events.record(tx, task.id, outcome, run.id, error=reason, by=verdict.by)
            if outcome in FAILURES:
                _fail(tx, task, reason, backs_off=outcome is not Outcome.CHECK_FAILED)
            elif outcome is Outcome.RECLAIMED and not verdict.by and shortages.is_shortage(reason, tx.settings):
                transitions.requeue(tx, task, start_at=shortages.retry_at(tx, task.id))
            else:
                budgets.pause_if_day_spent(tx, task)  # a lowered limit is reached with no request
                free = outcome is Outcome.RATE_LIMITED and outages.only_met(tx, run)
                transitions.requeue(tx, task, attempts=0 if verdict.by else max(task.attempts - free, 0))


def _fail(tx: Tx, task: Task, error: str, *, backs_off: bool) -> None:
    failures = task.failures + 1
    if failures >= (task.max_retries or tx.settings.max_failures):
        reason = f"Gave up after {count(failures, 'failure')} in a row. The last: {clip(error, 2000)}"
        if task.kind is TaskKind.REVIEW:  # what a person is then asked for is the decision itself
            transitions.abandon(tx, task, reason, None)
        else:
            transitions.block(tx, task, BlockKind.GAVE_UP, reason, failures=failures)
        return
    delay = min(tx.settings.backoff_seconds * 2 ** min(failures - 2, 20), _LONGEST_BACKOFF)
    transitions.requeue(tx, task, failures=failures, start_at=tx.now + delay if backs_off and failures > 1 else None)


def _stop_at_limit(tx: Tx, task: Task, kind: BlockKind, reason: str) -> None:
    """A tree's limit blocks its root, which holds the rest: one question for a person, however wide the tree."""
    reason = f"{reason} Continue to grant it afresh."
    root = tasks.get(tx, task.tree)
    if kind is BlockKind.TREE_LIMIT and root.status is Status.TODO:
        transitions.block(tx, root, kind, reason)
    if kind is BlockKind.TREE_LIMIT and root.block_kind is kind:
        transitions.requeue(tx, task)
    else:
        transitions.block(tx, task, kind, reason)
