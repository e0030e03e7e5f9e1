"""One suite for every platform: the real gateway and the real SDK, against a fake on loopback."""

import re
from importlib import import_module

import pytest

from crewboard.domain.chat import Button
from tests.chat.platforms.test_buttons import send
from tests.support.chats import THROTTLED
from tests.support.cli import until

PAINTER = """
if grep -q 青色; then printf 'in 青色' > 报告.txt; kanban complete --summary 'Painted it' --artifact 报告.txt
else kanban block 'Which colour?'; fi
"""


@pytest.fixture(params=["Telegram", "Feishu", "Discord", "Slack"])
def chat(request):
    with getattr(import_module(f"tests.support.chats.{request.param.lower()}"), request.param)() as fake:
        yield fake


def test_the_board_is_run_from_chat(chat, board, kanban):
    """The steps share a gateway, since starting one costs more than all of them."""
    board.profiles_create("painter", command=PAINTER)
    chat.configure(board)
    kanban.gateway()
    until(lambda: chat.connected, "the bot to connect")
    for thread in ("", chat.threads[0]):
        a_card_asks_and_delivers_where_it_was_made(chat, board, thread)
    a_stranger_is_told_only_their_id(chat, board)
    a_redelivery_does_nothing_twice(chat, board)
    a_press_passes_the_same_gate_as_a_message(chat, board)
    a_key_is_masked_and_its_writer_told(chat, board)
    a_rate_limit_is_waited_out(chat)
    messages_sent_during_a_cut_arrive_in_order(chat, board)


def titled(board, start):
    return [task for task in board.list() if task.title.startswith(start)]


def a_card_asks_and_delivers_where_it_was_made(chat, board, thread):
    chat.sent.clear()
    said = chat.say("/kanban create “Paint the 门” --assignee painter", thread=thread)
    question = chat.wait_for("Which colour?")
    card = re.search(r"t_[0-9a-f]{8}", question.text)[0]
    assert board.show(card).task.title == "Paint the 门"

    chat.say("青色", thread=thread, reply_to=question.id)
    file = until(lambda: [sent for sent in chat.sent if sent.file_name], "the file")[0]
    assert (file.file_name, file.data) == ("报告.txt", "in 青色".encode())
    assert board.show(card).task.status == "done"
    created, asked, answered, done, _ = chat.sent
    assert card in created.text
    assert asked is question
    assert "已回答" in answered.text  # the chat has written Chinese
    assert "Painted it" in done.text
    assert {(sent.chat, sent.thread) for sent in chat.sent} == {(said.chat, thread)}


def a_stranger_is_told_only_their_id(chat, board):
    said = chat.say("/kanban create intruder", user=chat.stranger)
    chat.wait_for(chat.stranger)
    chat.say("/kanban create 'after the stranger'")
    chat.wait_for("after the stranger")
    assert [sent.text for sent in chat.sent if sent.chat == said.chat] == [f"Your id is {chat.stranger}"]
    assert not titled(board, "intruder")


def a_redelivery_does_nothing_twice(chat, board):
    said = chat.say("/kanban create 'only once'", copies=2)
    chat.wait_for("only once")
    chat.deliver(said)
    chat.say("/kanban create 'after the copies'")
    chat.wait_for("after the copies")
    assert len(titled(board, "only once")) == len(chat.matching("only once")) == 1


def a_press_passes_the_same_gate_as_a_message(chat, board):
    send(chat, "Choose", [Button("One", "/kanban create 'pressed 1'"), Button("Two", "/kanban create 'pressed 2'")])
    (offer,) = chat.matching("Choose")
    chat.press(offer, "One", user=chat.stranger)
    chat.press(offer, "Two", copies=2)
    chat.say("/kanban create 'after the presses'")
    chat.wait_for("after the presses")
    assert [card.title for card in titled(board, "pressed")] == ["pressed 2"]


def a_key_is_masked_and_its_writer_told(chat, board):
    board.config_set("GITHUB_PAT", "ghp_0123456789")
    chat.say("/kanban create 'Please set PARTITION_KEY to user_id2 with ghp_0123456789'")
    assert "你消息里的密钥" in chat.wait_for("Please set PARTITION_KEY to user_id2 with [secret]").text


def a_rate_limit_is_waited_out(chat):
    chat.throttle(1)
    chat.say("/kanban create 'held back'")
    chat.say("/kanban create 'behind it'")
    chat.wait_for("behind it")
    assert [fault for fault, _ in chat.refused] == [THROTTLED]
    assert chat.matching("held back") == [chat.sent[-2]]


def messages_sent_during_a_cut_arrive_in_order(chat, board):
    until(lambda: chat.connected, "the bot to listen")
    chat.drop()
    chat.say("/kanban create 'cut 1'")
    chat.say("/kanban create 'cut 2'")
    chat.wait_for("cut 2")
    assert chat.matching("cut 1") == [chat.sent[-2]]
    assert len(titled(board, "cut ")) == 2
