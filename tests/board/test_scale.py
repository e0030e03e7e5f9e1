"""Graphs of the largest size that is allowed, in the views that walk them."""

import json
from itertools import pairwise

import pytest

from crewboard.board.inbox import Thread
from crewboard.calls.parser import parse
from crewboard.chat import commands
from crewboard.domain.chat import Address
from crewboard.domain.errors import TooLarge
from crewboard.rendering.graphs import mermaid
from tests.support.kernel import card, on_sqlite, statuses


@on_sqlite
@pytest.mark.parametrize("in_series", [True, False], ids=["chain", "fan"])
def test_ten_thousand_cards_are_drawn_explained_and_cancelled(board, in_series):
    steps = {
        "many": {"title": "part {{ item }}", "for_each": [*range(9999)], "in_series": in_series},
        "join": {"title": "join", "needs": "many"},
    }
    made = board.workflow(json.dumps({"title": "big", "defaults": {"assignee": "writer"}, "steps": steps}))
    first, (join,) = made.steps["many"][0], made.steps["join"]
    assert board.show(made.id).progress == (0, 10_000)
    assert "9,996 more" in board.why(join).reason
    assert len(board.context(made.id)) <= board.settings.context_chars
    assert sum("part " in line for line in mermaid(board.graph(join))) == 9999
    said, _ = commands.run(board, parse(["graph"]), Address("telegram", "1", ""), Thread(), "en")
    assert len(said) < 21_000 and "too long for a chat" in said
    assert len(board.cancel(first, tree=True)) == (10_000 if in_series else 2)


@on_sqlite
def test_long_chain_of_cards_that_only_waited_finishes_at_once(board, start):
    with board.write():
        chain = [card(board) for _ in range(400)]
    subtasks = []
    for task in chain:
        with start(task) as worker, worker.write():
            subtasks.append(card(worker).id)
            worker.complete()
    with board.write():
        for parent, child in pairwise(chain):
            board.link(parent.id, child.id)
    board.complete(subtasks[::-1])
    assert set(statuses(board, *chain).split()) == {"done"}


def test_whole_board_past_the_limit_is_drawn_only_from_a_card(board, monkeypatch):
    monkeypatch.setattr("crewboard.services.task_graph._MOST_TASKS", 2)
    first, _ = board.create("one"), board.create("two")
    assert len(board.graph().tasks) == 2
    board.create("three")
    with pytest.raises(TooLarge, match="Name a card"):
        board.graph()
    assert [task.id for task in board.graph(first.id).tasks] == [first.id]
