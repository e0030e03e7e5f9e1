"""Notices through a real gateway, while the chat server misbehaves."""

import pytest

from crewboard.domain.errors import Invalid
from tests.support.chats import BROKEN, DISGUISED, GONE
from tests.support.chats.feishu import Feishu
from tests.support.chats.telegram import TOKEN, Telegram
from tests.support.cli import until
from tests.support.workers import reaches


@pytest.fixture
def chat(board):
    with Telegram() as fake:
        fake.configure(board)
        yield fake


def finish(board, summary, chat_id, thread=None, platform="telegram", **more):
    card = board.create("a card")
    board.notify_subscribe(card.id, platform=platform, chat_id=chat_id, thread_id=thread)
    board.complete(card.id, summary=summary, **more)
    return card


def trouble(board, card):
    return " ".join(row.error or "" for row in board.notify_list(card.id))


def test_every_notice_arrives_once_and_in_order_through_failed_sends_and_a_crash(chat, board, kanban):
    first, second = chat.threads
    chat.fail(3)
    cards = [finish(board, f"result {number}", chat.group, first) for number in range(3)]
    gateway = kanban.gateway()
    until(lambda: "502" in trouble(board, cards[0]), "the second failure to show")
    gateway.kill()
    gateway.wait()
    assert not chat.sent

    finish(board, "result 3", chat.group, first)
    kanban.gateway()
    until(lambda: len(chat.refused) == 3, "the third failure")
    finish(board, "elsewhere", chat.group, second)
    chat.wait_for("result 3")
    assert [fault for fault, _ in chat.refused] == [DISGUISED, BROKEN, BROKEN]
    arrived = {thread: [s.text.splitlines()[-1] for s in chat.sent if s.thread == thread] for thread in chat.threads}
    assert arrived == {first: [f"result {number}" for number in range(4)], second: ["elsewhere"]}
    assert {sent.chat for sent in chat.sent} == {chat.group}
    assert TOKEN not in board.home.gateway_log.read_text()


def test_a_dead_destination_delays_no_other_and_is_shown(chat, board, kanban):
    chat.dead = {"1": BROKEN, "2": GONE}
    down, blocked = finish(board, "late", "1"), finish(board, "never", "2")
    kanban.gateway()
    until(lambda: "next try" in trouble(board, down) and "given up" in trouble(board, blocked), "both failures")
    assert "blocked by the user" in kanban("notify-list")
    assert TOKEN not in kanban("notify-list")
    finish(board, "alive", chat.user)
    chat.wait_for("alive")

    chat.dead = {}
    chat.wait_for("late")
    assert [sent.chat for sent in chat.sent] == [chat.user, "1"]


def test_long_text_is_split_and_resumed_and_an_oversized_file_is_named(chat, board, kanban, tmp_path):
    huge, small = tmp_path / "huge.bin", tmp_path / "small.txt"
    with huge.open("wb") as file:
        file.truncate(50_000_001)
    small.write_text("fits")
    summary = "😀" * 2500 + "end"
    chat.faults.extend([None, BROKEN])
    finish(board, summary, chat.user, artifacts=[str(huge), str(small)])
    kanban.gateway()
    until(lambda: chat.sent and chat.sent[-1].file_name, "the small file")
    *texts, file = chat.sent
    whole = "".join(sent.text for sent in texts)
    assert len(texts) > 1
    assert len(chat.refused) == 1
    assert summary in whole
    assert whole.count("😀") == 2500
    assert "huge.bin (50,000,001 bytes) is too large" in whole
    assert (file.file_name, file.data) == ("small.txt", b"fits")


def test_a_file_left_from_before_a_card_was_redone_is_named_as_earlier(chat, board, kanban, tmp_path):
    old, new, table = (tmp_path / name for name in ("old.txt", "new.txt", "table.txt"))
    for file in (old, new, table):
        file.write_text("figures")
    card = finish(board, "first", chat.user, artifacts=[str(old), str(table)])
    kanban.gateway()
    chat.wait_for("table.txt")
    assert not chat.matching("earlier version")
    board.retry(card.id)
    board.complete(card.id, summary="second", artifacts=[str(new), str(table)])
    until(lambda: len([sent for sent in chat.sent if sent.file_name]) == 5, "the files of both versions")
    [summary] = chat.matching("second")
    assert summary.text.count("earlier version") == 1
    assert "old.txt is from an earlier version" in summary.text


def test_a_secret_leaves_in_no_artifact_and_no_webhook_address(chat, board, kanban, tmp_path):
    (tmp_path / "dump.txt").write_text(f"token={TOKEN}")
    finish(board, "dumped", chat.user, artifacts=[str(tmp_path / "dump.txt")])
    kanban.gateway()
    chat.wait_for("holds one of this home's secrets")
    assert not any(sent.data for sent in chat.sent)
    with pytest.raises(Invalid, match="holds one of"):
        board.notify_subscribe(platform="webhook", chat_id=f"{chat.url}/{TOKEN}")


def test_a_projects_env_file_is_not_sent(chat, board, kanban, tmp_path):
    (tmp_path / ".env").write_text("STRIPE_KEY=sk_madeup_1111")
    finish(board, "set up", chat.user, artifacts=[str(tmp_path / ".env")])
    kanban.gateway()
    chat.wait_for("may hold a project's secrets")
    assert not any(sent.data for sent in chat.sent)


def test_a_copy_of_a_projects_key_is_not_sent_but_its_plain_values_are(chat, board, kanban, tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / ".env").write_text("STRIPE_KEY=sk_madeup_1111\nREGION=us-east-1\n")
    (folder / "settings.txt").write_text((folder / ".env").read_text())
    (folder / "report.txt").write_text("REGION=us-east-1\n")
    card = board.create("a card", workspace=f"dir:{folder}")
    board.notify_subscribe(card.id, platform="telegram", chat_id=chat.user)
    board.complete(card.id, summary="set up", artifacts=[str(folder / "settings.txt"), str(folder / "report.txt")])
    kanban.gateway()
    chat.wait_for("settings.txt could not be sent: It holds a key from a project's .env file.")
    files = until(lambda: [sent.file_name for sent in chat.sent if sent.data], "the report")
    assert files == ["report.txt"]


def test_a_second_poller_is_reported_and_stops_nothing_else(chat, board, kanban):
    chat.rival = True
    board.profiles_create("quick", command="echo worked")
    with Feishu() as other:
        other.configure(board)
        gateway = kanban.gateway()
        until(lambda: "Another program is polling" in board.home.gateway_log.read_text(), "the report")
        other.say("/kanban create job --assignee quick")
        other.wait_for("worked")
        reaches(board, board.list()[0], "done")
        finish(board, "still sent", chat.user)
        chat.wait_for("still sent")

        chat.rival = False
        chat.say("/kanban create 'heard again'")
        chat.wait_for("heard again")
        assert "Traceback" not in board.home.gateway_log.read_text()
        gateway.terminate()
        assert gateway.wait(20) == 0


def test_a_notice_whose_sending_cannot_be_recorded_is_sent_once(chat, board, kanban):
    with board.unfenced() as tx:
        tx.rows("CREATE TRIGGER full BEFORE UPDATE ON outbox BEGIN SELECT RAISE(ABORT, 'disk full'); END")
        tx.rows("CREATE TRIGGER full_too BEFORE INSERT ON sent_parts BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    finish(board, "only once", chat.group, chat.threads[0])
    kanban.gateway()
    chat.wait_for("only once")
    finish(board, "another turn", chat.group, chat.threads[1])
    chat.wait_for("another turn")
    with board.unfenced() as tx:
        tx.rows("DROP TRIGGER full")
        tx.rows("DROP TRIGGER full_too")
    finish(board, "the next", chat.group, chat.threads[0])
    chat.wait_for("the next")
    assert [sent.text.splitlines()[-1] for sent in chat.sent] == ["only once", "another turn", "the next"]
