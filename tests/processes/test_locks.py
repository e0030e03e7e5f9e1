import subprocess
import sys

from crewboard.processes.locks import HomeLock
from crewboard.settings.home import Home

ANNOUNCER = """
from crewboard.processes.seats import Seat
from crewboard.settings.home import Home

seat = Seat(Home(), "job")
for round in range(2000):
    assert seat.take(timeout=60)
    seat.announce(text="x" * (round * 997 % 50_000))
    seat.leave()
"""


def test_notice_is_never_read_half_written(home):
    Home().make()
    seat = HomeLock(Home(), "job")
    seen = set()

    with subprocess.Popen([sys.executable, "-c", ANNOUNCER]) as announcer:
        while announcer.poll() is None:
            notice = seat.holder() or {}
            seen.add(notice.get("pid"))

    assert announcer.returncode == 0
    assert seen - {None} <= {announcer.pid}
    assert seat.holder() is None
