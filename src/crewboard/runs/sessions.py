"""The session that everybody opens: it follows up what its writes do to runs and reviews."""

from collections.abc import Sequence

from crewboard.access.session import Session
from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import Outcome


class BoardSession(Session):
    """A session whose `cancel`, `complete` or `reclaim` returns once the task's run on this host is finished.

    Few writes stop a run or submit work, so the modules for that are loaded on first use.
    """

    def before_commit(self, tx: Tx) -> None:
        for run in tx.stopped:  # grows as cancellation spreads
            if not run.worker_pid:
                from crewboard.board import run_ending

                run_ending.finish_by_hand(tx, run.id)
        if tx.submitted:
            from crewboard.services import approvals

            approvals.note_submitted(self, tx)

    def charge_lift(self, usd: float) -> None:
        from crewboard.access import lifts

        lifts.charge(self, usd)

    def finish_stopped(self, stopped: Sequence[Run]) -> None:
        own = [run for run in stopped if not run.worker_pid or self._started_here(run)]
        if own:
            from crewboard.runs import finalize

            finalize.stop(self, own, Verdict(Outcome.RECLAIMED))

    def _started_here(self, run: Run) -> bool:
        """Return whether this home supervises the run. A copy of a home has the same host name, but not its workers."""
        if not self.is_local(run):
            return False
        if not self.in_fleet:
            return True
        from crewboard.processes import process_trees
        from crewboard.processes.locks import DISPATCHER, HomeLock

        if "every_board" in HomeLock(self.home, DISPATCHER).notice():  # announced once it holds the host's name
            return True
        log = self.home.log(self.board, run.task_id, run.id)
        if worker := process_trees.find(run.worker_pid or 0, run.worker_born or 0):
            return process_trees.has_open(worker, log)
        with self.read() as tx:  # until its lease ends, the worker may be alive on the machine that was copied
            return log.exists() and run.lease_ends_at < tx.now
