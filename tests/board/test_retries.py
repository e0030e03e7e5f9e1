import sys

import pytest

from crewboard.board import tasks, transitions
from crewboard.domain.records import Task
from tests.support.kernel import card, latest, on_sqlite, statuses


def test_retried_goal_is_not_done_before_the_subtasks_that_were_cancelled_with_it(board, start):
    goal = card(board, "goal")
    planner = start(goal)
    part = card(planner, "part")
    planner.complete(summary="planned")
    worker = start(part)
    piece = card(worker, "piece")
    worker.complete(summary="split")
    board.cancel(goal.id)
    board.retry(goal.id)
    assert statuses(board, goal, part, piece) == "todo todo ready"
    board.complete(piece.id, result="the work")
    assert statuses(board, goal, part, piece) == "done done done"
    assert latest(board, goal).result == "the work"


@pytest.mark.parametrize(("fresh", "after"), [(False, "ready todo"), (True, "ready archived")])
def test_goal_cancelled_while_planning_gets_its_plan_back_unless_it_starts_over(board, start, fresh, after):
    goal = card(board, "goal")
    part = card(start(goal), "part")
    board.cancel(goal.id)
    board.retry(goal.id, fresh=fresh)
    assert statuses(board, goal, part) == after


@on_sqlite
def test_cancel_reaches_subtasks_deeper_than_the_stack(board):
    chain = [card(board, "root")]
    with board.write() as tx:
        for depth in range(1, sys.getrecursionlimit()):
            chain.append(Task(tasks.new_id(tx), "part", part_of=chain[-1].id, root_id=chain[0].id, depth=depth))
            transitions.add(tx, chain[-1], [])
    board.cancel(chain[0].id)
    assert {task.ending for task in board.fresh(chain)} == {"cancelled"}
