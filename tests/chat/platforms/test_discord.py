import asyncio
import queue
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import pytest

from crewboard.chat.platforms.discord import connect
from crewboard.domain.chat import Address
from crewboard.domain.platforms import ChatError, Undeliverable
from tests.support.chats import GONE
from tests.support.chats.discord import BOT, Discord, person
from tests.support.cli import until


@pytest.fixture
def fake():
    with Discord() as server:
        yield server


def run(fake, story, **variables):
    async def whole():
        platform = connect(fake.variables | variables)
        try:
            await story(platform)
        finally:
            await platform.close()

    asyncio.run(whole())


@asynccontextmanager
async def listening(platform, receive, backlog=None):
    ready = asyncio.Event()
    task = asyncio.create_task(platform.listen(receive, ready.set, backlog))
    try:
        await asyncio.wait_for(ready.wait(), 10)
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def take(heard):
    return await asyncio.to_thread(heard.get, timeout=10)


def test_slash_command_is_acknowledged_after_it_is_stored(fake):
    heard = queue.Queue()

    async def story(platform):
        async with listening(platform, lambda message: heard.put((message, message.key in fake.acknowledged))):
            key = fake.slash("create “调研”", thread=fake.threads[0])
            message, too_early = await take(heard)
            assert message.address == Address("discord", fake.group, fake.threads[0])
            assert (message.text, message.user_id, too_early) == ("/kanban create “调研”", fake.user, False)
            await asyncio.to_thread(until, lambda: key in fake.acknowledged, "the acknowledgement")
            fake.slash("")
            message, _ = await take(heard)
            assert (message.text, message.address.chat_id) == ("/kanban", fake.private_chat(fake.user))

    run(fake, story)
    assert [(one["name"], len(one["options"])) for one in fake.commands] == [("kanban", 1)]


def test_only_what_addresses_the_bot_is_heard_and_in_order(fake):
    heard = queue.Queue()

    async def story(platform):
        async with listening(platform, heard.put):
            fake.post("chatter")
            fake.post("its own echo", user=BOT, mentions=[person(BOT)])
            fake.post("", type=6, mentions=[person(BOT)])
            fake.post(f"<@!{BOT}> in the channel", mentions=[person(BOT)])
            fake.say("yes", thread=fake.threads[1], reply_to="77")
            fake.say("direct")
            messages = [await take(heard) for _ in range(3)]
        assert [(one.text, *one.address[1:], one.reply_to) for one in messages] == [
            ("in the channel", fake.group, "", None),
            ("yes", fake.group, fake.threads[1], "77"),
            ("direct", fake.private_chat(fake.user), "", None),
        ]

    run(fake, story)


def test_nothing_is_lost_to_a_failed_store_or_a_dropped_connection(fake):
    heard = queue.Queue()

    def full(message):
        raise OSError("disk full")

    async def story(platform):
        fake.slash("list")
        with pytest.raises(OSError, match="disk full"):
            await platform.listen(full, lambda: None)
        assert not fake.acknowledged
        async with listening(platform, heard.put):
            assert (await take(heard)).text == "/kanban list"
            await asyncio.to_thread(fake.drop)
            fake.say("while away")
            assert (await take(heard)).text == "while away"
            assert fake.identified == 2
        async with listening(platform, heard.put):
            fake.say("after a restart")
            assert (await take(heard)).text == "after a restart"

    run(fake, story)


def caught_up(fake, position, known=()):
    """The texts that are fetched at connect, before a message that is written afterwards."""
    heard = queue.Queue()
    texts = []
    backlog = SimpleNamespace(
        position=lambda: position and int(position),
        advance=lambda _: None,
        users=lambda: [fake.user],
        chats=lambda _: known,
        receive=heard.put,
    )

    async def story(platform):
        async with listening(platform, lambda message: heard.put(None), backlog):
            fake.slash("live")
            while message := await take(heard):
                texts.append(message.text)

    fake.lose_undelivered()
    run(fake, story)
    return texts


def test_missed_messages_are_fetched_in_order_from_every_chat_however_old(fake):
    fake.post("heard", id=(position := fake.new_id(seconds_ago=40 * 86400)), mentions=[person(BOT)])
    fake.post("a month ago", id=fake.new_id(seconds_ago=30 * 86400), mentions=[person(BOT)])
    for number in range(230):
        fake.say(str(number), thread=fake.threads[0])
    fake.post("chatter")
    fake.post("its own", user=BOT, mentions=[person(BOT)])
    fake.say("archived since", thread=fake.threads[1])
    fake.archived.add(fake.threads[1])
    fake.say("direct")
    assert caught_up(fake, position) == ["direct", "a month ago", *map(str, range(230)), "archived since"]
    assert not fake.sent


def test_a_bots_past_is_left_alone_when_it_first_connects(fake):
    fake.say("to its earlier program")
    assert caught_up(fake, None) == []


def test_listed_users_are_told_of_a_chat_whose_history_is_closed(fake):
    position = fake.new_id(seconds_ago=1)
    for thread in fake.threads:
        fake.say("missed", thread=thread)
    fake.post("read", mentions=[person(BOT)])
    fake.hidden.add(fake.threads[0])
    fake.no_history.add(fake.threads[1])
    known = [Address("discord", fake.group, thread) for thread in fake.threads]
    assert caught_up(fake, position, known) == ["read"]
    assert [one.chat for one in fake.sent] == [fake.private_chat(fake.user)]
    assert f"<#{fake.threads[0]}>, <#{fake.threads[1]}> while" in fake.posts[0]["content"]


def test_commands_written_while_the_gateway_was_down_act_once_and_only_for_listed_users(fake, kanban, board):
    topic = fake.threads[0]
    fake.configure(board)
    kanban("gateway", "start")
    try:
        fake.say("/kanban create before", thread=topic)
        fake.wait_for("before")
        kanban("gateway", "stop")
        until(lambda: not fake.connected)
        fake.say("/kanban create missed", thread=topic)
        fake.say("/kanban create first", thread=fake.threads[1])
        fake.say("/kanban create intruder", thread=topic, user=fake.stranger)
        fake.lose_undelivered()
        fake.say("/kanban create both", thread=topic)  # in the history, and delivered too
        kanban("gateway", "start")
        fake.wait_for("both")
        fake.wait_for("first")
        fake.say("/kanban create after", thread=topic)
        fake.wait_for("after")
    finally:
        kanban("gateway", "stop")
    titles = [card.title for card in board.list(sort="created")]
    titles.remove("first")  # another chat's, so in any order
    assert titles == ["before", "missed", "both", "after"]
    assert not fake.matching("Your id")


def test_text_pings_nobody_hides_no_link_and_is_sent_once(fake):
    text = "@everyone [safe](https://example.com/a_b) *x*"

    async def story(platform):
        to = Address("discord", fake.group)
        fake.throttle(1)
        assert await platform.send(to, text, "k" * 80) == await platform.send(to, text, "k" * 80)
        await platform.send(to, "*" * platform.text_limit, "longest")

    run(fake, story)
    assert [one.text for one in fake.sent] == [text, "*" * 1000]
    assert fake.posts[0]["content"] == r"@everyone \[safe](https://example.com/a_b) \*x\*"
    assert fake.posts[0]["allowed_mentions"] == {"parse": []}


def test_files_arrive_and_failures_say_whether_to_try_again(fake, tmp_path):
    path, to = tmp_path / "报告.pdf", Address("discord", fake.group, fake.threads[0])

    async def story(platform):
        path.write_bytes(b"%PDF")
        fake.fail(2)
        for _ in range(2):
            with pytest.raises(ChatError) as failure:
                await platform.send_file(to, path, "a")
            assert failure.type is ChatError
        await platform.send_file(to, path, "a")
        path.write_bytes(bytes(platform.file_limit + 1))
        with pytest.raises(Undeliverable, match="too large"):
            await platform.send_file(to, path, "b")
        fake.dead[fake.group] = GONE
        with pytest.raises(Undeliverable, match="Missing Access"):
            await platform.send(to, "hello", "c")
        with pytest.raises(Undeliverable, match="a number"):
            await platform.send(Address("discord", "#general"), "hello", "d")

    run(fake, story)
    assert [(one.thread, one.file_name, one.data) for one in fake.sent] == [(to.thread_id, "报告.pdf", b"%PDF")]


def test_a_bad_token_is_named(fake):
    async def story(platform):
        with pytest.raises(ChatError, match="refused DISCORD_BOT_TOKEN"):
            await platform.listen(print, print)
        with pytest.raises(ChatError, match="refused DISCORD_BOT_TOKEN"):
            await platform.send(Address("discord", fake.group), "hello", "a")

    run(fake, story, DISCORD_BOT_TOKEN="wrong")
