"""What a person's sentences and replies do in a chat."""

import pytest

from crewboard import Board
from crewboard.access.actor import Actor
from crewboard.board import tasks
from crewboard.domain.states import BlockKind
from crewboard.verbs import chat_status
from tests.chat.test_history import as_worker, latest, say  # noqa: F401 - a fixture


@pytest.fixture
def become(board, say):  # noqa: F811
    """Link the chat's account to a new person. The result sends their messages."""

    def link(**options):
        board.users_add("ann", **options)
        board.users_link("ann", "telegram:7")
        return lambda *message: say(*message).content["text"]

    return link


def asking(board, kind):
    task = board.create("Work", assignee="writer")
    board.notify_subscribe(task.id, platform="telegram", chat_id="7")
    with Board(run_id=board.claim(task.id).current_run_id) as worker:
        worker.block(task.id, "Which colour?")
    with board.write() as tx:
        tasks.update(tx, board.show(task.id).task, block_kind=kind)
    return latest(board)


def test_reviewer_answers_and_starts_nothing(board, become):
    ann = become(access="reviewer")
    board.cron_add("@daily", "Digest", assignee="writer", ask=True, platform="telegram", chat_id="7")
    board.cron_run("digest")

    for message in (("GO", latest(board)), ("Write a poem",), ("@writer A poem",)):
        assert 'needs the access "member"' in ann(*message)
    assert board.list() == []
    assert "Answered" in ann("Blue", asking(board, BlockKind.QUESTION))
    at_limit = asking(board, BlockKind.TREE_LIMIT)
    assert 'needs the access "member"' in ann("continue", at_limit)
    assert board.show(at_limit.task_id).task.status == "blocked"


def test_held_person_makes_and_hears_of_only_their_tenants_work(board, become):
    ann = become(access="member", tenant=["acme"])
    board.create("zebra lawsuit", tenant="bolt")

    assert 'needs the access "admin"' in ann("/kanban here --no-tenant")
    ann("@writer A poem")
    ann("What is the status?")
    with as_worker(board, "What is the status?") as turn, turn.on(turn.board, Actor.run(turn.run_id)) as agent:
        chat_status.send_status(agent)

    assert "[acme] A poem" in latest(board).content["text"]
    assert "zebra" not in latest(board).content["text"]
