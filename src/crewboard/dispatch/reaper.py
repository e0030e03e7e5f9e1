"""Noticing runs whose workers have died or stalled, and finishing them."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from crewboard.access.session import Session
from crewboard.dispatch.fork_servers import WorkerExit
from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import Outcome
from crewboard.processes import process_trees
from crewboard.runs import finalize
from crewboard.workers.lease import CUT_OFF

logger = logging.getLogger(__name__)
Key = tuple[str, int]  # board, run id
_ADOPTED_POLL = 0.5
_STOPPED_TURN = 2


class Reaper:
    def __init__(self, is_watched: Callable[[Key], bool]) -> None:
        self._is_watched = is_watched  # whether the worker's exit will be reported
        self._exits: dict[Key, WorkerExit] = {}
        self._suspects: dict[Key, float] = {}
        self._ending: set[Key] = set()
        self._threads = ThreadPoolExecutor(4, "reaper")  # killing can take seconds, and other cards must not wait

    def note_exit(self, key: Key, ended: WorkerExit) -> None:
        self._exits[key] = ended

    def inspect(self, session: Session, live: Sequence[Run], now: float) -> float:
        """Start to end the runs that need it. Returns the seconds until another may."""
        keys = {(session.board, run.id) for run in live}
        for notes in (self._exits, self._suspects):
            for key in [key for key in notes if key[0] == session.board and key not in keys]:
                del notes[key]
        soonest = float("inf")
        for run in live:
            key = (session.board, run.id)
            if key in self._ending:
                continue
            if verdict := self._judge(session, run, now):
                self._ending.add(key)
                try:
                    self._threads.submit(self._end, session, run, verdict)
                except RuntimeError:  # the machine has no thread to give, so the next turn tries again
                    self._ending.discard(key)
            adopted = run.worker_pid and session.is_local(run) and not self._is_watched(key)
            polled = adopted or run.lease_ends_at < now
            soonest = min(soonest, _ADOPTED_POLL if polled else run.lease_ends_at - now + 0.01)
        return soonest

    def _judge(self, session: Session, run: Run, now: float) -> Verdict | None:
        """Return the verdict with which the run must be ended, or None while it may go on."""
        key = (session.board, run.id)
        expired = run.lease_ends_at < now
        if not run.worker_pid:
            return Verdict(Outcome.RECLAIMED, error="The claim ran out with no heartbeat.") if expired else None
        if not session.is_local(run):  # its worker stops itself before the lease ends, and the margin lets it
            lost = now > run.lease_ends_at + run.lease_seconds / 2
            return Verdict(Outcome.RECLAIMED, error=f"The host {run.host} was lost.") if lost else None
        if run.verdict and run.verdict.by:  # given on another host, or by a command that did not live to finish it
            return run.verdict
        ended = self._exits.get(key, WorkerExit())
        if ended.code == CUT_OFF:
            return Verdict(Outcome.RECLAIMED, error="The worker lost the database, and stopped itself.")
        if not self._is_watched(key) and not process_trees.find(run.worker_pid, run.worker_born or 0):
            return Verdict(Outcome.CRASHED, error=f"The worker (pid {run.worker_pid}) {ended}.")
        if not expired:
            self._suspects.pop(key, None)
            return None
        # After the machine has slept, or the database was locked, a healthy worker is late too. It gets one more turn.
        since = self._suspects.setdefault(key, time.monotonic())
        turn = run.lease_seconds
        if process_trees.is_stopped(run.worker_pid):  # a short turn: it may be continued a moment after this process
            turn = min(turn / 2, _STOPPED_TURN)
        if time.monotonic() - since > turn:
            return Verdict(Outcome.STALLED, error=f"The worker showed no life for {clock.span(run.lease_seconds)}.")
        return None

    def _end(self, session: Session, run: Run, verdict: Verdict) -> None:
        try:
            verdict.error = session.current.mask(verdict.error or "")
            finalize.stop(session, [run], verdict, grace=bool(verdict.by))
        except CrewboardError as error:
            logger.error("Could not end run %s of %s: %s", run.id, run.task_id, error)
        except Exception:
            logger.exception("Could not end run %s of %s", run.id, run.task_id)
        finally:
            self._ending.discard((session.board, run.id))

    def close(self) -> None:
        self._threads.shutdown()
