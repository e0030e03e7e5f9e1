"""Starting and stopping a gateway in the background."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from crewboard.domain.errors import CrewboardError, TimedOut
from crewboard.processes.locks import GATEWAY, HomeLock
from crewboard.settings.home import Home

_TIMEOUT = 90


def command(max_workers: int | None) -> list[str]:
    options = ["--max-workers", str(max_workers)] if max_workers else []
    return [sys.executable, "-P", "-m", "crewboard", "gateway", "run", *options]


def start(home: Home, max_workers: int | None) -> None:
    """Start a gateway in the background, and return when it is ready."""
    home.make()
    with home.gateway_log.open("ab") as log:
        written = log.tell()
        process = subprocess.Popen(
            command(max_workers),
            env={**os.environ, "KANBAN_HOME": str(home.path)},
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    give_up = time.monotonic() + _TIMEOUT
    while True:
        notice = HomeLock(home, GATEWAY).holder()
        if notice and notice.get("ready"):
            return
        if not notice and process.poll() is not None:
            output = home.gateway_log.read_bytes()[written:].decode(errors="replace").strip()
            raise CrewboardError(f"The gateway did not start. {output}")
        if time.monotonic() > give_up:
            raise TimedOut(f"The gateway is not ready after {_TIMEOUT} s. See {home.gateway_log}.")
        time.sleep(0.02)


def stop(home: Home, pid: int, *, drain: bool = False) -> None:
    """Signal the gateway and wait until it has stopped. `pid` holds the gateway's lock, so it is no stranger's."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGUSR1 if drain else signal.SIGTERM)
    give_up = time.monotonic() + (float("inf") if drain else _TIMEOUT)
    while HomeLock(home, GATEWAY).notice().get("pid") == pid:
        if time.monotonic() > give_up:
            raise TimedOut(f"The gateway (pid {pid}) has not stopped after {_TIMEOUT} s. See {home.gateway_log}.")
        time.sleep(0.02)
