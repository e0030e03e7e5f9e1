"""What happens between a claim and the first step of the work."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import claims, runs, transcripts
from crewboard.domain.records import Run, Task
from crewboard.domain.states import WorkspaceKind
from crewboard.runs import workspaces
from crewboard.workspaces import folders


def open_workspace(session: Session, task: Task, run: Run) -> Path:
    """Make the run's workspace ready, for a supervisor or for a claim by hand."""
    is_new = task.started_at == run.started_at and task.workspace_kind is not WorkspaceKind.DIR
    if not is_new and not folders.location(session.home, session.board, task).is_dir():
        _forget_lost_work(session, task)
    return workspaces.prepare(session, task)


def takes_over_check(session: Session, task: Task, run: Run) -> bool:
    """Take over the verdict of an earlier run whose check was cut off, if there is one. The body need then not run."""
    if not task.verify or task.started_at == run.started_at:
        return False
    with session.write() as tx:
        return claims.take_over_check(tx, runs.fence(tx, run.id))


def _forget_lost_work(session: Session, task: Task) -> None:
    """Start over every card whose earlier steps speak of files that went with this folder."""
    is_shared = task.workspace_kind is WorkspaceKind.DIR
    if task.repository:
        from crewboard.workspaces.git import worktrees

        if not worktrees.state(session.home, session.board, task).unsaved:  # the branch gives it all back
            return
    with session.write() as tx:
        for task_id in {task.id, *(transcripts.cards_in_folder(tx, task) if is_shared else ())}:
            claims.start_over(tx, task_id)
