"""What a hand-off says about code: the repository's rules, the set-up, and what a reviewer can rely on."""

from crewboard.access.session import Session
from crewboard.board import projects, runs, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.workspaces import temporary


def facts(session: Session, tx: Tx, task: Task) -> list[str]:
    """Return the lines for the hand-off's heading."""
    if task.review_of:
        return _for_reviewer(session, tx, task, tasks.get(tx, task.review_of))
    project = projects.of(tx, task) if task.repository else None
    if not (project and project.setup):
        return []
    return [f"Set-up, which the board runs here, and again if a lock file changes: {clip(project.setup, 500)}"]


def rules(session: Session, task: Task) -> tuple[str, str] | None:
    """Return the name and text of the repository's instructions, for a card that works on code or reviews it."""
    if not (task.repository or task.review_of):
        return None
    from crewboard.workspaces import repository_rules

    return repository_rules.read(session.home, session.board, task.review_of or task.id)


def _for_reviewer(session: Session, tx: Tx, task: Task, judged: Task) -> list[str]:
    lines = []
    if judged.check:
        run = runs.last_completed(tx, judged.id)
        result = "passed when the work was handed in" if run and run.checked else "was not run on this work"
        lines.append(f"The work's check {result}: {clip(judged.check, 1000)}")
    elif judged.repository:
        lines.append("The work has no check, so the board has not run its code.")
    copy = temporary.checkout(session.home, session.board, task.current_run_id or 0)
    if copy.is_dir():
        lines.append(f"To run the code, use this throwaway copy, where the terminal tool starts: {copy}")
    return lines
