"""Buttons and send times on every platform: the real SDK against a fake on loopback."""

import asyncio
import threading
from contextlib import contextmanager
from importlib import import_module

import pytest

from crewboard.domain.chat import Address, Button
from tests.support.cli import until

CHOICES = [Button("Approve", "approve"), Button("退回", "send back 退回")]


@pytest.fixture(params=["Telegram", "Feishu", "Discord", "Slack"])
def chat(request):
    with getattr(import_module(f"tests.support.chats.{request.param.lower()}"), request.param)() as fake:
        yield fake


def connect(chat):
    return import_module(f"crewboard.chat.platforms.{chat.name}").connect(chat.variables)


def send(chat, text, buttons, thread=""):
    """Send from a connection that is closed before any press, as a gateway that restarts is."""
    to = Address(chat.name, chat.group if thread else chat.private_chat(chat.user), thread)

    async def once():
        platform = connect(chat)
        try:
            return await platform.send(to, text, chat.new_id(), buttons)
        finally:
            await platform.close()

    return to, asyncio.run(once())


@contextmanager
def listening(chat, receive):
    stop = threading.Event()

    async def listen():
        platform = connect(chat)
        job = asyncio.create_task(platform.listen(receive, lambda: None))
        await asyncio.to_thread(stop.wait)
        job.cancel()
        await asyncio.wait([job])
        await platform.close()

    thread = threading.Thread(target=lambda: asyncio.run(listen()))
    thread.start()
    try:
        until(lambda: chat.connected, "the bot to connect")
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("in_thread", [False, True])
def test_a_press_is_a_reply_with_the_buttons_words_and_is_stored_before_it_is_acknowledged(chat, in_thread):
    to, message_id = send(chat, "Is *this* right?", CHOICES, chat.threads[0] if in_thread else "")
    [sent] = chat.sent
    assert (sent.text, sent.buttons) == ("Is *this* right?", dict(CHOICES))
    got = []
    acknowledged_by_then = []

    def receive(message):
        acknowledged_by_then.append(len(chat.answered_presses))
        got.append(message)

    with listening(chat, receive):
        chat.press(sent, "退回", copies=2)
        chat.press(sent, "退回", user=chat.stranger)
        until(lambda: len(chat.answered_presses) == 3, "each press to be acknowledged")
    first, again, other = got
    assert (first.address, first.text, first.reply_to) == (to, "send back 退回", message_id)
    assert first.is_reply
    assert (first.user_id, other.user_id) == (chat.user, chat.stranger)
    assert first.key == again.key != other.key
    # An earlier press's acknowledgement may still be on its way, but a press's own can never have come.
    assert [count <= earlier for earlier, count in enumerate(acknowledged_by_then)] == [True] * 3


def test_buttons_past_a_platforms_limits_do_not_lose_the_message(chat):
    odd = [Button("Too long", "长" * 22), Button("Twice", "0"), Button("", "no label")]
    many = [Button(f"{number} {'选' * 100}", str(number)) for number in range(30)]
    text = "字" * connect(chat).text_limit
    send(chat, text, odd + many)
    [sent] = chat.sent
    assert sent.text == text
    assert list(sent.buttons.values()) == ["0", "no label", *map(str, range(1, 24))]


def test_a_message_that_waited_for_the_bot_has_the_time_at_which_it_was_sent(chat):
    said = chat.say("written while the gateway was down")
    got = []
    with listening(chat, got.append):
        until(lambda: got, "the message")
    assert said.time - 1 <= got[0].sent_at <= said.time


@pytest.mark.parametrize("chat", ["Telegram"], indirect=True)
def test_a_press_that_is_too_old_to_acknowledge_still_counts(chat):
    send(chat, "Well?", CHOICES)
    chat.presses_expired = True
    chat.press(chat.sent[0], "Approve")
    chat.say("next")
    got = []
    with listening(chat, got.append):
        until(lambda: len(got) == 2, "both")
    assert [message.text for message in got] == ["approve", "next"]
