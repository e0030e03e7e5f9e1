import socket
import subprocess
import sys

import pytest

from crewboard.board import machine_failures
from crewboard.settings.config import Settings
from tests.support.workers import now, outcomes

REFUSED = "echo 'sh: fork: Resource temporarily unavailable' >&2; exit 254"


def work(board, kanban, command):
    board.config_set("backoff_seconds", "0")
    board.profiles_create("worker", command=command)
    card = board.create("card", assignee="worker", max_retries=1)
    kanban("dispatch")
    return now(board, card)


def test_a_refusal_by_the_machine_is_not_the_cards_failure(board, kanban):
    card = work(board, kanban, f"if [ $KANBAN_RUN -lt 3 ]; then {REFUSED}; fi")
    assert outcomes(board, card) == ["reclaimed", "reclaimed", "completed"]


def test_a_card_that_is_refused_every_time_is_blocked_in_the_end(board, kanban):
    card = work(board, kanban, REFUSED)
    assert outcomes(board, card) == ["reclaimed"] * 5 + ["failed"]
    assert "Resource temporarily unavailable" in card.block_reason


def test_a_refusal_that_a_program_got_over_does_not_excuse_it(board, kanban):
    card = work(board, kanban, "echo 'Cannot allocate memory'; seq 200; exit 1")
    assert outcomes(board, card) == ["failed"]


@pytest.mark.skipif(sys.platform != "linux", reason="The messages are those of Linux's programs.")
@pytest.mark.parametrize(
    "attempt",
    ["os.fork()", "threading.Thread().start()", "os.execv('/bin/sh', ['sh', '-c', '/bin/true; /bin/true'])"],
)
def test_real_refusals_are_recognised(attempt):
    leave_root = "os.geteuid() or os.setuid(65534)"  # the limit does not hold for root
    code = f"import os, resource, threading; {leave_root}; resource.setrlimit(resource.RLIMIT_NPROC, (0, 0)); {attempt}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode and machine_failures.in_output(done.stderr, Settings())


def test_a_fork_server_that_is_refused_a_process_does_not_fail():
    """A server that fails by itself is taken for a broken installation, which counts against every card."""
    refuse = "os.geteuid() or os.setuid(65534); resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))"
    code = (
        "import os, resource, socket, sys; from crewboard.workers import fork_server; "
        f"fork_server._warm = lambda *_: None; {refuse}; "
        "fork_server.main('command', socket.socket(fileno=int(sys.argv[1])), False)"
    )
    control, theirs = socket.socketpair()
    line, for_worker = socket.socketpair()
    with control, theirs, line, for_worker:
        server = subprocess.Popen([sys.executable, "-c", code, str(theirs.fileno())], pass_fds=[theirs.fileno()])
        socket.send_fds(control, [b"+"], [for_worker.fileno()])
        for_worker.close()
        line.settimeout(30)
        assert line.recv(100) == b""
    assert server.wait(30) == 0
