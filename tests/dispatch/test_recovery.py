import os
import signal
import subprocess

import pytest

from crewboard.board import claims, tasks
from crewboard.processes import process_trees
from tests.support.cli import until
from tests.support.workers import HELD, alive, fork_servers, now, outcomes, pid_in, reaches, release, working, workspace

# The first run leaves three processes that ignore SIGTERM. A later one names those that are still there.
STUBBORN = """
if [ -e started ]; then
  for pid in $(cat plain session bare); do ps -o stat= -p $pid | grep -qv Z && echo "$pid lives"; done
  echo checked; exit
fi
touch started
stay='trap "" TERM; echo $$ > $0; exec sleep 100'
detach='import os, sys; os.setsid(); os.execv("/bin/sh", ["sh", "-c", *sys.argv[1:]])'
sh -c "$stay" plain &
(python -c "$detach" "$stay" session &)
(env -i "$(command -v python)" -c "$detach" "$stay" bare &)
sleep 100
"""


@pytest.fixture(autouse=True)
def quick(board):
    board.config_set("grace_seconds", "0.1")
    board.config_set("backoff_seconds", "0")
    board.profiles_create("held", command=f"cat > context-$KANBAN_RUN; {HELD}")


def test_stubborn_grandchildren_are_dead_before_a_retry_and_a_late_complete_is_refused(board, kanban):
    board.profiles_create("stubborn", command=STUBBORN)
    kanban.gateway()
    late = board.create("late", assignee="stubborn", max_runtime=2)
    cancelled, crashed = (board.create(title, assignee="stubborn") for title in ("cancelled", "crashed"))
    pids = {
        card.id: [pid_in(workspace(board, card) / name) for name in ("plain", "session", "bare")]
        for card in (late, cancelled, crashed)
    }
    board.cancel([cancelled.id])
    assert not any(map(alive, pids[cancelled.id]))
    os.kill(board.runs(crashed.id)[0].worker_pid, signal.SIGKILL)
    board.retry(cancelled.id)
    for card, first in ((late, "timed_out"), (cancelled, "cancelled"), (crashed, "crashed")):
        assert reaches(board, card, "done").result == "checked"
        assert outcomes(board, card) == [first, "completed"]
        stale = {"KANBAN_RUN": str(board.runs(card.id)[0].id)}
        assert "is over" in kanban.refused("complete", card.id, "--summary", "late", env=stale)


def test_crash_timeout_and_stall_are_retried_with_the_earlier_attempt_in_the_context(board, kanban):
    board.config_set("lease_seconds", "1.5")
    kanban.gateway()
    late = board.create("late", assignee="held", max_runtime=1.5)
    cases = []
    for whom in ("supervisor", "command"):
        for number, outcome in ((signal.SIGKILL, "crashed"), (signal.SIGSTOP, "stalled")):
            card = board.create(f"{whom} {outcome}", assignee="held")
            run, pid = working(board, card)
            os.kill(run.worker_pid if whom == "supervisor" else pid, number)
            cases.append((card, outcome))
    for card, outcome in [(late, "timed_out"), *cases]:
        (_, pid), (second, _) = working(board, card), working(board, card, 2)
        first = board.runs(card.id)[0]
        assert not alive(pid) and not alive(first.worker_pid)
        release(board, card)
        assert outcomes(board, card) == [outcome, "completed"]
        context = (workspace(board, card) / f"context-{second.id}").read_text()
        assert f"Run {first.id}: {outcome}" in context and first.error in context


@pytest.mark.parametrize(("setting", "runs"), [("max_failures", 4), ("max_runs", 3)])
def test_alternating_crash_reclaim_and_timeout_stop_at_the_limit(board, kanban, setting, runs):
    board.config_set("max_failures", "50")
    board.config_set(setting, "3")
    gateway = kanban.gateway()
    card = board.create("doomed", assignee="held", max_runtime=1)
    os.kill(working(board, card)[0].worker_pid, signal.SIGKILL)
    working(board, card, 2)
    gateway.terminate()
    gateway.wait()
    kanban.gateway()
    assert "3" in reaches(board, card, "blocked").block_reason
    assert outcomes(board, card) == ["crashed", "reclaimed", "timed_out", "timed_out"][:runs]
    assert sum(event.kind in ("blocked", "gave_up") for event in board.show(card.id).events) == 1


def test_workers_outlive_a_killed_gateway_and_the_next_adopts_them(board, kanban):
    gateway = kanban.gateway()
    alone, adopted, lost = cards = [board.create(title, assignee="held") for title in ("alone", "adopted", "lost")]
    started = [working(board, card) for card in cards]
    servers = fork_servers(gateway)
    gateway.kill()
    until(lambda: not any(alive(server.pid) for server in servers), "the fork server to leave")
    release(board, alone)
    kanban.gateway()
    os.kill(started[2][0].worker_pid, signal.SIGKILL)
    working(board, lost, 2)
    assert not alive(started[2][1])
    release(board, adopted)
    release(board, lost)
    assert [outcomes(board, card) for card in cards] == [["completed"], ["completed"], ["crashed", "completed"]]


def test_a_killed_fork_server_is_replaced_and_its_workers_carry_on(board, kanban):
    gateway = kanban.gateway()
    before = board.create("before", assignee="held")
    working(board, before)
    (server,) = fork_servers(gateway)
    server.kill()
    until(lambda: not alive(server.pid))
    after = board.create("after", assignee="held")
    working(board, after)
    for card in (before, after):
        release(board, card)
        assert outcomes(board, card) == ["completed"]


def test_a_stranger_with_a_stale_runs_pid_survives(board, kanban):
    board.profiles_create("quick", command="echo ok")
    card = board.create("stale", assignee="quick")
    with subprocess.Popen(["sleep", "100"], start_new_session=True) as stranger:
        try:
            with board.unfenced() as tx:
                earlier = claims.Worker("here", stranger.pid, process_trees.born(stranger.pid) - 5)
                claims.claim(tx, tasks.get(tx, card.id), str(workspace(board, card)), 60, earlier)
            kanban("dispatch")
            assert stranger.poll() is None
        finally:
            stranger.kill()
    assert now(board, card).result == "ok"
    assert outcomes(board, card) == ["crashed", "completed"]


def test_a_fork_server_that_cannot_start_blocks_the_card_with_a_reason(board, kanban, tmp_path):
    (tmp_path / "psutil.py").write_text("raise ImportError('damaged installation')")
    damage = "import sys\nif 'crewboard.workers.fork_server' in sys.orig_argv: sys.path.insert(0, {!r})"
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(damage.format(str(tmp_path)))
    card = board.create("card", assignee="held")
    assert "damaged installation" in kanban.run("dispatch", env={"PYTHONPATH": str(tmp_path / "site")}).stderr
    assert "starts workers failed" in now(board, card).block_reason
    assert outcomes(board, card) == ["spawn_failed"] * 3


def test_a_stopped_worker_with_no_run_does_not_outlive_the_gateway(board, kanban):
    board.profiles_create("idle", command="true")
    gateway = kanban.gateway()
    (spare,) = fork_servers(gateway)[0].children()
    spare.suspend()
    gateway.terminate()
    try:
        until(lambda: not alive(spare.pid), "the waiting worker to leave", 10)
    finally:
        if alive(spare.pid):
            spare.kill()
