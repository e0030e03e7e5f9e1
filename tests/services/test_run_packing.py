"""An ended run's messages and log are compressed together, and read as they did before."""

import json

import pytest

from crewboard import Board
from crewboard.board import packed_runs, runs, transcripts
from crewboard.services import run_packing, task_details
from tests.support.cli import until
from tests.support.kernel import card, long_run, on_sqlite
from tests.support.model import call
from tests.support.workers import reaches


def packed(board):
    with board.read() as tx:
        return tx.column("SELECT run_id FROM packed_runs ORDER BY run_id")


def saved(board, task):
    log = "".join(board.log(task.id))
    with board.read() as tx:
        return transcripts.of(tx, task.id), log


@on_sqlite
def test_a_worker_packs_its_run_and_the_next_carries_on_from_it(board, kanban, model):
    text = "".join(f'第{number}行 says "{number**3}"\n' for number in range(400))
    replies = [
        call("write_file", path="long.txt", content=text),
        call("read_file", path="long.txt"),
        call("kanban_block", reason="Go on?"),
        call("kanban_complete", summary="ok"),
    ]
    model.script = lambda request: replies[request.turns]
    board.profiles_create("agent", toolsets="files")
    task = board.create("Read", assignee="agent")
    kanban.gateway()
    until(lambda: packed(board) == [1] and not board.home.log(board.board, task.id, 1).exists())

    board.answer(task.id, "Yes")
    reaches(board, task, "done")

    before, resumed = model.requests[2:]
    assert resumed.messages[: len(before.messages)] == before.messages
    assert '第399行 says "63521199"' in kanban("log", task.id, "--run", "1")


def test_gc_packs_only_long_runs_that_have_ended(board):
    ended, live, short = (card(board) for _ in range(3))
    run = long_run(board, ended, "ended")
    long_run(board, live, "live", end=False)
    long_run(board, short, "short", messages=1)
    before = [saved(board, task) for task in (ended, live, short)]
    tail = task_details.log_tail(board, run, 10)

    board.gc()
    board.gc()

    assert packed(board) == [run.id]
    assert not board.home.log(board.board, ended.id, run.id).exists()
    assert [saved(board, task) for task in (ended, live, short)] == before
    assert task_details.log_tail(board, run, 10) == tail
    assert "".join(board.log(ended.id, tail=1)) == before[0][1].splitlines(keepends=True)[-1]


def test_a_packed_run_is_exported_whole_and_none_is_packed_during_a_backup(board, tmp_path):
    long_run(board, task := card(board), "kept")
    before = saved(board, task)
    with run_packing.paused(board.home):
        board.gc()
    assert packed(board) == []
    board.gc()
    board.boards_export("default", str(tmp_path / "out"))
    board.boards_import(str(tmp_path / "out"), as_slug="copy")
    with Board("copy") as copy:
        assert packed(copy)
        assert saved(copy, task) == before


def test_messages_and_log_each_outlast_the_other(board):
    first, second = (long_run(board, card(board), "text") for _ in range(2))
    tasks = [board.show(run.task_id).task for run in (first, second)]
    messages, log = saved(board, tasks[0])
    board.gc()
    with board.write() as tx:
        transcripts.clear(tx, second.task_id)
    board.gc()
    assert saved(board, tasks[1]) == ([], log)

    assert board.gc(log_retention_days=0).logs == 2

    assert saved(board, tasks[0]) == (messages, "")
    assert packed(board) == [first.id]


def test_messages_that_were_dropped_meanwhile_do_not_come_back(board):
    run = long_run(board, task := card(board), "text")
    with board.write() as tx:
        transcripts.clear(tx, task.id)
        assert not transcripts.mark_packed(tx, runs.get(tx, run.id))


@pytest.mark.parametrize("log", [None, b"", "半".encode()[:2] + b"\0\r\n\xff" + "\u2028字".encode()])
def test_any_log_comes_back_byte_for_byte(log):
    contents = packed_runs.Contents([json.dumps("\0\n"), '"字\u2028"'], log)
    assert packed_runs.unpack(packed_runs.pack(contents)) == contents
