from tests.support.workers import HELD, release, working


def test_change_to_a_running_command_says_that_only_a_restart_delivers_it(board, kanban, tmp_path):
    board.profiles_create("script", command=HELD)
    card = board.create("work", assignee="script")
    (tmp_path / "notes.txt").write_text("notes")
    kanban.gateway()
    working(board, card)
    for change in (["comment", "first"], ["edit", "--body", "new"], ["attach", str(tmp_path / "notes.txt")]):
        done = kanban.run(change[0], card.id, *change[1:])
        assert f"Only a restart will deliver this: kanban reclaim {card.id}" in done.stderr
    assert ", unseen\n    first" in kanban("show", card.id)

    board.reclaim(card.id)
    working(board, card, attempt=2)
    board.comment(card.id, "second")
    release(board, card)
    assert [comment.delivery for comment in board.show(card.id).comments] == ["seen", "unseen"]
