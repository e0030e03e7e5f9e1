import pytest

from crewboard import Board, CrewboardError


def test_removed_board_comes_back_whole_and_paused_unless_its_name_is_taken(board):
    board.boards_create("market-research")
    with Board("market-research") as first:
        card = first.create("Kept")
    board.boards_rm("market-research")
    label = board.boards_removed()[0].label
    board.boards_create("market-research")

    with pytest.raises(CrewboardError, match="another board"):
        board.boards_restore(label)
    board.boards_rm("market-research", delete=True)

    assert board.boards_restore("market-research").paused == "the board was restored"
    assert board.boards_removed() == []
    with Board("market-research") as back:
        assert back.show(card.id).task.title == "Kept"
