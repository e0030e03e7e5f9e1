import subprocess
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from crewboard import Board, CrewboardError
from crewboard.board import notices, tasks
from crewboard.dispatch import scheduler
from crewboard.domain import clock, cron
from crewboard.domain.chat import Address
from crewboard.services.chat import go

CHAT, OTHER = Address("telegram", "7"), Address("telegram", "8")
HERE = CHAT._asdict()


@pytest.fixture
def board(home):
    with Board() as opened:
        opened.profiles_create("writer")
        yield opened


@pytest.fixture
def tick(board, monkeypatch):
    """Set the clock, and let what is due fire."""

    def at(moment):
        seconds = datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else moment
        monkeypatch.setattr(clock, "now", lambda: seconds)
        assert any(scheduler.fire_due(board) > 0 for _ in range(5)), "it spins"
        return seconds

    at("2030-01-01T00:00Z")
    return at


def daily(board, title="Brief", **options):
    return board.cron_add("0 9 * * *", title, **{"tz": "UTC", "assignee": "writer", **options})


def said(board):
    with board.read() as tx:
        return notices.latest_for(tx, CHAT, 100)[::-1]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2030-03-29T12:00Z", ["30 02:30+0100", "31 03:00+0200", "01 02:30+0200"]),
        ("2030-10-25T12:00Z", ["26 02:30+0200", "27 02:30+0200", "28 02:30+0100"]),
    ],
)
def test_daily_schedule_fires_once_a_day_across_a_clock_change(board, tick, start, expected):
    first = tick(start)
    board.cron_add("30 2 * * *", "Nightly", tz="europe/berlin", assignee="writer", overlap=True)
    for quarter in range(3 * 96):
        tick(first + quarter * 900)
    made = sorted(card.created_at for card in board.list())
    assert [datetime.fromtimestamp(at, ZoneInfo("Europe/Berlin")).strftime("%d %H:%M%z") for at in made] == expected


def test_catching_up_in_the_repeated_hour_does_not_fire_again(board, tick):
    tick("2030-10-26T12:00Z")
    board.cron_add("30 2 * * *", "Nightly", tz="Europe/Berlin", assignee="writer", overlap=True)
    for moment in ("2030-10-27T02:10+01:00", "2030-10-27T02:31+01:00", "2030-10-27T23:00+01:00"):
        tick(moment)
        assert len(board.list()) == 1


def test_three_days_offline_make_one_card_and_a_clock_set_back_makes_none(board, tick):
    daily(board, overlap=True, body="All of it", priority=3, tenant="acme", budget="5k", max_runtime="2m", **HERE)
    for moment in ("2030-01-04T08:00Z", "2030-01-03T08:59Z", "2030-01-03T09:00Z"):
        tick(moment)
    (card,) = board.list()
    assert (card.body, card.priority, card.tenant, card.budget_tokens) == ("All of it", 3, "acme", 5000)
    assert (card.max_runtime_seconds, card.created_by) == (120, "schedule brief")
    assert board.cron_list()[0].next_at == datetime.fromisoformat("2030-01-04T09:00Z").timestamp()
    with board.read() as tx:
        assert notices.subscribers(tx, card.id) == [CHAT]


def test_firing_is_skipped_while_the_last_card_is_unfinished(board, tick, kanban):
    board.cron_add("* * * * *", "Poll", assignee="writer", **HERE)
    for minute in (1, 2, 3):
        tick(f"2030-01-01T00:0{minute}Z")
    (card,) = board.list()
    assert f"skipped. Its last card, {card.id}, has not ended" in kanban("cron", "list")
    assert [event.kind for event in board.events()].count("schedule_skipped") == 2
    assert [card.id in notice.content["text"] for notice in said(board)] == [True]
    with pytest.raises(CrewboardError, match="has not ended"):
        board.cron_run("poll")
    board.cancel([card.id])
    tick("2030-01-01T00:04Z")
    assert board.cron_list()[0].last_task_id != card.id


def test_failed_firing_is_reported_and_holds_up_no_other(board, tick):
    board.profiles_create("gone")
    daily(board, "Broken", assignee="gone", **HERE)
    daily(board, "Sound")
    board.profiles_rm("gone")
    tick("2030-01-01T09:00Z")
    assert [card.title for card in board.list()] == ["Sound"]
    assert [one.last_firing for one in board.cron_list()] == ["failed", "started"]
    assert ['"gone"' in notice.content["text"] for notice in said(board)] == [True]
    board.profiles_create("gone")
    tick("2030-01-02T09:00Z")
    assert board.cron_list()[0].last_firing == "started"


def test_paused_schedule_neither_fires_nor_catches_up(board, tick):
    daily(board, ask=True, **HERE)
    board.cron_run("brief")
    board.cron_pause("BRIEF")
    tick("2030-01-05T10:00Z")
    board.cron_resume("brief")
    tick("2030-01-05T11:00Z")
    assert len(said(board)) == 1 and go.start(board, CHAT, "GO", None) is None
    board.cron_rm("brief")
    assert board.cron_list() == board.list() == []


@pytest.mark.parametrize("text", ["GO", "ｇｏ！", " Go. ", "go Brief。", "“GO”"])
def test_asks_replace_each_other_and_go_starts_the_work_once(board, tick, text):
    daily(board, ask=True, **HERE)
    assert go.start(board, CHAT, text, None) is None
    tick("2030-01-01T09:00Z")
    tick("2030-01-02T09:00Z")
    assert len(said(board)) == 2 and board.list() == []
    for other in ("good", "go away", "don't go", "go?", "go and add Trello"):
        assert go.start(board, CHAT, other, None) is None
    assert go.start(board, OTHER, text, None) is None
    assert go.start(board, CHAT, text, None).title == "Brief"
    assert go.start(board, CHAT, text, None) is None and len(board.list()) == 1


def test_ask_that_is_replaced_withdrawn_or_taken_up_before_it_is_sent_is_never_sent(board):
    def unsent():
        with board.read() as tx:
            return [notice.content["schedule"] for notice in notices.unsent(tx, CHAT)]

    for name in ("again", "paused", "removed", "started"):
        daily(board, name, ask=True, **HERE)
        board.cron_run(name)
    board.cron_run("again")
    assert unsent() == ["paused", "removed", "started", "again"]
    board.cron_pause("paused")
    board.cron_rm("removed")
    go.start(board, CHAT, "GO started", None)
    assert unsent() == ["again"]


@pytest.mark.parametrize(
    ("weekdays", "days"),
    [("1–5", "12345"), ("Sat—Sun", "06"), ("mon-sun", "0123456"), ("wed,fri-1", "01356"), ("sun-sun", "0")],
)
def test_ranges_of_weekdays_and_zones_are_read_as_people_type_them(board, weekdays, days):
    schedule = board.cron_add(f"0 9 * * {weekdays}", "Brief", tz="Asia／Shanghai", assignee="writer")
    times = islice(cron.times(schedule.expression, schedule.zone, clock.now()), 7)
    assert {datetime.fromtimestamp(at, ZoneInfo("Asia/Shanghai")).strftime("%w") for at in times} == set(days)


def test_go_must_say_which_of_several_asks_it_means(board, tick):
    for title in ("Alpha", "调研", "Gamma"):
        daily(board, title, ask=True, **HERE)
    tick("2030-01-01T09:00Z")
    with pytest.raises(CrewboardError, match="GO alpha or GO gamma or GO 调研"):
        go.start(board, CHAT, "go", None)
    assert go.start(board, CHAT, "go　调研", None).title == "调研"
    assert go.start(board, CHAT, "go", said(board)[0]).title == "Alpha"
    assert go.start(board, CHAT, "go", said(board)[0]) is None
    assert go.start(board, CHAT, "go", None).title == "Gamma"


@pytest.mark.parametrize(
    ("expression", "options", "message"),
    [
        ("@dayly", {}, 'Did you mean "@daily"'),
        ("0 0 9 * * *", {}, "five fields"),
        ("0 25 * * *", {}, "bad hour"),
        ("0 0 30 2 *", {}, "day-of-month"),
        ("@daily", {"tz": "Shanghai"}, 'Did you mean "Asia/Shanghai"'),
        ("@daily", {"tz": "../etc"}, "not a time zone"),
        ("@daily", {"ask": True}, "needs a chat"),
        ("@daily", {"platform": "telegrm", "chat_id": "1"}, 'Did you mean "telegram"'),
        ("@daily", {"chat_id": "1"}, "--platform and --chat-id"),
        ("@daily", {"assignee": "writr"}, 'Did you mean "writer"'),
        ("@daily", {"assignee": None}, "No model or key"),
        ("@daily", {"budget": "lots"}, "not a budget"),
        ("@daily", {"name": "Brief"}, "already"),
    ],
)
def test_bad_schedule_is_refused_and_leaves_nothing(board, expression, options, message):
    kept = daily(board)
    with pytest.raises(CrewboardError, match=message):
        board.cron_add(expression, "Other", **{"assignee": "writer", **options})
    assert board.cron_list() == [kept] and board.list() == []


def test_command_stores_this_machines_zone_and_resolves_the_repository(board, kanban, tmp_path):
    repository = tmp_path / "repository"
    subprocess.run(["git", "init", "-q", repository], check=True)
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", *identity, "commit", "-qm", "First", "--allow-empty"], cwd=repository, check=True)
    command = ("cron", "add", "０ ９ * * MON", "Tidy up", "--assignee", "writer", "--workspace", "worktree")
    for _ in range(2):
        assert "0 9 * * mon (Asia/Tokyo)" in kanban(*command, cwd=repository, env={"TZ": "Asia/Tokyo"})
    assert [one["name"] for one in kanban.json("cron", "list")] == ["tidy-up"]
    assert 'Did you mean "tidy-up"' in kanban.refused("cron", "run", "tidyup")
    kanban("cron", "run", "tidy-up")
    (card,) = board.list()
    assert (card.repository, card.branch_name) == (str(repository.resolve()), f"kanban/{card.id}")


def test_only_a_chats_turn_has_schedules_and_only_within_its_bounds(board):
    def worker(chat):
        card = board.create("Turn", assignee="writer", tenant="acme", budget="8000 tokens", max_runtime=60)
        with board.write() as tx:
            tasks.update(tx, card, kind="chat_turn" if chat else "work", chat=chat)
            notices.subscribe(tx, card.id, CHAT)
        return Board(run_id=board.claim(card.id).current_run_id)

    daily(board, "Private", **OTHER._asdict())
    board.config_set("agent_schedules", "1")
    with worker(None) as plain, worker(str(CHAT)) as turn:
        for refused, message in [
            (lambda: daily(plain), "Only a person"),
            (plain.cron_list, "Only a person"),
            (lambda: turn.cron_rm("private"), "no schedule"),
            (lambda: turn.cron_run("private"), "Only a person"),
            (lambda: turn.cron_add("0,5 9 * * *", "Often", assignee="writer"), "every 1h"),
            (lambda: daily(turn, tenant="other"), "own tenant"),
            (lambda: daily(turn, budget="9k"), "bigger budget"),
            (lambda: daily(turn, workspace="worktree"), 'may set "workspace"'),
        ]:
            with pytest.raises(CrewboardError, match=message):
                refused()
        assert daily(turn, **OTHER._asdict()).chat == CHAT
        with pytest.raises(CrewboardError, match="at most 1"):
            daily(turn, "Second")
        assert [one.name for one in turn.cron_list()] == ["acme/brief"]
    card = board.show(board.cron_run("brief").last_task_id).task
    assert (card.tenant, card.budget_tokens, card.max_runtime_seconds, card.part_of) == ("acme", 8000, 60, None)


def test_a_missing_starter_is_created_for_its_schedule(board):
    board.config_set("model", "ollama:qwen3")
    daily(board, assignee="researcher")
    assert {one.name for one in board.profiles_list()} == {"researcher", "writer"}
