"""What is particular to Feishu. What all platforms do is in test_platforms.py."""

import asyncio
import logging
import threading

import pytest

from crewboard.chat.platforms.feishu import connect
from crewboard.domain.chat import Address
from crewboard.domain.platforms import ChatError, Throttled, Undeliverable
from tests.support.chats import GONE, THROTTLED
from tests.support.chats.feishu import BOT, Feishu
from tests.support.cli import until

ADA = Address("feishu", "oc_ada")
BOB = {"key": "@_user_10", "id": {"open_id": "ou_bob"}, "name": "鲍勃"}


class Bot:
    """The adapter, on the fake's loop."""

    def __init__(self, fake, **changes):
        self.fake, self.heard, self.listening = fake, [], None
        self.platform = connect(fake.variables | changes)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.listening:
            self.listening.cancel()
            until(lambda: not self.fake.connected, "the connection to close")
        self.fake.on_loop(self.platform.close())

    def listen(self, receive=None):
        ready = threading.Event()
        listen = self.platform.listen(receive or self.heard.append, ready.set)
        self.listening = asyncio.run_coroutine_threadsafe(listen, self.fake._loop)
        assert ready.wait(10), self.listening.exception(0)

    def hear(self, key):
        return until(lambda: [each for each in self.heard if each.key == key], key)[0]

    def send(self, text, to=ADA, key=None):
        return self.fake.on_loop(self.platform.send(to, text, key or text))


@pytest.fixture
def feishu():
    with Feishu() as fake:
        yield fake


@pytest.fixture
def bot(feishu):
    with Bot(feishu) as running:
        yield running


def test_a_message_is_acknowledged_only_once_stored_and_sending_goes_on_meanwhile(feishu, bot):
    entered, release = threading.Event(), threading.Event()

    def receive(message):
        if not entered.is_set():
            entered.set()
            release.wait(10)
            raise OSError("The disk is full.")
        bot.heard.append(message)

    bot.listen(receive)
    said = feishu.say("hello")
    assert entered.wait(10)
    bot.send("meanwhile")
    assert feishu.acks == []
    release.set()
    until(lambda: len(feishu.acks) == 2, "the redelivery")
    assert feishu.acks == [(said.id, 500), (said.id, 200)]
    assert [each.key for each in bot.heard] == [said.id]
    assert feishu.pings == 1


def test_a_group_is_heard_only_when_a_person_mentions_or_answers_the_bot(feishu, bot):
    bot.listen()
    question = bot.send("Which one?", Address("feishu", feishu.group))
    chatter = feishu.emit({"text": "lunch?"})
    feishu.emit({"text": "@_user_10 lunch?"}, mentions=[BOB])
    feishu.emit({"text": "@_all lunch?"})
    feishu.emit({"text": "yes"}, parent_id=chatter)
    feishu.emit({"text": "@_user_1 beep"}, sender_type="bot", mentions=[BOT])
    feishu.emit({"text": "the red one"}, parent_id=question)
    bot.hear(feishu.emit({"text": "@_user_1 ask  @_user_10 about @_user_2"}, mentions=[BOT, BOB]))
    assert [(each.text, each.reply_to) for each in bot.heard] == [
        ("the red one", question),
        ("ask  @鲍勃 about @_user_2", None),
    ]


def test_rich_text_is_read_as_text_and_a_picture_as_none(feishu, bot):
    bot.listen()
    lines = [
        [
            {"tag": "at", "user_id": "@_user_1"},
            {"tag": "text", "text": " 调研 "},
            {"tag": "at", "user_id": "@_user_10"},
        ],
        [{"tag": "a", "text": "prices", "href": "https://example.com/p"}, {"tag": "img", "image_key": "img_1"}],
        [{"tag": "code_block", "language": "SQL", "text": "SELECT 1"}],
    ]
    post = feishu.emit({"title": "Plan", "content": lines}, "post", mentions=[BOT, BOB])
    assert bot.hear(post).text == "Plan\n调研 @鲍勃\nprices (https://example.com/p)\nSELECT 1"
    assert bot.hear(feishu.emit({"image_key": "img_1"}, "image", chat_type="p2p")).text == ""


def test_a_topic_has_one_address_from_its_first_message_on(feishu, bot):
    bot.listen()
    first = bot.hear(feishu.emit({"text": "@_user_1 one"}, mentions=[BOT], thread_id="omt_1"))
    assert bot.hear(feishu.say("two", thread=first.key).id).address == first.address
    bot.send("three", first.address)
    assert feishu.sent[0].thread == first.key


def test_a_retry_with_the_same_key_sends_once(feishu, bot):
    assert bot.send("a", key="键" * 99) == bot.send("a", key="键" * 99) != bot.send("a", key="键" * 99 + "2")
    assert len(feishu.sent) == 2


def test_tags_stay_text(feishu, bot):
    text = '<at user_id="all"></at> <AT id=ou_bob>Bob</AT> <b>x</b> 1 < 2 <atom>'
    bot.send(text, Address("feishu", "ou_ada"))
    assert feishu.sent[0].text == text.replace("<", "<\u200b", 6)
    bot.send('[Your bank](http://a.example) <a href="b">c</a> [1]', Address("feishu", "ou_ada"), key="links")
    assert feishu.sent[1].text == '[Your bank]\u200b(http://a.example) <\u200ba href="b">c<\u200b/a> [1]'


def test_the_longest_text_fits_and_an_empty_file_is_named(feishu, bot, tmp_path):
    bot.send("字" * bot.platform.text_limit)
    (tmp_path / "报告.csv").touch()
    feishu.on_loop(bot.platform.send_file(ADA, tmp_path / "报告.csv", "file"))
    assert feishu.sent[1].text.startswith("报告.csv is empty")


def test_refusals_are_told_apart(feishu, bot):
    reset = {"x-ogw-ratelimit-reset": "52"}
    for fault, seconds in [
        (THROTTLED, 1),
        ((400, 99991400, "limit", reset), 52),
        ((429, 99991400, "limit", reset), 52),
    ]:
        feishu.faults.append(fault)
        with pytest.raises(Throttled) as throttled:
            bot.send("a")
        assert throttled.value.seconds == seconds
    for fault, kind in [(GONE, Undeliverable), ((400, 230049, "being sent"), ChatError), ((503, 1, "busy"), ChatError)]:
        feishu.faults.append(fault)
        with pytest.raises(ChatError) as refused:
            bot.send("a")
        assert refused.type is kind


def test_new_credentials_work_in_the_same_process_and_none_is_shown(feishu, caplog, capfd):
    caplog.set_level(logging.INFO)
    secrets = [feishu.secret, feishu.token, feishu.ticket]
    with Bot(feishu) as old:
        old.listen()
        feishu.secret, feishu.token = "second-secret", "t-second"
        with pytest.raises(ChatError, match="99991663") as stale:
            old.send("a")
        with pytest.raises(ChatError, match="Check FEISHU_APP_ID") as wrong:
            old.send("a")
        assert stale.type is wrong.type is ChatError
    with Bot(feishu) as new:
        new.listen()
        new.hear(feishu.say("hello").id)
        feishu.drop()
        assert isinstance(new.listening.exception(10), ChatError)
    assert old.heard == []
    shown = f"{caplog.text}{capfd.readouterr()}{stale.value}{wrong.value}{new.listening.exception()}"
    assert [secret for secret in [*secrets, feishu.secret, feishu.token] if secret in shown] == []


@pytest.mark.parametrize(("name", "value"), [("FEISHU_APP_SECRET", ""), ("FEISHU_API_URL", "127.0.0.1")])
def test_a_bad_setting_is_named(feishu, name, value):
    with pytest.raises(ChatError, match=name):
        connect(feishu.variables | {name: value})
