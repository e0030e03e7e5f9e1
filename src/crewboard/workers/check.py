"""Running a card's check command, between its worker's verdict and the end of the run."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import machine_failures
from crewboard.domain.errors import Conflict, CrewboardError, StorageError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import one_line
from crewboard.processes import missing_programs, sandbox
from crewboard.profiles import profile
from crewboard.profiles.profile import Profile
from crewboard.runs import confinement
from crewboard.settings.env_values import EnvValues
from crewboard.workers.logs import RunLog
from crewboard.workspaces import folders, temporary

_OUTPUT_CHARS = 8000
_OFF_BRANCH = (
    "The workspace has left {branch}, so the check would not test that branch's work. "
    "Check out {branch}, and merge into it what should be kept."
)


class _Result(NamedTuple):
    code: int | None
    output: str
    missing: list[str]  # programs that the check names
    refused: list[str]  # hosts


def apply(session: Session, task: Task, run: Run, claimed: Verdict) -> Verdict:
    """Check work that is said to be done, and return the verdict as it stands after that. The body must be gone."""
    try:
        return _judge(session, task, run, claimed)
    except StorageError:
        raise
    except (CrewboardError, OSError) as error:
        if machine_failures.of_error(error, session.settings):
            return Verdict(Outcome.FAILED, claimed.summary, f"Its check could not be run. {error}", shortage=True)
        return Verdict.because(Outcome.BLOCKED, Reason(Code.CHECK_NOT_RUN, error=str(error)), BlockKind.OBSTACLE)


def _judge(session: Session, task: Task, run: Run, claimed: Verdict) -> Verdict:
    from crewboard.services import host_questions
    from crewboard.workers import setup
    from crewboard.workspaces.git import worktrees

    assignee = profile.load(session.home, run.profile or "")
    mask = session.current.mask
    command = task.check or ""
    failed = Outcome.FAILED if assignee.command else Outcome.CHECK_FAILED
    log = RunLog(session.home.log(session.board, task.id, run.id), session.settings.log_bytes, mask)
    if task.repository and worktrees.is_off_branch(session.home, session.board, task):
        return Verdict(failed, claimed.summary, _OFF_BRANCH.format(branch=task.branch_name))
    ready = setup.make_ready(session, task, run, assignee, log)
    if not ready.passed:
        if question := host_questions.about(session, task, ready.refused):
            return question
        if not ready.follows_change:
            raise Conflict(str(ready))
        return Verdict(failed, claimed.summary, f"The check needs a set-up that works with your changes. {ready}")
    log.line(f"[check] {command}")
    with _leaving_nothing(session, task, run):
        code, output, missing, refused = _run(session, task, assignee, setup.seconds_left(run))
    ending = "was stopped at the run's time limit" if code is None else f"failed with exit code {code}"
    log.line(f"{output.rstrip()}\n[check {'passed' if code == 0 else ending}]".lstrip("\n"))
    if code == 0:
        return replace(claimed, checked=True)
    if question := host_questions.about(session, task, refused):
        return question
    did_not_start = code in missing_programs.EXIT_CODES and not ready.follows_change
    if did_not_start and _is_beyond_worker(session, task, run, assignee, missing, log):
        raise Conflict(f"`{one_line(command, 500)}` cannot start (exit code {code}).\n{output}".strip())
    error = f"The check `{one_line(command, 500)}` {ending}, so the work is not done.\n{output}".strip()
    return Verdict(failed, claimed.summary, error)


def _leaving_nothing(session: Session, task: Task, run: Run) -> AbstractContextManager[None]:
    """Keep what the check writes off the card's branch."""
    if not task.repository:
        return nullcontext()
    from crewboard.workspaces import check_output
    from crewboard.workspaces.git.commands import Git

    checkout = folders.location(session.home, session.board, task).resolve()
    return check_output.kept_out(Git(Path(task.repository)), checkout, run.id)


def _run(session: Session, task: Task, assignee: Profile, seconds: float) -> _Result:
    command = task.verify or ""
    with confinement.sandbox(session, task, assignee) as box:
        box = replace(box, environment={**box.environment, **task.verify_env})
        hide = EnvValues().look_in([box.workspace]).output_mask(session.current.mask)
        code, output = sandbox.run(box, command, seconds=seconds, limit=_OUTPUT_CHARS, mask=hide)
        missing = missing_programs.of(box, command) if code in missing_programs.EXIT_CODES else []
        return _Result(code, hide(box.refusals) + output, missing, box.refused)


def _is_beyond_worker(
    session: Session, task: Task, run: Run, assignee: Profile, missing: list[str], log: RunLog
) -> bool:
    """Return whether a check that could not start lacks a program of the machine's, or could not before the work."""
    from crewboard.workers import setup
    from crewboard.workspaces.git import worktrees

    if missing or not task.repository:
        return not all(map(missing_programs.is_in_workspace, missing))
    log.line("[check] Trying it on the commit that the card started from.")
    setup.check_out(session, task, run, worktrees.state(session.home, session.board, task).base)
    try:
        setup.make_ready(session, task, run, assignee, log)
        code, _, missing_before, _ = _run(session, task, assignee, setup.seconds_left(run))
    finally:
        temporary.remove(session.home, session.board, run.id)
    return code in missing_programs.EXIT_CODES and not missing_before
