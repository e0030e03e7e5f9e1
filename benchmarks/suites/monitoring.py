"""What watching a large board costs: a scrape of `/metrics`, and the dashboard's charts."""

from contextlib import closing

from benchmarks.rig import Figure, median_ms, rig
from benchmarks.suites.dashboard import spread
from tests.support.dashboard import Dashboard

CARDS = 100_000


def measure():
    with rig() as made:
        spread(made.board, CARDS)
        add_runs(made.board)
        with closing(Dashboard(made.kanban).http) as http:

            def load(path):
                return median_ms(lambda: http.get(path).raise_for_status())

            yield Figure(f"A scrape of /metrics, on {CARDS:,} cards with a run each", load("/metrics"), "ms")
            for path in ("/graph", "/timeline?span=7d", "/spend?span=90d"):
                yield Figure(f"  the page {path}", load(path), "ms")


def add_runs(board):
    """Give each card an ended run, a second after the one before. One in ten failed."""
    with board.write() as tx:
        tx.rows(
            """INSERT INTO runs (task_id, profile, status, outcome, started_at, ended_at, lease_seconds, lease_ends_at)
               SELECT id, 'worker', 'done', CASE WHEN seq % 10 = 0 THEN 'failed' ELSE 'completed' END,
                      ? + seq, ? + seq, 1, 1
               FROM tasks ORDER BY seq""",
            *(tx.now - CARDS - 5, tx.now - CARDS),
        )
