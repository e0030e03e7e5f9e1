"""The one way a run ends: its verdict takes effect, and its task moves."""

from dataclasses import replace

from crewboard.board import (
    budgets,
    events,
    files,
    machine_failures,
    model_requests,
    news,
    outages,
    questions,
    reviews,
    runs,
    task_trees,
    tasks,
    transitions,
)
from crewboard.board.connection import Tx
from crewboard.domain import reasons
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import (
    FAILURES,
    HANDED_ON,
    Awaiting,
    BlockKind,
    Canceller,
    Move,
    Outcome,
    Status,
    TaskKind,
    WorkspaceKind,
)
from crewboard.domain.text import clip

_LONGEST_BACKOFF = 900
_FINISHED = (Outcome.COMPLETED, Outcome.REVIEW)


def close(tx: Tx, run: Run, verdict: Verdict) -> None:
    status = "done" if verdict.outcome is Outcome.COMPLETED else verdict.outcome
    report = {
        "summary": verdict.summary,
        "error": verdict.error,
        "metadata": verdict.metadata,
        "checked": verdict.checked,
    }
    runs.update(tx, run, status=status, outcome=verdict.outcome, ended_at=tx.now, verdict=None, **report)


def needs_check(task: Task, verdict: Verdict) -> bool:
    return bool(task.verify) and verdict.outcome in _FINISHED and not (verdict.by or verdict.checked)


def checks_later(tx: Tx, task: Task, verdict: Verdict) -> bool:
    """Return whether the task must run again after its subtasks, so that its check sees what they make."""
    return needs_check(task, verdict) and bool(task_trees.unfinished(tx, task.id, 1))


def needs_save(task: Task, verdict: Verdict) -> bool:
    return bool(task.repository) and verdict.outcome in HANDED_ON and not verdict.saved


def _needs_upload(tx: Tx, run: Run, verdict: Verdict) -> bool:
    is_shared = bool(tx.settings.files_url and run.worker_pid)
    return is_shared and verdict.outcome in HANDED_ON and run.snapshot_bytes is None


def has_files_to_deliver(tx: Tx, task: Task, verdict: Verdict) -> bool:
    """Return whether a run that was claimed by hand has files to compare, save or upload, outside a transaction."""
    if task.workspace_kind is WorkspaceKind.DIR:
        return True
    return verdict.outcome in HANDED_ON and bool(task.repository or tx.settings.files_url)


def held_back(verdict: Verdict, trouble: Reason | str) -> Verdict:
    """Return what takes the place of a verdict whose work cannot be handed on."""
    reason = Reason(Code.HELD_BACK_FROM_PERSON if verdict.by else Code.HELD_BACK, reason=trouble)
    if summary := verdict.summary or verdict.result:
        reason = Reason(Code.WITH_SUMMARY, reason=reason, summary=clip(summary, 4000))
    return replace(Verdict.because(Outcome.BLOCKED, reason, BlockKind.OBSTACLE), metadata=verdict.metadata)


def _missed_step(tx: Tx, run: Run, task: Task, verdict: Verdict) -> Reason | None:
    """Return what is still to do before the work may be handed on, or None."""
    if _needs_upload(tx, run, verdict):
        return Reason(Code.NOT_UPLOADED, host=run.host)
    if needs_check(task, verdict):
        return Reason(Code.NOT_CHECKED)
    if needs_save(task, verdict):
        return Reason(Code.NOT_SAVED, branch=task.branch_name)
    return None


def _final_verdict(tx: Tx, run: Run, task: Task, otherwise: Verdict) -> Verdict:
    """Return the verdict that takes effect. No work is handed on that missed a step, and no review ends undecided."""
    verdict = run.verdict or otherwise
    if checks_later(tx, task, verdict):
        verdict = replace(verdict, outcome=Outcome.WAITING)
    if task.kind is TaskKind.REVIEW and verdict.outcome in _FINISHED and verdict.approves is None and not verdict.by:
        error = "The reviewer gave no decision. A review ends with approve or request-changes."
        return Verdict(Outcome.FAILED, verdict.summary, error)
    missed = _missed_step(tx, run, task, verdict)
    if not missed:
        return _unless_overtaken(tx, run, task, verdict)
    if verdict.by:
        return held_back(verdict, missed)
    return Verdict(Outcome.RECLAIMED, verdict.summary, f"{missed} {otherwise.error or ''}".strip(), by=otherwise.by)


def _unless_overtaken(tx: Tx, run: Run, task: Task, verdict: Verdict) -> Verdict:
    """Send the task round again if its agent finished without news that came too late for its verdict."""
    if verdict.outcome in _FINISHED and not verdict.by and news.worth_a_run(tx, task) and news.is_heard_by(tx, run):
        return Verdict(Outcome.RECLAIMED, verdict.summary, str(Reason(Code.UNSEEN_NEWS)))
    return verdict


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
    verdict = machine_failures.excused(tx, run, _final_verdict(tx, run, task, otherwise))
    model_requests.count_unanswered(tx, run)
    close(tx, run, verdict)
    is_lost = _needs_upload(tx, run, claimed) and not claimed.by  # a person's files are uploaded at once
    if is_lost or verdict.outcome in FAILURES:
        files.drop_artifacts(tx, run)
    elif verdict.outcome is Outcome.RECLAIMED and needs_check(task, claimed) and not verdict.by:
        runs.update(tx, run, verdict=replace(claimed, saved=False))
    else:
        files.keep_artifacts(tx, run)
    outages.return_probe(tx, run.id)
    _move_task(tx, run, task, verdict)


def _move_task(tx: Tx, run: Run, task: Task, verdict: Verdict) -> None:
    """Move the task as the verdict of its ended run says."""
    reason = verdict.cause or reasons.words(verdict.summary or verdict.error or "")
    match verdict.outcome:
        case Outcome.COMPLETED if verdict.approves is not None:
            from crewboard.board import decisions

            decisions.decide(tx, task, run.id, verdict.summary, approves=verdict.approves)
        case Outcome.COMPLETED:
            transitions.complete(tx, task, verdict.result or verdict.summary, verdict.by)
        case Outcome.BLOCKED:
            if verdict.question:
                questions.ask(tx, task.id, run.id, verdict.question)
            transitions.block(tx, task, verdict.block_kind or BlockKind.QUESTION, reason, verdict.by, failures=0)
        case Outcome.WAITING:
            transitions.release(tx, task.id)
            transitions.requeue(tx, task, awaiting=Awaiting.RERUN, failures=0)
        case Outcome.REVIEW:
            doubt = reasons.words(verdict.error) if verdict.error else None
            changes = {"result": verdict.summary, "failures": 0, **reviews.note(verdict.cause or doubt)}
            transitions.move(tx, task, Move.SUBMIT, {"summary": verdict.summary}, **changes)
        case Outcome.CANCELLED:
            canceller = verdict.canceller or Canceller.CALLER
            why = transitions.Cancellation(reason if verdict.summary else None, verdict.by, canceller)
            transitions.abandon(tx, task, why)
        case Outcome.LIMITED:
            _stop_at_limit(tx, task, verdict.block_kind or BlockKind.LIMIT, reason)
        case _:
            _try_again(tx, run, task, verdict)


def _try_again(tx: Tx, run: Run, task: Task, verdict: Verdict) -> None:
    """Queue the task after a run that failed or was cut short, or give up on it."""
    outcome = verdict.outcome
    error = verdict.error or verdict.summary or ""
    events.record(tx, task.id, EventKind(outcome), run.id, error=error, by=verdict.by)
    if outcome in FAILURES:
        _fail(tx, task, error, backs_off=outcome is not Outcome.CHECK_FAILED)
    elif outcome is Outcome.RECLAIMED and verdict.shortage and not verdict.by:
        transitions.requeue(tx, task, start_at=machine_failures.retry_at(tx, task.id))
    else:
        budgets.pause_if_day_spent(tx, task)  # a lowered limit is reached with no request
        attempts = task.attempts
        if verdict.by:
            attempts = 0
        elif outcome is Outcome.RATE_LIMITED and outages.only_met(tx, run):
            attempts = max(attempts - 1, 0)
        transitions.requeue(tx, task, attempts=attempts)


def _fail(tx: Tx, task: Task, error: str, *, backs_off: bool) -> None:
    failures = task.failures + 1
    if failures >= (task.max_retries or tx.settings.max_failures):
        reason = Reason(Code.GAVE_UP, count=failures, error=clip(error, 2000))
        if task.kind is TaskKind.REVIEW:  # what a person is then asked for is the decision itself
            transitions.abandon(tx, task, transitions.Cancellation(reason))
        else:
            transitions.block(tx, task, BlockKind.GAVE_UP, reason, failures=failures)
        return
    delay = min(tx.settings.backoff_seconds * 2 ** min(failures - 2, 20), _LONGEST_BACKOFF)
    transitions.requeue(tx, task, failures=failures, start_at=tx.now + delay if backs_off and failures > 1 else None)


def _stop_at_limit(tx: Tx, task: Task, kind: BlockKind, limit: Reason) -> None:
    """Block the task at a limit. A tree's limit blocks its root, so a person gets one question for the whole tree."""
    reason = Reason(Code.AT_LIMIT, limit=limit)
    root = tasks.get(tx, task.tree)
    if kind is BlockKind.TREE_LIMIT and root.status is Status.TODO:
        transitions.block(tx, root, kind, reason)
    if kind is BlockKind.TREE_LIMIT and root.block_kind is kind:
        transitions.requeue(tx, task)
    else:
        transitions.block(tx, task, kind, reason)
