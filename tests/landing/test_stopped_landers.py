import os
import signal
import subprocess
import sys

import psutil

from crewboard.dispatch import landers
from tests.support.cli import until


def test_a_lander_that_stops_before_it_has_the_lease_is_replaced(board, crew, monkeypatch):
    card = crew.queued("echo new > new.txt")
    starter = landers.Landers()
    with board.write():  # so that it cannot take the lease first
        with board.on(board.board) as session:
            starter.inspect(session, lambda _: True)
        (first,) = [child for child in psutil.Process().children() if "crewboard.landing" in child.cmdline()]
        os.kill(first.pid, signal.SIGSTOP)

    def has_landed():
        starter.inspect(board, lambda _: True)
        return crew.now(card).status == "done" and starter.idle

    with monkeypatch.context() as impatient:
        impatient.setattr(landers, "_TO_TAKE_THE_LEASE", 0)
        starter.end_stuck(board)
    try:
        until(has_landed)
    finally:
        if first.is_running():
            first.kill()
    assert crew.on_main("new.txt") == "new"


STOPS_AS_IT_WRITES = """
import os, signal
from crewboard.access.actor import Actor
from crewboard.landing.lease import Holder
from crewboard.runs.sessions import BoardSession

with BoardSession("default", actor=Actor.board("lander")) as session:
    holder = Holder(session, "app")
    with holder.holding(), holder.write():
        os.kill(os.getpid(), signal.SIGSTOP)
"""


def test_a_lander_that_stops_as_it_writes_does_not_hold_the_board(crew, kanban, monkeypatch):
    monkeypatch.setenv("KANBAN_LEASE_SECONDS", "2")
    monkeypatch.setenv("KANBAN_GRACE_SECONDS", "0.2")
    card = crew.queued("echo new > new.txt")
    lander = subprocess.Popen([sys.executable, "-c", STOPS_AS_IT_WRITES], start_new_session=True)
    try:
        until(lambda: psutil.Process(lander.pid).status() == psutil.STATUS_STOPPED)
        kanban.start("gateway", "run")
        until(lambda: crew.now(card).status == "done")
        assert lander.poll() is not None
    finally:
        lander.kill()
        lander.wait()
