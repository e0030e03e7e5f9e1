import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime

from crewboard import Board
from crewboard.dispatch import dispatcher
from crewboard.dispatch.fork_servers import ForkServer
from crewboard.processes.locks import DISPATCHER, HomeLock
from tests.support.workers import now, outcomes, reaches


def most_at_once(runs):
    return max(sum(other.started_at <= run.started_at < other.ended_at for other in runs) for run in runs)


def test_caps_hold_across_boards_gateways_and_nudges_and_no_board_starves(board, kanban):
    board.profiles_create("solo", command="sleep 0.05", max_workers=1)
    board.profiles_create("many", command="sleep 0.2")
    with ExitStack() as stack:
        boards = [stack.enter_context(Board(board.boards_create(name).slug)) for name in ("a", "b", "c")]
        cards = [
            (one, one.create(role, assignee=role, priority=9 * (one.board == "a")))
            for one in boards
            for role in ["solo", "many"] * 4
        ]
        kanban.gateway("--max-workers", 3)
        for _ in range(20):
            board.catalog.ring("a")
        assert "already" in kanban.refused("gateway", "run")
        assert "Woke the gateway" in kanban("dispatch")
        runs = [(one.board, run) for one, card in cards for run in one.runs(reaches(one, card, "done").id)]
    runs.sort(key=lambda pair: pair[1].started_at)
    assert len(runs) == len(cards)
    assert most_at_once([run for _, run in runs]) == 3
    assert most_at_once([run for _, run in runs if run.profile == "solo"]) == 1
    assert {name for name, _ in runs[:3]} == {"a", "b", "c"}


def test_a_hold_survives_a_restart_and_unblock_gives_exactly_one_run(board, kanban):
    board.profiles_create("quick", command="true")
    parent = board.create("parent", assignee="quick")
    child = board.create("child", assignee="quick", parents=[parent.id])
    board.block(child.id, "not yet")
    gateway = kanban.gateway()
    reaches(board, parent, "done")
    assert "not yet" in kanban("list")
    gateway.terminate()
    gateway.wait()
    kanban.gateway()
    reaches(board, board.create("later", assignee="quick"), "done")
    assert now(board, child).status == "blocked" and outcomes(board, child) == []
    board.unblock([child.id])
    reaches(board, child, "done")
    assert outcomes(board, child) == ["completed"]


def test_list_and_why_name_a_deleted_profile_and_a_stopped_gateway(board, kanban):
    for name in ("gone", "quick"):
        board.profiles_create(name, command="true")
    orphan = board.create("orphan", assignee="gone", priority=9)
    board.profiles_rm("gone")
    gateway = kanban.gateway()
    reaches(board, board.create("other", assignee="quick"), "done")
    assert all('no profile "gone"' in kanban(*verb) for verb in (["list"], ["why", orphan.id]))
    gateway.terminate()
    gateway.wait()
    card = board.create("unattended", assignee="quick")
    assert all("no gateway is running" in kanban(*verb) for verb in (["list"], ["why", card.id]))
    assert outcomes(board, orphan) == []


def test_a_card_starts_at_its_time_and_not_before(board, kanban):
    board.profiles_create("quick", command="true")
    kanban.gateway()
    at = int(time.time()) + 2
    made = kanban.json("create", "timed", "--assignee", "quick", "--at", datetime.fromtimestamp(at, UTC).isoformat())
    board.wait([made["id"]], timeout=30)
    assert board.runs(made["id"])[0].started_at >= at


def run_without_a_tick(board, monkeypatch, until):
    monkeypatch.setattr(dispatcher, "_TICK", 60)
    seat = HomeLock(board.home, DISPATCHER)
    board.stats()
    assert seat.take()
    with closing(dispatcher.Dispatcher(board.home, seat, every_board=True)) as running:
        sleep = running._sleep

        def never_until_the_tick(seconds):
            started = time.monotonic()
            changed = sleep(min(seconds, 10))
            assert time.monotonic() - started < 10, "only the tick would have woken the dispatcher"
            return changed

        monkeypatch.setattr(running, "_sleep", never_until_the_tick)
        running.run(lambda: until(running))
    seat.leave()


def test_a_new_profile_is_warmed_without_a_card_or_a_tick(board, monkeypatch):
    def warming(running):
        if not (board.home.profiles / "new").exists():
            board.profiles_create("new", command="true")
        return bool(running._servers.by_kind)

    run_without_a_tick(board, monkeypatch, warming)


def test_no_board_loses_its_turn_when_warming_ends_during_a_round(board, monkeypatch):
    board.profiles_create("quick", command="true")
    board.config_set("max_workers", "2")
    with Board(board.boards_create("early").slug) as other:
        card = board.create("first", assignee="quick")
        *_, last = [other.create("rival", assignee="quick") for _ in range(2)]
        answers = iter([True])
        monkeypatch.setattr(ForkServer, "warming", property(lambda _: next(answers, False)))
        run_without_a_tick(board, monkeypatch, lambda _: now(board, card).ending and now(other, last).ending)
        assert now(board, card).started_at < now(other, last).started_at


def test_a_card_is_not_left_waiting_when_warming_ends_during_a_turn(board, monkeypatch):
    board.profiles_create("quick", command="true")
    card = board.create("first", assignee="quick")
    answers = iter([True])
    monkeypatch.setattr(ForkServer, "warming", property(lambda _: next(answers, False)))
    run_without_a_tick(board, monkeypatch, lambda _: now(board, card).status == "done")
