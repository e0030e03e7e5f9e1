"""Making a run's checkout ready to work in: a project card's own, or the throwaway copy that a reviewer runs."""

from dataclasses import replace
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import projects, runs, tasks
from crewboard.domain import clock
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.profiles.profile import Profile
from crewboard.runs import confinement
from crewboard.services import host_questions, project_checkouts
from crewboard.services.project_checkouts import Result
from crewboard.workers.logs import RunLog
from crewboard.workspaces import temporary
from crewboard.workspaces.git import branches, checkouts, worktrees
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.tenancy import Share

_MARGIN = 1.0  # so that a slow command is reported with its output, before the run's own time limit strikes


def seconds_left(run: Run) -> float:
    return max((run.deadline_at or 0) - clock.now() - _MARGIN, _MARGIN / 2)


def lend_copy(session: Session, task: Task, run: Run, reviewer: Profile) -> Profile:
    """Give a reviewer that can run code a copy of the branch that it reviews. Return it as it is to work."""
    with session.read() as tx:
        judged = tasks.get(tx, task.review_of or "")
    if not (judged.repository and (reviewer.runs_code or reviewer.review_terminal)):
        return reviewer
    commit = branches.branch_tip(judged)
    if not commit:
        return reviewer
    check_out(session, judged, run, commit)
    return replace(reviewer, toolsets=[*reviewer.toolsets, "terminal"])


def check_out(session: Session, card: Task, run: Run, commit: str) -> None:
    """Put a commit of the card's repository in the run's throwaway checkout. The run's commands then run there."""
    repository = Path(card.repository or "")
    temporary.make(session.home, session.board, run.id)
    folder = temporary.checkout(session.home, session.board, run.id)
    checkouts.make(repository, commit, folder, Share(session.home, session.board, Git(repository), card.tenant))


def before_work(session: Session, task: Task, run: Run, assignee: Profile, log: RunLog) -> Verdict | None:
    """Set the checkout up. Return the verdict that blocks the card if that fails."""
    if task.review_of and not temporary.checkout(session.home, session.board, run.id).is_dir():
        return None
    result = make_ready(session, task, run, assignee, log)
    if result.passed:
        return None
    if question := host_questions.about(session, task, result.refused):
        return question
    if result.follows_change and _is_workers_to_mend(session, task):
        return None  # the check tries the set-up again
    return Verdict.because(Outcome.BLOCKED, Reason(Code.SETUP_FAILED, error=str(result)), BlockKind.OBSTACLE)


def _is_workers_to_mend(session: Session, task: Task) -> bool:
    """Return whether a changed lock file may hold the worker's own unfinished edit, or a conflict to resolve."""
    with session.read() as tx:
        last = runs.newest(tx, task.id, 2)[-1]
    return last.outcome is not Outcome.COMPLETED or bool(worktrees.state(session.home, session.board, task).marked)


def make_ready(session: Session, task: Task, run: Run, assignee: Profile, log: RunLog) -> Result:
    """Run the project's set-up if it is due, and log it."""
    with session.read() as tx:
        card = tasks.get(tx, task.review_of) if task.review_of else task
        project = projects.of(tx, card) if card.repository else None
    if not (project and (project.setup or project.copies)):
        return Result()
    with confinement.sandbox(session, task, assignee) as box:
        result = project_checkouts.make_ready(
            session,
            project,
            box.workspace,
            tenant=task.tenant,
            seconds=min(seconds_left(run), project_checkouts.SETUP_SECONDS),
            box=box,
            announce=lambda command: log.line(f"[set-up] {command}"),
        )
    if result.summary:
        log.line(f"{result.output.rstrip()}\n[{result.summary}]".lstrip("\n"))
    return result
