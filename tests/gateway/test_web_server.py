import os
import signal
import sys

import psutil
import pytest

from tests.support.dashboard import Dashboard


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a signal be aimed at a thread by its id")
def test_dashboard_stops_when_another_thread_gets_the_signal(kanban, board):
    served = Dashboard(kanban)
    with served.http as http:
        assert http.get("/healthz").status_code == 200
        pid = served.process.pid
        os.kill(min(thread.id for thread in psutil.Process(pid).threads() if thread.id != pid), signal.SIGTERM)
        assert served.process.wait(30) == 0
