import os
import signal
import sys
import time

import pytest

from tests.support.cli import until


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux bounds a run's memory.")
def test_a_suspend_costs_no_run_and_a_greedy_worker_fails_alone(board, kanban, tmp_path):
    board.config_set("lease_seconds", "2")
    board.config_set("process_memory_mb", "512")
    board.config_set("max_failures", "1")
    go, pid = tmp_path / "go", tmp_path / "pid"
    waiting = f"echo $$ > {pid}; until [ -e {go} ]; do sleep 0.05; done; cat /proc/self/oom_score_adj"
    board.profiles_create("calm", command=waiting)
    board.profiles_create("greedy", command=f"{sys.executable} -c 'bytearray(600 << 20)'")
    gateway = kanban.gateway()
    calm, greedy = board.create("calm", assignee="calm"), board.create("greedy", assignee="greedy")
    until(lambda: board.list(status="blocked") and pid.exists() and pid.read_text())
    assert "MemoryError" in board.runs(greedy.id)[0].error

    suspended = [gateway.pid, board.runs(calm.id)[0].worker_pid, int(pid.read_text())]
    try:
        for one in suspended:
            os.kill(one, signal.SIGSTOP)
        until(lambda: board.runs(calm.id)[0].lease_ends_at < time.time())
        os.kill(gateway.pid, signal.SIGCONT)
        later = board.create("shows that the gateway has looked", assignee="greedy")
        until(lambda: board.runs(later.id))
    finally:
        for one in suspended:
            os.kill(one, signal.SIGCONT)
    go.touch()
    until(lambda: board.list(status="done"))
    assert [(run.outcome, run.summary) for run in board.runs(calm.id)] == [("completed", "1000")]
