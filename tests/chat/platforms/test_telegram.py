import asyncio
import logging
import traceback

import pytest

from crewboard.chat.platforms.telegram import connect
from crewboard.domain.chat import Address
from crewboard.domain.platforms import ChatError, Undeliverable
from tests.support.chats import BROKEN
from tests.support.chats.telegram import TOKEN, Telegram
from tests.support.cli import until


@pytest.fixture
def fake():
    with Telegram() as started:
        yield started


def use(fake, action, **variables):
    async def run():
        platform = connect(fake.variables | variables)
        try:
            return await action(platform)
        finally:
            await platform.close()

    return asyncio.run(run())


def listen(fake, receive):
    """Listen until every update has been confirmed."""

    async def run(platform):
        listening = asyncio.create_task(platform.listen(receive, lambda: None))
        await asyncio.to_thread(until, lambda: not fake.unconfirmed)
        listening.cancel()

    use(fake, run)


def failure_of_listening(fake, receive=print, kind=ChatError, **variables):
    with pytest.raises(kind) as caught:
        use(fake, lambda platform: platform.listen(receive, lambda: None), **variables)
    return str(caught.value)


def test_a_group_passes_on_only_what_is_meant_for_the_bot(fake):
    for text in ("lunch?", "/kanban@other_bot list", "@crew_bot_two hi", "ada@crew_bot.example"):
        fake.write(text, fake.group, "11")
    fake.write("/kanban list", fake.group, **{"from": {"id": 9, "is_bot": True, "first_name": "Other"}})
    fake.write("/Kanban@Crew_Bot list", fake.group, "11")
    fake.write("@crew_bot @researcher 看看", fake.group, message_thread_id=77)
    fake.say("yes", thread="12", reply_to="55")
    fake.write(None)
    heard = []
    listen(fake, heard.append)
    assert [(message.text, message.address.thread_id, message.reply_to) for message in heard] == [
        ("/Kanban list", "11", None),
        ("@researcher 看看", "", None),
        ("yes", "12", "55"),
        ("", "", None),
    ]


def test_a_message_that_could_not_be_stored_comes_again(fake):
    def disk_full(message):
        raise OSError("disk full")

    fake.say("keep me")
    failure_of_listening(fake, disk_full, OSError)
    heard = []
    listen(fake, heard.append)
    assert [message.text for message in heard] == ["keep me"]


def test_a_webhook_and_a_wrong_token_are_explained(fake):
    assert "Check TELEGRAM_BOT_TOKEN" in failure_of_listening(fake, TELEGRAM_BOT_TOKEN="1:wrong")
    assert "BotFather" in failure_of_listening(fake, TELEGRAM_BOT_TOKEN="my bot")
    fake.webhook = True
    assert "deleteWebhook" in failure_of_listening(fake)


def test_text_pings_nobody_and_previews_nothing(fake):
    to = Address("telegram", fake.group, "11")
    for text in ("😀 问@alice, <b>ada@example.com</b>", "@bob " * 101 + "!"):
        use(fake, lambda platform, text=text: platform.send(to, text, "key"))
        assert fake.sent[-1].text == text
    few, many = fake.forms
    assert few["entities"] == [{"type": "code", "offset": 4, "length": 6}]
    assert many["entities"] == [{"type": "pre", "offset": 0, "length": 506}]
    assert "parse_mode" not in few
    assert few["link_preview_options"] == '{"is_disabled": true}'


def test_a_group_is_followed_when_it_becomes_a_supergroup(fake):
    fake.migrated["-5"] = fake.group
    use(fake, lambda platform: platform.send(Address("telegram", "-5"), "hello", "key"))
    assert fake.wait_for("hello").chat == fake.group


def test_the_token_is_in_no_log_or_error(fake, caplog):
    caplog.set_level(logging.INFO)
    fake.faults.append(BROKEN)
    with pytest.raises(ChatError) as caught:
        use(fake, lambda platform: platform.send(Address("telegram", fake.user), "hello", "key"))
    assert not isinstance(caught.value, Undeliverable)
    assert "502" in str(caught.value)
    assert TOKEN not in caplog.text + "".join(traceback.format_exception(caught.value))
