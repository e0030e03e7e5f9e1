import signal
import subprocess

import pytest

from crewboard import Board
from tests.support.cli import until
from tests.support.dashboard import Dashboard
from tests.support.workers import HELD, alive, fork_servers, now, outcomes, release, working


@pytest.fixture(autouse=True)
def profiles(board):
    board.profiles_create("held", command=HELD)
    board.profiles_create("quick", command="true")


def test_start_status_restart_and_stop(board, kanban):
    assert "No gateway is running" in kanban.refused("gateway", "status")
    card = board.create("card", assignee="held")
    try:
        first = kanban.json("gateway", "start", "--max-workers", 2)
        assert kanban.json("gateway", "start") == kanban.json("gateway", "status") == first
        working(board, card)
        second = kanban.json("gateway", "restart")
        assert second["pid"] != first["pid"] and second["max_workers"] == 2
        _, pid = working(board, card, 2)
    finally:
        said = kanban("gateway", "stop")
    assert "The gateway has stopped." in said
    assert not alive(pid)
    assert outcomes(board, card) == ["reclaimed"] * 2
    assert (now(board, card).status, now(board, card).failures) == ("ready", 0)
    assert "No gateway is running" in kanban.refused("gateway", "status")
    assert "No gateway is running" in kanban("gateway", "stop")


@pytest.mark.parametrize("command", ["gateway run", "dispatch"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_sigterm_stop_workers_without_blame(board, kanban, command, number):
    card = board.create("card", assignee="held")
    process = kanban.start(
        *command.split(),
        stderr=subprocess.PIPE,
        text=True,
    )
    run, pid = working(board, card)
    servers = fork_servers(process)
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert not any(map(alive, [pid, run.worker_pid, *(server.pid for server in servers)]))
    assert outcomes(board, card) == ["reclaimed"]
    assert (now(board, card).status, now(board, card).failures) == ("ready", 0)


def test_dispatch_previews_limits_and_then_drains_only_its_own_board(board, kanban):
    low, high = board.create("low", assignee="quick"), board.create("high", assignee="quick", priority=5)
    child = board.create("child", assignee="quick", parents=[low.id])
    board.create("nobody's")

    def spawned(*flags):
        return [one["task_id"] for one in kanban.json("dispatch", *flags)["spawned"]]

    with Board(board.boards_create("other").slug) as other:
        elsewhere = other.create("elsewhere", assignee="quick")
        assert spawned("--dry-run") == [high.id, low.id]
        assert spawned("--dry-run", "--max", 1) == [high.id]
        assert spawned("--max", 0) == outcomes(board, high) == []
        assert spawned("--max", 1) == [high.id]
        assert (outcomes(board, high), outcomes(board, low)) == (["completed"], [])
        assert "Started 2 runs. Left: 1 ready" in kanban("dispatch")
        assert now(board, child).status == "done"
        assert outcomes(other, elsewhere) == []


def test_a_drained_host_stays_drained_beside_a_dashboard(board, kanban):
    kanban.gateway()
    dashboard = Dashboard(kanban, stderr=subprocess.PIPE)
    kanban("gateway", "drain")
    card = board.create("card", assignee="quick")
    assert "This host is drained" in dashboard.process.stderr.readline()
    assert "no gateway is running" in board.why(card.id).reason
    assert "Started 1 run" in kanban("dispatch")
    dashboard.http.close()


def test_a_gateway_takes_over_from_a_lent_dispatcher(board, kanban):
    card = board.create("card", assignee="held")
    lent = kanban.start("dispatch", stdout=subprocess.PIPE, text=True)
    working(board, card)
    kanban.gateway()
    assert "A gateway took over" in lent.communicate(timeout=30)[0]
    child = board.create("child", assignee="quick", parents=[card.id])
    release(board, card)
    until(lambda: outcomes(board, child) == ["completed"])
    assert outcomes(board, card) == ["completed"]


def test_a_draining_gateway_is_not_ready_and_is_the_reason_that_cards_wait(board, kanban):
    kanban.gateway()
    working(board, last := board.create("last", assignee="held"))
    drain = kanban.start("gateway", "drain")
    until(board.home.drained.exists)
    assert "is draining" in kanban.refused("gateway", "status")
    assert "is draining" in board.why(board.create("later", assignee="quick").id).reason
    release(board, last)
    assert drain.wait(30) == 0


def test_command_that_ends_leaves_the_worker_of_another_that_is_waiting(board, kanban):
    first, second = (board.create(title, assignee="held") for title in ("first", "second"))
    lender = kanban.start("run", "--resume", first.id)
    working(board, second)
    waiting = kanban.start("run", "--resume", second.id, stderr=subprocess.PIPE)
    waiting.stderr.readline()
    release(board, first)
    assert lender.wait(30) == 0
    board.wait(board.create("third", assignee="quick").id, timeout=30)
    release(board, second)
    assert (waiting.wait(30), outcomes(board, second)) == (0, ["completed"])
