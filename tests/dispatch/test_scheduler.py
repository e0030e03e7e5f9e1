from crewboard import Board
from tests.support.cli import until
from tests.support.schedules import make_due, race_to_fire


def test_racing_dispatchers_fire_once(database):
    with Board() as board:
        board.profiles_create("writer")
        board.cron_add("@yearly", "Once", assignee="writer", overlap=True)
        make_due(board, -1)
        race_to_fire()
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
