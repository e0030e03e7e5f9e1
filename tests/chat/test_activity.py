"""Typing and a goal's progress message: the chat loop and the real SDKs, against each platform's fake."""

import asyncio
from contextlib import closing

import pytest

from crewboard import Board
from crewboard.board import notices
from crewboard.chat import activity
from crewboard.chat.hub import Hub
from crewboard.delivery import progress
from crewboard.domain.chat import Address
from crewboard.domain.platforms import Undeliverable
from crewboard.services.chat import tenants
from crewboard.settings import platforms
from tests.chat.test_platforms import chat  # noqa: F401 - a fixture
from tests.support.chats import BROKEN, DISGUISED, THROTTLED
from tests.support.cli import until

HERE = Address("telegram", "7")


@pytest.fixture(autouse=True)
def hurried(monkeypatch, board):
    monkeypatch.setattr(progress, "FIRST_AFTER", 0)
    monkeypatch.setattr(activity, "EDIT_SECONDS", 0.02)
    monkeypatch.setattr(activity, "_LOOK_SECONDS", 0.02)
    board.profiles_create("writer", command="true", may_assign=["writer"])


def plan(board, goal, *titles):
    with Board(run_id=goal.current_run_id) as worker:
        steps = [worker.create(title, assignee="writer").id for title in titles]
        worker.complete(summary="Planned.")
    return steps


def test_chat_sees_typing_and_then_one_message_that_follows_the_goal(chat, board, model):  # noqa: F811
    chat.configure(board)
    thread = chat.threads[0]
    with closing(Hub(board.home)):
        chat.say("Compare *three* desks", thread=thread)
        goal = board.claim(until(lambda: list(board.list()), "the turn")[0].id)
        assert until(lambda: chat.typing, "typing")[0] == (chat.group, thread)
        oak, pine, glass = plan(board, goal, "Oak", "Pine", "Glass")
        until(lambda: not getattr(chat, "reactions", None), "the reaction to go")
        board.claim(oak)
        message = chat.wait_for("0 of 3")
        assert message.thread == thread
        assert message.text.startswith(f"Compare *three* desks ({goal.id})")
        assert "Oak · running" in message.text
        chat.edit_faults.extend([DISGUISED, BROKEN, THROTTLED])
        board.complete(oak, summary="Fine")
        assert chat.wait_for("1 of 3") is message
        if chat.name not in ("feishu", "slack"):  # in their threads, a reply cannot name a message
            chat.say("No veneer", reply_to=message.id, thread=thread)
            until(lambda: board.show(goal.id).comments, "the reply to become a comment")
    board.complete(pine, summary="Fine")
    board.complete(glass, summary="Glass wins")
    with closing(Hub(board.home)):
        assert chat.wait_for("3 of 3 · done") is message
    assert chat.matching("Steps done") == [message]
    assert chat.matching("Glass wins")


def test_edit_to_the_same_text_passes_and_one_of_a_deleted_message_is_refused(chat):  # noqa: F811
    to = Address(chat.name, chat.private_chat(chat.user))

    async def edit_twice():
        connection = platforms.connector(platforms.find(chat.name))(chat.variables)
        message_id = await connection.send_editable(to, "One", "key")
        await connection.edit(to, message_id, "One")
        chat.sent.clear()
        with pytest.raises(Undeliverable):
            await connection.edit(to, message_id, "Two")
        await connection.close()

    asyncio.run(edit_twice())


class Refusing:
    async def send_editable(self, to, text, key):
        raise Undeliverable("No.")


@pytest.fixture
def goal(board):
    """A goal of the tenant bolt that the chat hears of, with a step that runs."""
    card = board.create("Goal", assignee="writer", tenant="bolt")
    board.claim(plan(board, board.claim(card.id), "Oak", "Pine")[0])
    board.notify_subscribe(card.id, platform=HERE.platform, chat_id=HERE.chat_id)
    assert progress.due(board, card.id, HERE)
    return card.id


def test_progress_waits_for_a_notice(board, goal):
    with board.write() as tx:
        notices.say(tx, HERE, "Which one?")
    assert not progress.due(board, goal, HERE)


def test_progress_of_another_tenant_is_not_shown(board, goal):
    tenants.tie(board, HERE, "acme")
    assert not progress.due(board, goal, HERE)


def test_refused_message_is_given_up(board, goal):
    asyncio.run(progress.show(board, Refusing(), progress.due(board, goal, HERE)))
    board.claim(next(iter(board.list(status="ready"))).id)
    assert not progress.due(board, goal, HERE)
