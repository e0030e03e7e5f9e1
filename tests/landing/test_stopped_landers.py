import os
import signal

import psutil

from crewboard.dispatch import landers
from tests.support.cli import until
from tests.support.landing import Crew


def test_a_lander_that_stops_before_it_has_the_lease_is_replaced(board, tmp_path, monkeypatch):
    crew = Crew(board, tmp_path)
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
        starter.inspect(board, lambda _: True)
    try:
        until(has_landed)
    finally:
        if first.is_running():
            first.kill()
    assert crew.on_main("new.txt") == "new"
