"""The old records that `gc` may erase: those of trees that ended long enough ago, and that no live task needs."""

from crewboard.board import events, search_index
from crewboard.board.connection import Tx
from crewboard.board.purging import selection
from crewboard.board.row_mapping import batches, marks
from crewboard.board.runs import RUNS
from crewboard.domain import clock
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Run


def _expired(tx: Tx, days: int) -> list[str]:
    roots, _ = selection.ended_before(tx, tx.now - days * clock.DAY, None)
    return selection.reached(tx, roots, selection.SUBTASKS)


def erase_events(tx: Tx, days: int) -> int:
    """Erase the events that are older than this, and return how many.

    A task's `created` event stays, as it tells whether a person wrote the task. So does the board's newest event,
    or its id would be given out again.
    """
    bounds = (tx.now - days * clock.DAY, events.latest_id(tx), EventKind.CREATED)
    erased = 0
    for batch in batches(_expired(tx, days)):
        sql = f"DELETE FROM events WHERE created_at <= ? AND id < ? AND kind <> ? AND task_id IN ({marks(batch)})"
        gone = tx.column(f"{sql} RETURNING id", *bounds, *batch)
        search_index.note_lost_event(tx, max(gone, default=0))
        erased += len(gone)
    return erased


def expired_runs(tx: Tx, days: int) -> list[Run]:
    found = []
    for batch in batches(_expired(tx, days)):
        found += RUNS.select(tx, f"WHERE ended_at IS NOT NULL AND task_id IN ({marks(batch)})", *batch)
    return found
