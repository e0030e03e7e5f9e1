"""Redoing a step with what was built on it, and skipping one."""

import pytest

from crewboard.access.remarks import remarks
from crewboard.domain.errors import Conflict
from crewboard.domain.states import BlockKind
from tests.support.kernel import ask, card, latest, on_sqlite, statuses


@pytest.fixture
def tree(board, start):
    goal = card(board, "goal")
    planner = start(goal)
    first = card(planner, "first")
    second = card(planner, "second")
    report = card(planner, "report", first, second)
    planner.complete(summary="planned")
    return goal, first, second, report


def finish(board, *cards, result="old"):
    for one in cards:
        board.complete(one.id, result=result)


def test_downstream_redoes_what_was_built_on_a_step_and_refreshes_the_goal(board, tree):
    goal, first, second, report = tree
    finish(board, first, second, report)
    after = card(board, "after", goal)
    finish(board, after)
    board.retry(first.id, downstream=True)
    assert statuses(board, *tree, after) == "todo ready done todo todo"
    finish(board, first, report, result="new")
    assert latest(board, goal).result == "new"
    assert statuses(board, goal, after) == "done ready"


@on_sqlite
def test_downstream_names_what_it_reopens(board, tree):
    _, first, second, report = tree
    finish(board, first, second, report)
    with remarks() as said:
        board.retry(first.id, downstream=True)
    assert [one.title for one in tree if one.id in said[0]] == ["goal", "report"]


@on_sqlite
def test_plain_retry_names_what_is_stale_and_its_advice_works(board, tree):
    goal, first, second, report = tree
    finish(board, first, second, report)
    with remarks() as said:
        board.retry(first.id)
    assert report.id in said[0]
    assert goal.id in said[0]
    assert second.id not in said[0]
    assert statuses(board, *tree) == "done ready done done"
    board.retry(first.id, downstream=True)
    assert statuses(board, *tree) == "todo ready done todo"


@on_sqlite
def test_downstream_stops_a_card_that_is_running_on_the_old_result(board, start, tree):
    _, first, second, report = tree
    finish(board, first, second)
    start(report)
    board.retry(first.id, downstream=True)
    assert statuses(board, *tree) == "todo ready done todo"


@pytest.mark.parametrize("way", ["verb", "choice", "after a cancel"])
def test_skipped_step_is_named_as_missing_to_the_next_card_and_in_the_result(board, tree, way):
    goal, first, second, report = tree
    finish(board, second)
    ask(board, first, "It broke.", BlockKind.GAVE_UP)
    if way == "verb":
        board.skip(first.id)
    elif way == "choice":
        board.respond(first.id, "跳过")
    else:
        board.cancel(first.id)
        board.respond(goal.id, "skip")
    assert statuses(board, *tree) == "todo archived done ready"
    assert "first (skipped)\nThis step was skipped" in board.context(report.id)
    finish(board, report)
    assert latest(board, goal).result == "old\n\nSkipped, and so missing from this result: first"
    with pytest.raises(Conflict, match="skipped already"):
        board.skip(first.id)
    board.retry(first.id, downstream=True)
    finish(board, first, report, result="whole")
    assert latest(board, goal).result == "whole"


@on_sqlite
def test_skipping_a_finished_step_redoes_the_report_without_it(board, tree):
    _, first, second, report = tree
    finish(board, first, result="withdrawn finding")
    finish(board, second, report)
    board.skip(first.id)
    assert statuses(board, *tree) == "todo archived done ready"
    assert "withdrawn finding" not in board.context(report.id)


@on_sqlite
def test_skip_does_not_win_a_quorum_while_another_parent_can(board):
    first = card(board, "first")
    second = card(board, "second")
    child = card(board, "child", first, second, quorum=1, cancel_rest=True)
    board.skip(first.id)
    assert statuses(board, second, child) == "ready todo"
    board.skip(second.id)
    assert statuses(board, child) == "ready"
