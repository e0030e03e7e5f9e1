from datetime import datetime

import pytest

from crewboard import Board, CrewboardError
from crewboard.board import notices, tasks
from crewboard.dispatch import scheduler
from crewboard.domain import clock, zones
from crewboard.domain.chat import Address
from tests.support.chats.telegram import Telegram
from tests.support.model import call
from tests.support.schedules import make_due, race_to_fire

CHAT = Address("telegram", "7")
HERE = CHAT._asdict()


@pytest.fixture
def board(home):
    """A board on SQLite, because PostgreSQL's clock cannot be set."""
    with Board() as opened:
        opened.profiles_create("writer")
        yield opened


@pytest.fixture
def tick(board, monkeypatch):
    """Set the clock to a time in Shanghai, and let what is due fire."""

    def at(moment):
        monkeypatch.setattr(clock, "now", datetime.fromisoformat(f"{moment}+08:00").timestamp)
        assert any(scheduler.fire_due(board) > 0 for _ in range(5)), "it spins"

    board.config_set("timezone", "Asia/Shanghai")
    at("2030-01-01T07:00")  # in UTC it is still the day before
    return at


def said(board):
    with board.read() as tx:
        return [notice.content["text"] for notice in notices.unsent(tx, CHAT)]


@pytest.mark.parametrize(
    ("when", "due"),
    [
        ("Tomorrow １５：００", "2030-01-02 15:00"),
        ("9:30", "2030-01-01 09:30"),
        ("06:00", "2030-01-02 06:00"),
        ("90m", "2030-01-01 08:30"),
        ("2030-03-01 09:00", "2030-03-01 09:00"),
        ("2030-03-01T09:00Z", "2030-03-01 17:00"),
    ],
)
def test_time_is_read_in_the_persons_zone(board, tick, when, due):
    assert zones.stamp(board.remind(when, "Call").next_at, "Asia/Shanghai") == due


@pytest.mark.parametrize(
    ("when", "options", "message"),
    [
        ("today 06:00", {}, "has passed: it is now 2030-01-01 07:00 in Asia/Shanghai"),
        ("2029-12-31 09:00", {}, "has passed"),
        ("15", {}, "not a time"),
        ("2030-02-30 09:00", {}, "not a time"),
        ("2h", {"budget": "5k"}, "name an assignee"),
    ],
)
def test_bad_reminder_is_refused_and_leaves_nothing(board, tick, when, options, message):
    with pytest.raises(CrewboardError, match=message):
        board.remind(when, "Call", **options)
    assert board.cron_list() == []


def test_reminder_fires_once_at_its_time_and_leaves_the_list(board, tick):
    for _ in range(2):
        board.remind("15:00", "交报告", **HERE)
    tick("2030-01-01T14:59")
    assert said(board) == []
    for moment in ("2030-01-01T15:00", "2030-01-02T15:00", "2031-01-01T15:00"):
        tick(moment)
        assert (said(board), board.cron_list()) == (["Reminder: 交报告"], [])
    (card,) = board.list()
    assert (card.status, board.show(card.id).runs) == ("done", [])


def test_missed_reminder_comes_late_and_says_so_also_after_a_pause(board, tick):
    board.cron_pause(board.remind("15:00", "Call", **HERE).name)
    tick("2030-01-04T08:00")
    assert said(board) == []
    board.cron_resume("reminder")
    tick("2030-01-04T08:00")
    assert said(board) == ["Late reminder, due 2030-01-01 15:00: Call"]


def test_reminder_with_no_chat_leaves_an_open_card_and_tells_the_boards_subscribers(board, tick):
    with board.write() as tx:
        notices.subscribe(tx, notices.BOARD, CHAT)
    board.remind("1h", "Call")
    tick("2030-01-01T08:00")
    assert [(card.title, card.ending) for card in board.list()] == [("Call", None)]
    assert said(board) == ["Reminder: Call"]


def test_one_off_work_that_cannot_start_is_told_and_kept(board, tick):
    board.profiles_create("gone")
    board.remind("1h", "Check the shop", assignee="gone", **HERE)
    board.profiles_rm("gone")
    tick("2030-01-01T08:00")
    assert ["started nothing" in text for text in said(board)] == [True]
    board.profiles_create("gone")
    board.cron_resume("reminder")
    tick("2030-01-01T09:00")
    assert ([card.assignee for card in board.list()], board.cron_list()) == (["gone"], [])


def test_agents_limits_hold_for_reminders(board):
    def worker(chat):
        card = board.create("Turn", assignee="writer", tenant="acme")
        with board.write() as tx:
            tasks.update(tx, card, kind="chat_turn" if chat else "work", chat=chat)
            notices.subscribe(tx, card.id, CHAT)
        return Board(run_id=board.claim(card.id).current_run_id)

    board.config_set("agent_schedules", "1")
    with worker(None) as plain, worker(str(CHAT)) as turn:
        with pytest.raises(CrewboardError, match="Only a person"):
            plain.remind("1h", "Call")
        with pytest.raises(CrewboardError, match="own tenant"):
            turn.remind("1h", "Call", tenant="other")
        reminder = turn.remind("10m", "Call", platform="telegram", chat_id="8")
        assert (reminder.chat, reminder.tenant) == (CHAT, "acme")
        with pytest.raises(CrewboardError, match="at most 1"):
            turn.remind("2h", "Call again")


def test_racing_dispatchers_remind_once(database):
    with Board() as board:
        board.remind("1h", "Call", **HERE)
        make_due(board, -1)
        race_to_fire()
        assert (said(board), board.cron_list()) == (["Reminder: Call"], [])


def test_reminder_asked_for_in_words_arrives_with_no_model_call(board, model, kanban):
    def script(request):
        if request.turns == 0:
            return call("schedule_remind", when="tomorrow 15:00", title="交报告")
        return call("kanban_complete", summary=f"好的。{request.results[0]}")

    model.script = script
    board.config_set("timezone", "Asia/Shanghai")
    board.profiles_create("orchestrator")
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        chat.say("明天下午3点提醒我交报告")
        assert "15:00" in chat.wait_for("好的。").text
        requests = len(model.requests)
        with board.write() as tx:
            tx.rows("UPDATE schedules SET next_at = ?", tx.now)
            tx.changed = True
        chat.wait_for("提醒：交报告")
    assert (len(model.requests), board.cron_list()) == (requests, [])
