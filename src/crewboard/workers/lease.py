"""Keeping a run's lease and limits beside the body, so that a slow model or tool is never taken for a stall."""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

from crewboard.access.session import Session
from crewboard.board import runs
from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError, RunOver
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import Outcome
from crewboard.processes import process_trees
from crewboard.runs import reporting
from crewboard.workers import resource_limits

CUT_OFF = 75  # the exit code of a worker that could not renew its lease
_TRUSTED = 0.9  # of a lease


def keep(session: Session, run: Run, now: float) -> None:
    """Start renewing the lease and watching the limits. Call it from the main thread. `now` is the database's time."""

    def stop_at_once(*_: object) -> NoReturn:
        process_trees.end_own(session.marks(run.id), 0)
        os._exit(CUT_OFF)

    if session.in_fleet:  # another host will take the card when the lease ends, and cannot kill this process
        signal.signal(signal.SIGALRM, stop_at_once)
        signal.setitimer(signal.ITIMER_REAL, max((run.lease_ends_at - now) * _TRUSTED, 0.001))
    threading.Thread(target=_renew, args=(session, run), daemon=True).start()
    threading.Thread(target=resource_limits.watch, args=(session, run), daemon=True).start()


def _renew(session: Session, run: Run) -> None:
    allowed = (run.deadline_at or 0) - run.started_at
    ends = time.monotonic() + allowed  # a clock that stands still while the machine sleeps
    while time.monotonic() < ends:
        left = max(ends - time.monotonic(), 0)
        time.sleep(min(run.lease_seconds / 4, left))
        try:
            with session.unfenced():
                began = time.monotonic()
                verdict = reporting.renew(session)
        except RunOver:
            break
        except CrewboardError:  # try again at the next turn; if the lease runs out, the run is ended
            continue
        if session.in_fleet:
            if verdict and verdict.by:
                break
            signal.setitimer(signal.ITIMER_REAL, max(began + run.lease_seconds * _TRUSTED - time.monotonic(), 0.001))
            session.rest()
    else:
        with suppress(CrewboardError), session.write() as tx:
            reason = f"The run was stopped at its time limit of {clock.span(allowed + 0.001)}."
            runs.decide(tx, runs.fence(tx, run.id), Verdict(Outcome.TIMED_OUT, error=reason))
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
