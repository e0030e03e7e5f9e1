"""Running a card's check command, between its worker's verdict and the end of the run."""

from dataclasses import replace

from crewboard.access.session import Session
from crewboard.board import machine_failures
from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import one_line
from crewboard.processes import sandbox
from crewboard.profiles import profile
from crewboard.runs import confinement
from crewboard.settings import env_files
from crewboard.workers.logs import RunLog

_OUTPUT_CHARS = 8000
_MARGIN = 1.0  # so that a slow check is reported with its output, before the run's own time limit strikes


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
    assignee = profile.load(session.home, run.profile or "")
    mask = session.current.mask
    command = task.check or ""
    log = RunLog(session.home.log(session.board, task.id, run.id), session.settings.log_bytes, mask)
    log.line(f"[check] {command}")
    seconds = max((run.deadline_at or 0) - clock.now() - _MARGIN, _MARGIN / 2)
    with confinement.sandbox(session, task, assignee) as box:
        box = replace(box, environment={**box.environment, **task.verify_env})
        hide = env_files.output_mask([box.workspace], mask)
        code, output = sandbox.run(box, task.verify or "", seconds=seconds, limit=_OUTPUT_CHARS, mask=hide)
    ending = "was stopped at the run's time limit" if code is None else f"failed with exit code {code}"
    log.line(f"{output.rstrip()}\n[check {'passed' if code == 0 else ending}]".lstrip("\n"))
    if code == 0:
        return replace(claimed, checked=True)
    error = f"The check `{one_line(command, 500)}` {ending}, so the work is not done.\n{output}".strip()
    return Verdict(Outcome.FAILED if assignee.command else Outcome.CHECK_FAILED, claimed.summary, error)
