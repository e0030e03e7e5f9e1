"""What only Slack does: the real SDK against a fake on loopback."""

import asyncio
import re
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from crewboard.chat.hub import Hub
from crewboard.chat.platforms import slack, slack_files, slack_history
from crewboard.domain.chat import Address, ChatFile
from crewboard.domain.errors import Invalid
from crewboard.domain.formatted import Span
from crewboard.domain.platforms import ChatError, Throttled, Undeliverable
from tests.chat.platforms.test_buttons import listening, send
from tests.support.chats import BROKEN, DISGUISED, GONE, THROTTLED, Upload
from tests.support.chats.slack import APP_TOKEN, BOT, BOT_TOKEN, Slack
from tests.support.cli import until


@pytest.fixture
def chat():
    with Slack() as fake:
        yield fake


def run(chat, use, **variables):
    async def once():
        connection = slack.connect(chat.variables | variables)
        try:
            return await use(connection)
        finally:
            await connection.close()

    return asyncio.run(once())


def heard(chat, write):
    got = []
    with listening(chat, got.append):
        write()
        until(lambda: not chat.unacknowledged, "every event to be acknowledged")
    return got


def direct(chat):
    return Address("slack", chat.private_chat(chat.user))


def test_an_event_that_could_not_be_stored_is_not_acknowledged(chat):
    def full(message):
        raise OSError("The disk is full")

    chat.say("keep me")
    with pytest.raises(OSError, match="disk is full"):
        run(chat, lambda connection: connection.listen(full, lambda: None))
    until(lambda: not chat.connected, "the socket to close")
    assert not chat.acknowledged
    assert [message.text for message in heard(chat, lambda: None)] == ["keep me"]


def test_both_events_of_a_mention_are_one_message(chat):
    first, second = heard(chat, lambda: chat.post(f"<@{BOT}> hello"))
    assert first == second
    assert (first.address, first.text, first.user_name) == (Address("slack", chat.group), "hello", "Ada")


def test_in_a_channel_only_a_mention_or_a_thread_under_the_bots_message_counts(chat):
    def write():
        chat.post("to colleagues")
        chat.post("to colleagues", thread_ts=chat.threads[0], parent_user_id=chat.user)
        chat.post(f"<@{BOT}> from a bot", bot_id="B0OTHER")
        chat.post(f"<@{BOT}> has joined", subtype="channel_join")
        chat.post("blue", thread_ts="1700000009.000100", parent_user_id=BOT)

    (reply,) = heard(chat, write)
    assert (reply.address, reply.text, reply.reply_to) == (Address("slack", chat.group), "blue", "1700000009.000100")
    assert reply.is_reply


def test_a_press_under_a_message_with_replies_stays_outside_its_thread(chat):
    to, message_id = send(chat, "Well?", [("Yes", "yes")])
    got = []
    with listening(chat, got.append):
        chat.say("One moment", reply_to=message_id)
        chat.press(chat.sent[0], "Yes")
        until(lambda: len(got) == 2, "both")
    assert {(message.address, message.reply_to) for message in got} == {(to, message_id)}


def test_text_arrives_as_it_was_typed(chat):
    wire = (
        "Fix <http://main.py|main.py> &amp;&amp; &lt;b&gt; &amp;lt; for <mailto:a@b.example|a@b.example> in <#C1|ops> "
        "<!here> <@U0EVE>: <https://a.example/?x=1&amp;y=2>, <https://b.example|the docs>"
    )
    (message,) = heard(chat, lambda: chat.post(wire, channel=direct(chat).chat_id))
    assert message.text == (
        "Fix main.py && <b> &lt; for a@b.example in #ops "
        "@here @U0EVE: https://a.example/?x=1&y=2, the docs (https://b.example)"
    )


def test_the_bots_text_stays_text(chat):
    text = "<!channel> <@U0EVE> @here <https://evil.example|bank> &amp; *a* " + "&" * 2900
    send(chat, text, [])
    (sent,) = chat.sent
    (post,) = chat.posts
    assert (sent.text, sent.styles) == (text, [])
    assert post["text"].startswith("&lt;!channel&gt; ")
    assert (post["parse"], post["mrkdwn"], post["unfurl_links"], post["unfurl_media"]) == ("none", False, False, False)


def test_a_quotation_and_a_listing_are_parts_of_their_own(chat):
    spans = [Span("He said:\n"), Span("No", quoted=True), Span("\n"), Span("x = 1", listing=True)]
    run(chat, lambda connection: connection.send_formatted(direct(chat), spans, "key"))
    assert (chat.sent[0].text, chat.sent[0].styles) == ("He said:\nNo\nx = 1", [("blockquote", "No"), ("pre", "x = 1")])


def test_a_slash_command_runs_only_where_the_bot_can_answer(chat):
    got = []
    with listening(chat, got.append):
        places = [chat.group, direct(chat).chat_id, "C0OTHER", "D0TWOPEOPLE"]
        envelopes = [chat.slash("create 'a & b'", place) for place in places]
        until(lambda: len(chat.acknowledged) == 4, "each to be acknowledged")
    assert [chat.acknowledged[one]["text"][:8] for one in envelopes] == ["Received"] * 2 + ["Nothing "] * 2
    assert {(one.address.chat_id, one.text) for one in got} == {(one, "/kanban create 'a & b'") for one in places[:2]}


def test_a_routine_disconnection_is_no_failure_but_a_disabled_link_is(chat):
    async def listen(connection):
        job = asyncio.create_task(connection.listen(lambda _: None, lambda: None))
        for count, reason in enumerate(["refresh_requested", "warning", "link_disabled"], 1):
            await asyncio.to_thread(until, lambda count=count: chat.connections == count, "a connection")
            await asyncio.to_thread(chat.disconnect, reason)
        await job

    with pytest.raises(ChatError, match="Socket Mode has been turned off"):
        run(chat, listen)


@pytest.mark.parametrize(
    ("name", "token"),
    [("SLACK_BOT_TOKEN", "xoxb-old"), ("SLACK_BOT_TOKEN", APP_TOKEN), ("SLACK_APP_TOKEN", BOT_TOKEN)],
)
def test_a_wrong_token_is_named(chat, name, token):
    with pytest.raises(ChatError, match=f"Slack refused {name}"):
        run(chat, lambda connection: connection.listen(lambda _: None, lambda: None), **{name: token})


def test_a_missing_app_token_is_named():
    with pytest.raises(Invalid, match="config set SLACK_APP_TOKEN"):
        slack.connect({"SLACK_BOT_TOKEN": BOT_TOKEN})


@pytest.mark.parametrize(
    ("fault", "kind"), [(THROTTLED, Throttled), (BROKEN, ChatError), (DISGUISED, ChatError), (GONE, Undeliverable)]
)
def test_only_a_refusal_gives_a_message_up(chat, fault, kind):
    chat.faults.append(fault)
    with pytest.raises(kind) as raised:
        send(chat, "Hello", [])
    assert isinstance(raised.value, Undeliverable) == (fault == GONE)
    assert not chat.sent


def test_a_file_that_cannot_be_sent_says_why(chat, tmp_path):
    path = tmp_path / "notes.txt"
    chat.scopes.remove("files:write")
    for data, reason in [(b"", "no empty file"), (b"notes", "Add the scope files:write")]:
        path.write_bytes(data)
        with pytest.raises(Undeliverable, match=reason):
            run(chat, lambda connection: connection.send_file(direct(chat), path, "key"))


def test_a_file_that_is_kept_elsewhere_is_not_given_the_token(chat):
    upload = Upload("plan.doc", b"")
    chat.uploads[upload.id] = upload
    for fields in ({"is_external": True}, {"url_private_download": f"{chat.url}/api/auth.revoke"}):
        chat.file_fields = fields
        with pytest.raises(Undeliverable, match="only a link"):
            run(chat, lambda connection: connection.locate(ChatFile(upload.id, upload.name)))


def test_only_slacks_file_host_is_its_own():
    hosts = [
        "https://files.slack.com",
        "http://files.slack.com",
        "https://files.slack.com.example",
        "https://a.example",
    ]
    own = [host for host in hosts if slack_files.is_slacks_own(f"{host}/files-pri/T0-F0/a", "https://slack.com")]
    assert own == ["https://files.slack.com"]


def test_what_was_written_while_the_gateway_was_down_acts_once_in_order(chat, board, monkeypatch):
    monkeypatch.setattr(slack_history, "PAGE", 2)
    monkeypatch.setattr(slack_history, "OLDER_MESSAGES", 1)
    old_thread, newest_thread = chat.threads
    board.pause()
    chat.configure(board)
    chat.say("/kanban create 'before the first start'")
    chat.lose_undelivered()
    with closing(Hub(board.home)):
        chat.say("/kanban create 'seen'", thread=old_thread)
        chat.wait_for("seen")
    until(lambda: not chat.connected, "the socket to close")

    for number in range(5):
        chat.say(f"/kanban create 'direct {number}'")
    chat.say("/kanban create 'in a known thread'", thread=old_thread)
    chat.say("/kanban create 'in a new thread'", thread=newest_thread)
    chat.say("/kanban create 'intruder'", user=chat.stranger)
    chat.post("/kanban create 'not for the bot'")
    chat.lose_undelivered()
    chat.say("/kanban create 'direct 5'")  # Slack still has its event
    chat.history_faults.extend([BROKEN, THROTTLED])
    with closing(Hub(board.home)):
        for text in ("direct 5", "known thread", "new thread"):
            chat.wait_for(text)
        until(lambda: not chat.unacknowledged, "the event to be acknowledged")
    missed = [f"direct {number}" for number in range(6)]
    assert sorted(card.title for card in board.list()) == [*missed, "in a known thread", "in a new thread", "seen"]
    assert [re.search(r"direct \d", sent.text)[0] for sent in chat.matching("direct")] == missed
    assert not chat.matching(chat.stranger)


def test_the_manifest_in_the_docs_has_the_scopes_of_every_method(chat):
    page = (Path(__file__).parents[3] / "docs/chat-setup.md").read_text()
    manifest = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == chat.scopes | {"app_mentions:read", "commands"}


def test_doctor_names_each_step_that_is_left_and_shows_no_token(chat, board, kanban):
    def finding():
        shown = kanban.run("doctor").stdout
        assert APP_TOKEN not in shown
        return shown

    board.config_set("SLACK_APP_TOKEN", APP_TOKEN)
    assert "config set SLACK_BOT_TOKEN" in finding()
    board.config_set("SLACK_BOT_TOKEN", BOT_TOKEN)
    assert "config set SLACK_ALLOWED_USERS" in finding()
