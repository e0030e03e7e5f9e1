import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crewboard import Board
from crewboard.dispatch import scheduler
from tests.support.cli import until


def make_due(board, seconds):
    with board.write() as tx:
        tx.rows("UPDATE schedules SET next_at = ?", tx.now + seconds)
        tx.changed = True


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_racing_dispatchers_fire_once(store, request):
    if store == "postgres":
        request.getfixturevalue("postgres_url")
    together = threading.Barrier(4)

    def ring(_):
        with Board() as own:
            own.list()
            together.wait(30)
            scheduler.fire_due(own)

    with Board() as board, ThreadPoolExecutor(4) as pool:
        board.profiles_create("writer")
        board.cron_add("@yearly", "Once", assignee="writer", overlap=True)
        make_due(board, -1)
        list(pool.map(ring, range(4)))
        assert [card.title for card in board.list()] == ["Once"]


def test_gateway_catches_up_once_and_fires_on_time_after_being_killed(board, kanban):
    board.profiles_create("echo", command="true")
    board.cron_add("@yearly", "Once", assignee="echo", overlap=True)
    make_due(board, -3 * 366 * 86400)
    gateway = kanban.gateway()
    until(lambda: [card.status for card in board.list()] == ["done"], "the catch-up")
    gateway.kill()
    gateway.wait()
    kanban.gateway()
    assert len(board.list()) == 1
    make_due(board, 0.3)
    until(lambda: [card.status for card in board.list()] == ["done"] * 2, "the next firing")
