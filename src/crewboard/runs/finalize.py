"""The one way a run is finished: end its processes, check, save, upload, close.

The supervisor takes a run through these steps. If it is stopped or dies, whoever notices carries on from the first step
that the run does not record as done. `run_ending.end` refuses to hand on work that missed a step.
"""

import fcntl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import run_ending, runs, tasks
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import HANDED_ON, Outcome, WorkspaceKind
from crewboard.domain.text import cleaned, clip
from crewboard.processes import process_trees
from crewboard.services import shared_files, worktree_saves
from crewboard.workspaces import folders, temporary
from crewboard.workspaces.git import worktrees

Step = Callable[[Session, Task, Run, Verdict], Verdict]  # returns the verdict as it stands after the step


class Supervisor(NamedTuple):
    """What only a run's own process can do."""

    check: Step  # it has the environment that the check runs in
    stop_sending: Callable[[], None]  # its partial logs, which must not land on top of the whole one


def stop(session: Session, ending: Sequence[Run], otherwise: Verdict, *, grace: bool = True) -> None:
    """Finish runs from outside: end all their processes, and then take each through the steps that are left."""
    supervised = [run for run in ending if run.worker_pid and session.is_local(run)]
    processes = [
        process_trees.Tree(run.worker_pid or 0, run.worker_born or 0, session.marks(run.id)) for run in supervised
    ]
    seconds = session.settings.grace_seconds + 0.5 if grace else 0  # a supervisor gives its own children one period
    if processes and not process_trees.end(processes, seconds):
        raise StorageError("A worker's process cannot be killed. Its card stays running until the process is gone.")
    errors = []
    for run in ending:
        try:
            finish(session, run.id, otherwise)
        except StorageError as error:  # the run stays as it is, for the dispatcher to finish
            errors.append(error)
    if errors:
        raise errors[0]


def finish(session: Session, run_id: int, otherwise: Verdict, supervisor: Supervisor | None = None) -> None:
    """Finish a run whose processes are gone, by its stored verdict or else by `otherwise`.

    After a StorageError it can be called again.
    """
    otherwise = _storable(session, otherwise)
    with session.read() as tx:
        run = runs.get(tx, run_id)
        if not run or run.ended_at:
            return
        task = tasks.get(tx, run.task_id)
    if not _has_steps(session, task, run) or not _is_here(session, run, task):
        temporary.remove(session.home, session.board, run_id)
        with session.unfenced() as tx:
            run_ending.finish(tx, run_id, otherwise)
        return
    with _finishing_lock(session, run_id):
        _end_loan(session, run)
        if not run.verdict and otherwise.outcome in HANDED_ON:  # a program's exit 0 is known only to this process
            _store_verdict(session, run_id, None, otherwise)
        if supervisor:
            _take_step(session, run_id, otherwise, partial(_check, supervisor.check))
            supervisor.stop_sending()
        temporary.remove(session.home, session.board, run_id)
        closed = False
        while not closed:
            for step in _DELIVERY:
                _take_step(session, run_id, otherwise, step)
            closed = _close(session, run_id, otherwise)


def _end_loan(session: Session, run: Run) -> None:
    """Take back what the run lent a coding agent."""
    if _has_loan(session, run):
        from crewboard.services.coding_agents import loans

        with suppress(OSError):  # its folders are gone
            loans.end(session, run)


def _has_loan(session: Session, run: Run) -> bool:
    return temporary.loan(session.home, session.board, run.id).exists()


def _has_steps(session: Session, task: Task, run: Run) -> bool:
    """Return whether there is more to do than to close the run. A plain task is spared the lock and the reads."""
    shared = session.settings.files_url or session.in_fleet
    return bool(task.verify or shared or task.workspace_kind is not WorkspaceKind.SCRATCH or _has_loan(session, run))


def _is_here(session: Session, run: Run, task: Task) -> bool:
    """Return whether this host has the run's files. A run claimed by hand records no host, but its task may."""
    return not session.in_fleet or (run.host or task.host) in (None, session.home.host)


@contextmanager
def _finishing_lock(session: Session, run_id: int) -> Iterator[None]:
    """Let one process at a time finish the run. A second would save a workspace that the next run has opened."""
    path = session.home.live / "finishing" / f"{session.board}-{run_id}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = path.open("w")
    except OSError as error:
        raise StorageError(f"Run {run_id} cannot be finished: {error}") from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        path.unlink(missing_ok=True)


def _take_step(session: Session, run_id: int, otherwise: Verdict, step: Step) -> None:
    """Take one step, and store the verdict that it gives."""
    with session.read() as tx:
        run = runs.get(tx, run_id)
        if not run or run.ended_at:
            return
        task = tasks.get(tx, run.task_id)
    before = run.verdict or otherwise
    after = step(session, task, run, before)
    if after != before:
        _store_verdict(session, run_id, run.verdict, _masked(session, after))


def _store_verdict(session: Session, run_id: int, expected: Verdict | None, verdict: Verdict) -> None:
    """Replace the run's verdict, unless a person has given another meanwhile."""
    with session.unfenced() as tx:
        run = runs.get(tx, run_id)
        if run and not run.ended_at and run.verdict == expected:
            runs.update(tx, run, verdict=verdict)


def _check(check: Step, session: Session, task: Task, run: Run, verdict: Verdict) -> Verdict:
    if not run_ending.needs_check(task, verdict):
        return verdict
    with session.read() as tx:
        if run_ending.checks_later(tx, task, verdict):
            return verdict
    judged = check(session, task, run, verdict)
    if not process_trees.end_own(session.marks(run.id), session.settings.grace_seconds):
        raise StorageError("A process of the check cannot be killed.")
    return judged


def _note_changes(session: Session, task: Task, run: Run, verdict: Verdict) -> Verdict:
    """Record what the run changed in a person's folder."""
    if task.workspace_kind is WorkspaceKind.DIR:
        from crewboard.services import undo_snapshots

        undo_snapshots.record_changes(session, run)
    return verdict


def _save(session: Session, task: Task, run: Run, verdict: Verdict) -> Verdict:
    """Commit a worktree whose work is handed on."""
    if not run_ending.needs_save(task, verdict):
        return verdict
    with session.read() as tx:
        will_wait = run_ending.checks_later(tx, task, verdict) or verdict.outcome is Outcome.WAITING
    if run_ending.needs_check(task, verdict) and not will_wait:
        return verdict
    folder = folders.location(session.home, session.board, task)
    try:
        if not folders.is_real(folder) and worktrees.state(session.home, session.board, task).unsaved:
            raise worktrees.Unresolved(f"The workspace {folder} is gone, and with it the work that was not yet saved.")
        remarks = worktree_saves.commit(session, task, finished=not will_wait)
    except worktrees.Unresolved as error:
        if verdict.by:
            return run_ending.held_back(verdict, str(error))
        return Verdict(Outcome.CHECK_FAILED, verdict.summary, f"The work is not done. {error}")
    except (CrewboardError, OSError) as error:
        return run_ending.held_back(verdict, Reason(Code.NOT_COMMITTED, folder=str(folder), error=str(error)))
    worktree_saves.add_remarks(session, task, remarks)
    return replace(verdict, saved=True)


def _upload(session: Session, task: Task, run: Run, verdict: Verdict) -> Verdict:
    """Put the run's files in the store that hosts share. A worker's finished work waits for a store that is down."""
    is_workers_call = session.run_id not in (None, run.id)  # which has no key to the store
    if run.snapshot_bytes is not None or is_workers_call:
        return verdict
    try:
        size = shared_files.upload(session, task, run)
    except (CrewboardError, OSError) as error:
        if verdict.outcome not in HANDED_ON:
            return verdict
        if isinstance(error, StorageError) and not verdict.by:
            raise
        trouble = Reason(Code.NOT_SHARED, host=session.home.host, error=str(error))
        return run_ending.held_back(verdict, trouble)
    if size is not None:
        with session.unfenced() as tx:
            now = runs.get(tx, run.id)
            if now and not now.ended_at:  # or another host has given the run up, and must never read these files
                runs.update(tx, now, snapshot_bytes=size)
    return verdict


# In this order, for every ending. Each does nothing if it has been done.
_DELIVERY = (_note_changes, _save, _upload)


def _close(session: Session, run_id: int, otherwise: Verdict) -> bool:
    """Close the run. Return False if a person has just completed it, so that it must first be saved."""
    with session.unfenced() as tx:
        run = runs.get(tx, run_id)
        if run and run.verdict and run.verdict.by and run_ending.needs_save(tasks.get(tx, run.task_id), run.verdict):
            return False
        run_ending.finish(tx, run_id, otherwise)
    return True


def _masked(session: Session, verdict: Verdict) -> Verdict:
    mask = session.current.mask
    cause = verdict.cause and verdict.cause.masked(mask)
    return replace(verdict, summary=cleaned(verdict.summary, mask), error=cleaned(verdict.error, mask), cause=cause)


def _storable(session: Session, verdict: Verdict) -> Verdict:
    """Mask and cut a verdict that no verb has checked."""
    room = session.settings.text_bytes // 4
    masked = _masked(session, verdict)
    summary = masked.summary and clip(masked.summary, room)
    error = masked.error and clip(masked.error, room)
    return replace(masked, summary=summary, error=error, cause=masked.cause and masked.cause.clipped(room))
