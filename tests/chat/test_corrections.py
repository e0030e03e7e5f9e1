"""A result that is finished while a later message of its chat is being read, through a real gateway."""

import threading

import pytest

from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.model import call, error

UNREAD = "made before your latest message was read"

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def chat(board):
    with Telegram() as fake:
        fake.configure(board)
        yield fake


def followed(board, *chat_ids, **more):
    card = board.create("Report", **more)
    for chat_id in chat_ids:
        board.notify_subscribe(card.id, platform="telegram", chat_id=chat_id)
    return card


@pytest.mark.parametrize(
    ("correction", "mark"), [("The rent is really 110,000", UNREAD), ("租金其实是十一万", "你的最新消息")]
)
def test_a_result_that_overtakes_a_correction_says_so_and_the_next_does_not(
    chat, board, model, kanban, correction, mark
):
    reading, may_answer = threading.Event(), threading.Event()

    def script(request):
        reading.set()
        may_answer.wait(120)
        return call("kanban_complete", summary="Noted.")

    model.script = script
    card = followed(board, chat.user, chat.group)
    of_a_client = followed(board, chat.user, tenant="acme")
    kanban.gateway()
    chat.say(correction)
    until(reading.is_set, "the turn to run", 120)
    board.complete(card.id, summary="old figures")
    board.complete(of_a_client.id, summary="other work")
    until(lambda: len(chat.matching("old figures")) == 2, "the result in both chats")
    assert {sent.chat: mark in sent.text for sent in chat.matching("old figures")} == {
        chat.user: True,
        chat.group: False,
    }
    assert mark not in chat.wait_for("other work").text

    may_answer.set()
    chat.wait_for("Noted.", timeout=120)
    board.retry(card.id)
    board.complete(card.id, summary="new figures")
    until(lambda: len(chat.matching("new figures")) == 2, "the corrected result")
    assert len(chat.matching(mark)) == 1


def test_a_stopped_turn_marks_only_earlier_work_and_the_mark_survives_a_restart(chat, board, model, kanban):
    model.script = lambda request: error(400, "This request cannot be answered.")
    board.config_set("max_failures", "1")
    earlier = followed(board, chat.user)
    gateway = kanban.gateway()
    chat.say("The rent is really 110,000")
    until(lambda: board.list(status="blocked"), "the turn to stop", 120)
    gateway.kill()
    gateway.wait()
    board.complete(earlier.id, summary="old figures")
    board.complete(followed(board, chat.user).id, summary="later work")
    kanban.gateway()
    assert UNREAD in chat.wait_for("old figures").text
    assert UNREAD not in chat.wait_for("later work").text


def test_a_message_that_became_a_plan_has_been_read(chat, board, model, kanban):
    def script(request):
        if request.title == "Measure":
            return call("kanban_block", reason="Which room?")
        if request.turns == 0:
            return call("kanban_create", title="Measure", assignee="researcher")
        return call("kanban_complete", summary="One step.")

    model.script = script
    card = followed(board, chat.user)
    kanban.gateway()
    chat.say("Find me a desk")
    chat.wait_for("Started as", timeout=120)
    board.complete(card.id, summary="figures")
    assert UNREAD not in chat.wait_for("figures").text
