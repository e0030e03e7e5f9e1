"""Committing a card's worktree, and saying on the card what was left out. Not for use in a transaction."""

from collections.abc import Sequence
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import comments, runs
from crewboard.domain.records import Task
from crewboard.workspaces import check_output, folders, setup_notes
from crewboard.workspaces.git import worktrees
from crewboard.workspaces.git.commands import Git


def save(session: Session, task: Task, *, only_unsaved: bool = False) -> None:
    add_remarks(session, task, commit(session, task, only_unsaved=only_unsaved))


def commit(session: Session, task: Task, *, only_unsaved: bool = False, finished: bool = True) -> list[str]:
    """Commit the worker's files but not a check's, and return the remarks for the card."""
    clear_cut_off_check(session, task)
    mask = session.current.mask
    return worktrees.save(session.home, session.board, task, mask, only_unsaved=only_unsaved, finished=finished)


def clear_cut_off_check(session: Session, task: Task) -> None:
    """Remove what a check that never ended left in the worktree. A file from after its run is a person's, and stays."""
    folder = folders.location(session.home, session.board, task)
    run_id = setup_notes.read(folder).checking_run
    if run_id is None:
        return
    with session.read() as tx:
        run = runs.get(tx, run_id)
    until = min(run.lease_ends_at, run.ended_at or run.lease_ends_at) if run else 0
    check_output.clear(Git(Path(task.repository or "")), folder, until)


def add_remarks(session: Session, task: Task, remarks: Sequence[str]) -> None:
    """Add the remarks of a save that the card lacks. They are comments of its own last run, so they wake no worker."""
    if not remarks:
        return
    with session.unfenced() as tx:
        said = {comment.body for comment in comments.of(tx, task.id)}
        for run in runs.newest(tx, task.id, 1):
            for remark in remarks:
                if remark not in said:
                    comments.add(tx, task.id, "kanban", remark, run.id)
