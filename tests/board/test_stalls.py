import pytest

from crewboard.board import stalls, tasks
from crewboard.board.stalls import Cause
from crewboard.services import capacity


@pytest.fixture
def cause(board):
    board.profiles_create("quick", command="true", max_workers=1)

    def of(task):
        workers = capacity.survey(board)
        with board.read() as tx:
            stall = stalls.of(tx, tasks.get(tx, task.id), workers)
        return stall and stall.cause

    return of


def test_a_task_that_waits_only_for_time_a_worker_or_other_work_is_not_stalled(board, cause):
    running = board.claim(board.create("takes the profile's one slot", assignee="quick").id)
    assert cause(running) is None
    assert cause(board.create("next", assignee="quick")) is None
    assert cause(board.create("child", assignee="quick", parents=[running.id])) is None


def test_each_stall_has_its_cause_even_on_a_paused_board(board, cause):
    board.profiles_create("keyless", model="deepseek:deepseek-flash")
    idea = board.create("idea", triage=True)
    dropped = board.create("dropped")
    orphan = board.create("orphan", assignee="quick", parents=[dropped.id])
    board.cancel(dropped.id)
    held = board.create("held", assignee="quick")
    board.block(held.id, "Not yet")
    board.pause()

    assert cause(idea) is Cause.TRIAGE
    assert cause(board.create("after the idea", assignee="quick", parents=[idea.id])) is Cause.TRIAGE
    assert cause(board.create("nobody's")) is Cause.UNASSIGNED
    assert cause(held) is Cause.QUESTION
    assert cause(orphan) is Cause.LOST_PARENT
    assert cause(board.create("no key", assignee="keyless")) is Cause.SETUP
