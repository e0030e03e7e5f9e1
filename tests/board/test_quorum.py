import pytest

from crewboard import CrewboardError
from tests.support.kernel import card, statuses


def test_card_starts_at_its_quorum_and_the_rest_go_on(board):
    voters = [card(board) for _ in range(3)]
    tally = card(board, "tally", *voters, quorum=2)
    board.complete(voters[0].id)
    assert board.why(tally.id).reason.startswith("1 of its quorum of 2 have succeeded; waiting for")
    board.complete(voters[1].id)
    assert statuses(board, *voters, tally) == "done done ready ready"
    board.claim(tally.id)
    assert board.link(card(board).id, tally.id).status == "running"


def test_cancel_rest_stops_the_losers_but_not_one_that_another_card_needs(board, start):
    voters = [card(board) for _ in range(4)]
    tally, other = card(board, "tally", *voters, quorum=1, cancel_rest=True), card(board, "other", voters[3])
    running = start(voters[1])
    board.complete(voters[0].id)
    assert statuses(board, *voters, tally, other) == "done archived archived ready ready todo"
    with pytest.raises(CrewboardError, match="is over"):
        running.complete()


def test_quorum_that_can_no_longer_be_met_is_explained(board):
    voters = [card(board) for _ in range(3)]
    tally = card(board, "tally", *voters, quorum=2)
    board.cancel([voters[0].id, voters[1].id])
    assert "can no longer be met: 0 succeeded, 2 cancelled, 1 unfinished" in board.why(tally.id).reason
    board.retry(voters[0].id)
    board.complete([voters[0].id, voters[2].id])
    assert statuses(board, tally) == "ready"


def test_senseless_quorum_is_refused(board, start):
    one = card(board)
    for options in ({"quorum": 2}, {"quorum": 0}, {"cancel_rest": True}):
        with pytest.raises(CrewboardError, match="quorum"):
            card(board, "tally", one, **options)
    with pytest.raises(CrewboardError, match="Only a person"):
        card(start(card(board)), "tally", one, quorum=1, cancel_rest=True)
