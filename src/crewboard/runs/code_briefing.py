"""What a hand-off says about code: the repository's rules, the set-up, and what a reviewer can rely on."""

from crewboard.access.session import Session
from crewboard.board import projects, runs, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.workspaces import folders, temporary

_NO_ARTIFACTS = "The branch delivers the repository's files, so list none of them as artifacts."
_NEW_DEPENDENCY = (
    "To add a dependency you need no network: name it in the manifest, and finish."
    " The board then runs the set-up again, with the network, before the check. If either fails, you get its output."
    " If that set-up cannot install it, block and say so."
    " If it updates the lock file, settle a conflict there by taking the base's version."
)


def facts(session: Session, tx: Tx, task: Task) -> list[str]:
    """Return the lines for the hand-off's heading."""
    if task.review_of:
        return _for_reviewer(session, tx, task, tasks.get(tx, task.review_of))
    if not task.repository:
        return []
    project = projects.of(tx, task)
    if not (project and project.setup):
        return [_NO_ARTIFACTS]
    return [_NO_ARTIFACTS, f"Set-up, which the board runs here: {clip(project.setup, 500)}", _NEW_DEPENDENCY]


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
        lines.append(f"{folders.REVIEWED_DIFF} is not in that copy. Read it from your workspace.")
    return lines
