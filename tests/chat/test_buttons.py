"""A notice's choices as buttons, through a real gateway."""

import pytest

from crewboard.domain.states import BlockKind
from tests.support.chats.discord import Discord
from tests.support.chats.feishu import Feishu
from tests.support.chats.slack import Slack
from tests.support.chats.telegram import Telegram
from tests.support.kernel import ask


@pytest.mark.parametrize("platform", [Telegram, Feishu, Discord, Slack])
def test_words_spend_nothing_and_a_button_acts_only_once(board, kanban, platform):
    with platform() as chat:
        chat.configure(board)
        kanban.gateway()
        chat.say("/kanban create job")
        chat.wait_for("Created")
        (task,) = board.list()
        ask(board, task, "The first dollar is spent.", BlockKind.LIMIT)
        first = chat.wait_for("first dollar")
        assert first.buttons == {"Continue": "continue", "Cancel": "cancel"}

        chat.say("No, too expensive", reply_to=first.id)
        chat.press(chat.wait_for("still waits for a choice"), "Continue")
        chat.wait_for("goes on")
        ask(board, task, "The second dollar is spent.", BlockKind.LIMIT)
        chat.press(first, "Continue")
        chat.wait_for("nothing was done")
        details = board.show(task.id)
        assert (details.task.status, [one.body for one in details.comments]) == ("blocked", ["No, too expensive"])
