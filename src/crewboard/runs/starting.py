"""What happens between a claim and the first step of the work."""

from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import claims, runs, transcripts
from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Task
from crewboard.domain.states import WorkspaceKind
from crewboard.runs import workspaces
from crewboard.workspaces import folders


def open_workspace(session: Session, task: Task, run: Run) -> Path:
    """Make the run's workspace ready, for a supervisor or for a claim by hand."""
    is_new = task.started_at == run.started_at and task.workspace_kind is not WorkspaceKind.DIR
    if not is_new and not folders.location(session.home, session.board, task).is_dir():
        _forget_lost_work(session, task)
    if not is_new and task.repository:
        _forget_discarded_work(session, task, Path(task.repository))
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


def _forget_discarded_work(session: Session, task: Task, repository: Path) -> None:
    """Start over a card whose saved work a person has taken off its branch, or off the base that it landed on."""
    from crewboard.board import projects
    from crewboard.workspaces.git import bases, branches, discarded_work, worktrees
    from crewboard.workspaces.git.commands import Git

    now = worktrees.state(session.home, session.board, task)
    if now.commit == now.base:
        return
    with session.read() as tx:
        has_landed = _last_steps_have_landed(tx, task)
        project = projects.of(tx, task)
    if not has_landed and branches.branch_tip(task) == now.commit:
        return
    mainline = bases.tip(project) if project and project.repository in branches.checkouts(task) else "HEAD"
    if has_landed:
        is_gone = discarded_work.is_reverted(Git(repository), now, mainline)
    else:
        is_gone = discarded_work.is_discarded(Git(repository), now, task.branch_name or "", mainline)
    if is_gone:
        with session.write() as tx:
            claims.start_over(tx, task.id)


def _last_steps_have_landed(tx: Tx, task: Task) -> bool:
    """Return whether the card has landed, and its agent has not worked on it since."""
    from crewboard.board import landings

    landing = landings.get(tx, task.id)
    if not (landing and landing.has_landed):
        return False
    last = runs.get(tx, transcripts.last_writer(tx, task.id) or 0)
    return not last or last.started_at <= landing.since
