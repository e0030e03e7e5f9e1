"""The session that people and processes open: it finishes the runs that its writes stop."""

from collections.abc import Sequence

from crewboard.access.session import Session
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import Outcome


class StoppingSession(Session):
    """A session whose `cancel`, `complete` or `reclaim` returns once the card's run on this host is finished."""

    def finish_stopped(self, stopped: Sequence[Run]) -> None:
        own = [run for run in stopped if not run.worker_pid or self._started_here(run)]
        if own:
            from crewboard.runs import finalize  # few commands stop a run, and it is slow to load

            finalize.stop(self, own, Verdict(Outcome.RECLAIMED))

    def _started_here(self, run: Run) -> bool:
        """Whether this home supervises the run. A copy of a home has the same host name, but not its workers."""
        if not self.is_local(run):
            return False
        if not self.in_fleet or self.home.log(self.board, run.task_id, run.id).exists():
            return True
        from crewboard.processes import process_trees

        return bool(process_trees.find(run.worker_pid or 0, run.worker_born or 0))
