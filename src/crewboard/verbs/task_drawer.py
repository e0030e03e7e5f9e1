"""Verbs behind the dashboard's view of one task. No other surface offers them."""

from collections.abc import Mapping
from pathlib import Path

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import comments, files, revisions, runs
from crewboard.board.queries import rounds
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.errors import NotFound, phrase
from crewboard.domain.records import Run, Task
from crewboard.runs import landing_news
from crewboard.services import file_storage, shared_files, task_details, task_editing
from crewboard.services.code_review import Changes, View
from crewboard.workspaces.git import diffs


@verb("dashboard-details", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def details(session: Session, task_id: str, starts: Mapping[str, int]) -> task_details.TaskDetails:
    """Return a card with a page of each of its lists.

    Args:
        task_id: The card.
        starts: By a list's name, the row at which its page starts.
    """
    return task_details.details(session, task_id, starts)


@verb("dashboard-task", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def get_task(session: Session, task_id: str) -> Task:
    """Return a card by itself."""
    with session.read() as tx:
        return session.card(tx, task_id)


@verb("dashboard-diff", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def diff(session: Session, task_id: str, view: View = View.ALL) -> Changes:
    """Return the changes on a card's branch, with secrets masked.

    Args:
        task_id: The card.
        view: All of them, those since the last round of review, or those since it could not land.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
        last = rounds.last(tx, task.id) if view is View.ROUND else None
    if view is View.RESOLUTION:
        patch = landing_news.resolution_of(session, task.id) or ""
    else:
        patch = diffs.whole_diff(session.home, session.board, task, last.commit if last else None)
    return Changes(session.current.mask(patch), last.remarks if last else [])


@verb("dashboard-brief", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def brief(session: Session, task_id: str) -> tuple[Task, str]:
    """Return a card with the token that ties an edit to its title and body."""
    task = get_task(session, task_id)
    return task, task_editing.brief_state(task)


@verb("dashboard-check", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def check_output(session: Session, run_id: int) -> str | None:
    """Return what a card's check printed in a run, with secrets masked."""
    run = _find_run(session, run_id)
    return task_details.check_output(session, get_task(session, run.task_id), run)


@verb("dashboard-comment", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def comment_text(session: Session, comment_id: int) -> str:
    """Return the whole of a comment."""
    with session.read() as tx:
        comment = comments.get(tx, comment_id)
    if not comment:
        raise NotFound(f"There is no comment {comment_id} on this board.")
    return comment.body


@verb("dashboard-revision", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def revision_text(session: Session, revision_id: int) -> str:
    """Return the whole of an earlier title, body or result."""
    with session.read() as tx:
        revision = revisions.get(tx, revision_id)
    if not revision:
        raise NotFound(f"There is no earlier version {revision_id} on this board.")
    return revision.text


@verb("dashboard-file", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def file_path(session: Session, file_id: int) -> Path:
    """Return where this host has an artifact or attachment, fetching it if need be."""
    with session.read() as tx:
        file = files.get(tx, file_id)
    if not file:
        raise NotFound(phrase("There is no file {file} on this board.", file=file_id))
    return file_storage.local(session, file.key)


@verb("dashboard-run", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def get_run(session: Session, run_id: int) -> Run:
    """Return a run."""
    return _find_run(session, run_id)


@verb("dashboard-log", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def whole_log(session: Session, run_id: int) -> str:
    """Return the whole of a run's log."""
    file = shared_files.open_log(session, _find_run(session, run_id))
    if not file:
        raise NotFound(phrase("Run {run} has no log on this host.", run=run_id))
    with file:
        return file.read().decode(errors="replace")


@verb("dashboard-log-tail", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def log_tail(session: Session, run_id: int, at: int = 0) -> task_details.LogTail:
    """Return the next piece of a run's log, with secrets masked.

    Args:
        run_id: The run.
        at: The byte to start at.
    """
    return task_details.log_tail(session, _find_run(session, run_id), at)


def _find_run(session: Session, run_id: int) -> Run:
    with session.read() as tx:
        run = runs.get(tx, run_id)
    if not run:
        raise NotFound(f"There is no run {run_id} on this board.")
    return run
