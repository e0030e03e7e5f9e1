import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from crewboard import Board
from crewboard.domain.errors import Conflict, StorageError
from crewboard.store import database
from tests.support.kernel import card, kinds, on_sqlite, statuses

WRITER = """
import os, time, crewboard
board = crewboard.Board()
while True:
    os.write(1, board.create("survivor").id.encode() + b"\\n")
    time.sleep(0.005)
"""


def test_killed_writers_lose_no_acknowledged_card(board):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True) for _ in range(8)]
    try:
        acknowledged = [writer.stdout.readline() for writer in writers]
        for writer in random.sample(writers, 8):
            acknowledged += [writer.stdout.readline() for _ in range(random.randint(1, 8))]
            writer.kill()
            acknowledged += writer.stdout.readlines()
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert {line.strip() for line in acknowledged} <= {task.id for task in board.list()}
    with board.read() as tx:
        assert tx.value("SELECT COUNT(*) FROM events") == tx.value("SELECT COUNT(*) FROM tasks")


def together(*actions):
    """Each action on a connection of its own, at the same moment. A refusal is None."""
    barrier = Barrier(len(actions))

    def act(action):
        with Board() as own:
            own.init()
            barrier.wait(30)
            try:
                return action(own)
            except Conflict:
                return None

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))


def test_racing_first_uses_share_one_board_one_card_and_one_claim(board):
    (task_id,) = {task.id for task in together(*[lambda own: card(own, idempotency_key="once")] * 4)}
    assert sum(map(bool, together(*[lambda own: own.claim(task_id)] * 4))) == 1
    assert len(board.runs(task_id)) == 1


def test_parents_that_finish_together_release_their_child_once(board):
    parents = [card(board) for _ in range(4)]
    child = card(board, "join", *parents)
    together(*[lambda own, parent=parent: own.complete(parent.id) for parent in parents])
    assert (statuses(board, child), kinds(board, child).count("promoted")) == ("ready", 1)


def test_newer_schema_is_refused(board):
    with board.write() as tx:
        tx.rows("UPDATE board SET schema_version = 999")
    with Board() as later, pytest.raises(StorageError, match="Upgrade Crewboard"):
        later.list()


def test_later_migration_is_applied_whole_and_once(board, tmp_path, monkeypatch):
    task = card(board)
    board.close()
    monkeypatch.setattr(database, "MIGRATIONS", shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"))
    script = "CREATE TABLE later (id SERIAL_KEY, note TEXT); INSERT INTO later (note) VALUES ('once');"
    (database.MIGRATIONS / "9999_later.sql").write_text(script + " NOT SQL;")
    with pytest.raises(StorageError):
        board.list()
    (database.MIGRATIONS / "9999_later.sql").write_text(script)
    together(Board.list, Board.list)
    with board.read() as tx:
        assert tx.column("SELECT note FROM later") == ["once"]
    assert statuses(board, task) == "ready"


@on_sqlite
@pytest.mark.parametrize("kept", [0, 1, 100, 5000, None])
def test_damaged_board_gives_a_clear_error_and_is_left_as_it_is(board, home, kept):
    card(board)
    board.close()
    file = home / "boards/default/kanban.db"
    file.write_bytes(damaged := b"no database " * 999 if kept is None else file.read_bytes()[:kept])
    for use in (board.list, board.init, lambda: card(board)):
        with pytest.raises(StorageError, match=r"kanban\.db.*Nothing was erased"):
            use()
    assert "kanban.db" in board.boards_list()[0].error
    assert file.read_bytes() == damaged


def test_write_gives_up_on_a_locked_board_while_reads_go_on(board):
    with Board(timeout=0.05) as hasty, board.write():
        assert hasty.list() == []
        with pytest.raises(StorageError, match="lock"):
            card(hasty)


def test_board_outlives_a_restart_of_postgres(postgres, postgres_url):
    with Board(timeout=1) as board:
        task = board.create("before")
        postgres.stop()
        with pytest.raises(StorageError, match="PostgreSQL"):
            board.create("during")
        postgres.start()
        assert [one.id for one in board.list()] == [task.id]


def test_commit_wakes_listeners(board):
    with closing(board.catalog.listen()) as listener:
        card(board)
        assert listener.wait(30) == {"default"}
        board.list()
        assert listener.drain() == set()
