import subprocess
import sys

from crewboard.processes.locks import HomeLock
from crewboard.settings.home import Home

ANNOUNCER = """
from crewboard.processes.locks import HomeLock
from crewboard.settings.home import Home

lock = HomeLock(Home(), "job")
for round in range(2000):
    assert lock.take(timeout=60)
    lock.announce(text="x" * (round * 997 % 50_000))
    lock.leave()
"""


def test_notice_is_never_read_half_written(home):
    Home().make()
    lock = HomeLock(Home(), "job")
    seen = set()

    with subprocess.Popen([sys.executable, "-c", ANNOUNCER]) as announcer:
        while announcer.poll() is None:
            notice = lock.holder() or {}
            seen.add(notice.get("pid"))

    assert announcer.returncode == 0
    assert seen - {None} <= {announcer.pid}
    assert lock.holder() is None
