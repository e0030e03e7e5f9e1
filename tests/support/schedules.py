"""Makes schedules fall due, and lets dispatchers race for them."""

import threading
from concurrent.futures import ThreadPoolExecutor

from crewboard import Board
from crewboard.dispatch import scheduler

DISPATCHERS = 4


def make_due(board, seconds):
    """Set every schedule's next time to so many seconds from now."""
    with board.write() as tx:
        tx.rows("UPDATE schedules SET next_at = ?", tx.now + seconds)
        tx.changed = True


def race_to_fire():
    """Fire what is due from several connections at the same moment."""
    together = threading.Barrier(DISPATCHERS)

    def ring(_):
        with Board() as own:
            own.list()
            together.wait(30)
            scheduler.fire_due(own)

    with ThreadPoolExecutor(DISPATCHERS) as pool:
        list(pool.map(ring, range(DISPATCHERS)))
